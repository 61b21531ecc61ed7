"""The part of an image that a user picked."""

import math
from collections.abc import Sequence

from lookalike.errors import InvalidInputError
from lookalike.records import Box, View

WHOLE = Box(0, 0, 1, 1)


def parse_crop(text: str) -> Box:
    try:
        return checked([float(edge) for edge in text.split(",")])
    except InvalidInputError:
        raise
    except ValueError as error:
        raise InvalidInputError(
            f"The crop {text!r} is not four numbers, as in 10,0,90,60."
        ) from error


def checked(edges: Sequence[float]) -> Box:
    if len(edges) == 4 and all(map(math.isfinite, edges)):
        box = Box(*edges)
        if 0 <= box.left < box.right and 0 <= box.top < box.bottom:
            return box
    raise InvalidInputError(
        f"The crop {_spelled(edges)} must give left, top, right and bottom, from 0 on, with left "
        "before right and top before bottom."
    )


def in_fractions(edges: Sequence[float]) -> bool:
    return max(checked(edges)) <= 1


def in_pixels(edges: Sequence[float], width: int, height: int) -> tuple[int, int, int, int]:
    """The nearest box of whole pixels that is not empty."""
    across, down = (width, height) if in_fractions(edges) else (1, 1)
    left, top, right, bottom = (e * s for e, s in zip(edges, (across, down) * 2, strict=True))
    if right > width or bottom > height:
        raise InvalidInputError(
            f"The crop {_spelled(edges)} reaches past the image's {width} x {height} pixels."
        )
    x, y = min(round(left), width - 1), min(round(top), height - 1)
    return x, y, max(round(right), x + 1), max(round(bottom), y + 1)


def uncropped(view: View, crop: Box) -> View:
    """Move a view from fractions of a crop to fractions of the image."""
    sizes = (crop.right - crop.left, crop.bottom - crop.top) * 2
    edges = (
        start + edge * size for start, edge, size in zip(crop[:2] * 2, view.box, sizes, strict=True)
    )
    return View(view.kind, Box(*edges))


def _spelled(edges: Sequence[float]) -> str:
    return ",".join(f"{edge:g}" for edge in edges[:5])

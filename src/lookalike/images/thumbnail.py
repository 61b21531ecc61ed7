"""The small picture that is kept of every indexed image."""

import io

from PIL import Image

from lookalike.arrays import Pixels
from lookalike.errors import InvalidInputError
from lookalike.images.decode import decoded
from lookalike.images.resize import shrink
from lookalike.limits import MAX_PREVIEW_SIDE, MIN_PREVIEW_SIDE

SIDE = 192
QUERY_SIDE = 480


def thumbnail(pixels: Pixels, side: int = SIDE) -> bytes:
    """Return a JPEG of the whole image, so that a view's box fits it."""
    jpeg = io.BytesIO()
    Image.fromarray(shrink(pixels, side)).save(jpeg, "JPEG", quality=80)
    return jpeg.getvalue()


def query_picture(data: bytes, side: int = QUERY_SIDE) -> bytes:
    """What a report or the page shows of a query's file."""
    if not MIN_PREVIEW_SIDE <= side <= MAX_PREVIEW_SIDE:
        raise InvalidInputError(
            f"A preview's side is from {MIN_PREVIEW_SIDE} to {MAX_PREVIEW_SIDE:,}, not {side}."
        )
    with decoded(data) as (pixels, _):
        return thumbnail(pixels, side)

"""Printing a transparent image on white paper, without losing its white shapes."""

import cv2
import numpy as np
from PIL import Image

from lookalike.arrays import Integers, Mask, Pixels
from lookalike.images.ink import Rect

_NEAR_WHITE = 225
_NEAR_BLACK = 70
# A shape with a smaller share of darker pixels than this would vanish on white.
_VISIBLE_SHARE = 0.03
# A keyline has half of its outline against transparency, and a letter has more.
_EXPOSED_SHARE = 0.6


def flatten(image: Image.Image) -> Pixels:
    """Print an RGB or RGBA image on white. White shapes, made for dark paper, print dark."""
    if image.mode == "RGB":
        return np.asarray(image)
    rgba = np.array(image)
    colour, alpha = rgba[..., :3], rgba[..., 3]
    if alpha.min() == 255:
        return np.ascontiguousarray(colour)
    white = cv2.inRange(rgba, (_NEAR_WHITE,) * 3 + (1,), (255,) * 4) > 0
    if white.any() and not _is_sheet(white, alpha):
        alone = _white_islands(white, alpha)
        np.invert(colour, out=colour, where=alone[..., None])
        if (attached := white & ~alone).any():
            _darken_exposed(rgba, attached)
    paper, ink = Image.new("RGB", image.size, "white"), Image.fromarray(rgba)
    paper.paste(ink, mask=ink)
    return np.asarray(paper)


def _is_sheet(white: np.ndarray, alpha: Mask) -> bool:
    """A page's own paper: a rectangle that covers most of it, and has something printed on it."""
    solid = alpha >= 128
    around, area = Rect.around(solid.view(np.uint8)), np.count_nonzero(solid)
    filled = area > max(0.99 * around.width * around.height, alpha.size / 2)
    return bool(filled and area / 2 < np.count_nonzero(white & solid) < area)


def _white_islands(white: np.ndarray, alpha: Mask) -> np.ndarray:
    """The shapes that touch no other, and have hardly anything but white."""
    count, shapes = _components(alpha > 0)
    dark = (alpha > 0) & ~white
    covered = np.bincount(shapes[white], alpha[white], count)
    visible = np.bincount(shapes[dark], alpha[dark], count)
    return np.asarray((visible < _VISIBLE_SHARE * (covered + visible))[shapes])


def _darken_exposed(rgba: Pixels, white: np.ndarray) -> None:
    """White that touches colour is ink if mostly transparency outlines it.

    It is paper if it lies inside the colour, or if it surrounds that, as a plate or keyline does.
    """
    solid = rgba[..., 3] >= 128
    count, shapes = _components(white & solid)
    # Each shape's label, spread past the pixels in which its edge is blended.
    near = cv2.dilate(shapes.astype(np.float32), np.ones((5, 5), np.uint8)).astype(np.int32)

    def contact(kind: np.ndarray) -> Integers:
        return np.bincount(near[kind], minlength=count)

    coloured = solid & (shapes == 0)
    _, gaps = _components(np.pad(shapes == 0, 1, constant_values=True), connectivity=4)
    enclosed = coloured & (gaps[1:-1, 1:-1] != gaps[0, 0])
    clear, touching = contact(~solid), contact(coloured)
    exposed = (clear > _EXPOSED_SHARE * (clear + touching)) & (contact(enclosed) <= touching / 2)
    exposed[0] = False
    # Black would merge with black ink beside it.
    black = coloured & (cv2.inRange(rgba, (0,) * 4, (_NEAR_BLACK,) * 3 + (255,)) > 0)
    shades = np.where(contact(black) > touching / 4, 128, 0).astype(np.uint8)
    ink = white & exposed[near]
    rgba[ink, :3] = shades[near[ink], None]


def _components(mask: np.ndarray, connectivity: int = 8) -> tuple[int, Integers]:
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=connectivity)
    return count, np.asarray(labels, np.int32)

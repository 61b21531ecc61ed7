"""Lifting the contents out of a frame or a filled plate."""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Floats, Mask, Pixels
from lookalike.images.ink import CONTRAST, Rect, distance, median_colour

# How far inside the outline, as a share of the shorter side, a band of one colour is looked for.
_INSETS = (0.03, 0.05, 0.08, 0.11, 0.14)
# Plates are often shaded, so their contents must differ from them by more than ink from paper.
_PLATE_CONTRAST = 60


class Contents(NamedTuple):
    """What a frame holds, with the frame painted over in the colour of `ground`."""

    rect: Rect
    pixels: Pixels
    ground: Pixels


def frame_contents(pixels: Pixels, ink: Mask, paper: Pixels, most_span: float) -> Contents | None:
    """What a trimmed mark's convex outline holds, if that spans less than `most_span` of it."""
    depth = _depth_inside_outline(ink)
    if depth is None:
        return None
    side = min(ink.shape)
    bands = [(inset * side, _even_colour(pixels, depth, inset * side)) for inset in _INSETS]
    even = [(inset, colour) for inset, colour in bands if colour is not None]
    if not even:
        return None
    # A band of paper lies within a drawn frame. Without one, the outermost colour is a plate's.
    bare = (band for band in even if cv2.absdiff(band[1], paper).max() < CONTRAST)
    inset, ground = next(bare, even[0])
    within = depth >= inset
    contents = ((distance(pixels, ground) > _PLATE_CONTRAST) & within).view(np.uint8)
    rect = Rect.around(contents)
    span = max(rect.width / ink.shape[1], rect.height / ink.shape[0])
    # Contents that nearly fill the frame are one drawing with it, which the whole already shows.
    if cv2.countNonZero(contents) < 0.015 * ink.size or not 0.25 < span < most_span:
        return None
    unframed = rect.cut(pixels).copy()
    unframed[rect.cut(within.view(np.uint8)) == 0] = ground
    return Contents(rect, unframed, ground)


def _depth_inside_outline(ink: Mask) -> Floats | None:
    """Each pixel's distance inside the outline, if that is convex and fills most of the mark."""
    if min(ink.shape) < 24:
        return None
    outlines, _ = cv2.findContours(ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    outline = max(outlines, key=cv2.contourArea)
    area = cv2.contourArea(outline)
    if area < 0.66 * ink.size or area < 0.96 * cv2.contourArea(cv2.convexHull(outline)):
        return None
    filled = np.zeros(np.add(ink.shape, 2), np.uint8)
    cv2.drawContours(filled, [outline], -1, (1,), cv2.FILLED, offset=(1, 1))
    return np.asarray(cv2.distanceTransform(filled, cv2.DIST_L2, 3)[1:-1, 1:-1], np.float32)


def _even_colour(pixels: Pixels, depth: Floats, inset: float) -> Pixels | None:
    band = pixels.reshape(-1, 3)[np.flatnonzero((depth >= inset) & (depth < inset + 1.5))]
    colour = median_colour(band)
    return colour if (distance(band[None], colour) < _PLATE_CONTRAST).mean() > 0.85 else None

"""Changing the size of a picture."""

import cv2
import numpy as np

from lookalike.arrays import Pixels

# Images are handled many at a time, each on one core.
cv2.setNumThreads(1)


def resize(pixels: Pixels, width: int, height: int) -> Pixels:
    """Average when reducing, so that thin lines survive, and interpolate when enlarging."""
    reducing = width * height < pixels.shape[0] * pixels.shape[1]
    method = cv2.INTER_AREA if reducing else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=method), np.uint8)


def resize_roughly(pixels: Pixels, width: int, height: int) -> Pixels:
    """Halve and then interpolate, which is several times as quick as averaging by any ratio."""
    while pixels.shape[1] >= 2 * width and pixels.shape[0] >= 2 * height:
        rows, columns = pixels.shape[0] // 2, pixels.shape[1] // 2
        pixels = resize(pixels[: 2 * rows, : 2 * columns], columns, rows)
    return np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_LINEAR), np.uint8)


def fit(pixels: Pixels, side: float, squeeze_from: float | None = None) -> Pixels:
    """Scale until the longer side is `side`.

    A ratio of the sides above `squeeze_from` becomes the geometric mean of the two.
    """
    size = np.array(pixels.shape[1::-1], float)
    if squeeze_from:
        size[size.argmin()] = max(size.min(), np.sqrt(size.prod() / squeeze_from))
    return resize(pixels, *(max(1, round(each * (side / size.max()))) for each in size))


def shrink(pixels: Pixels, side: int) -> Pixels:
    """Like `fit`, but never enlarge."""
    return fit(pixels, side) if max(pixels.shape[:2]) > side else pixels


def pad_to_square(pixels: Pixels, side: int, ground: Pixels) -> Pixels:
    height, width = pixels.shape[:2]
    top, left = (side - height) // 2, (side - width) // 2
    margins = top, side - height - top, left, side - width - left
    padded = cv2.copyMakeBorder(pixels, *margins, cv2.BORDER_CONSTANT, value=ground.tolist())
    return np.asarray(padded, np.uint8)


def centre_square(pixels: Pixels, share: float) -> Pixels:
    """Cut out the middle, with sides of `share` times the shorter side."""
    height, width = pixels.shape[:2]
    side = max(1, round(min(height, width) * share))
    top, left = (height - side) // 2, (width - side) // 2
    return pixels[top : top + side, left : left + side]

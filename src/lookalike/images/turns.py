"""A query mirrored, straightened and turned, so that it meets a mark that lies another way."""

import cv2
import numpy as np
from PIL import Image

from lookalike.arrays import Pixels
from lookalike.images.ink import Rect, find_ink
from lookalike.images.resize import resize, shrink
from lookalike.images.views import Cutout
from lookalike.records import View, ViewKind

_WORKING_SIDE = 384
# Encoders forgive a smaller tilt, in degrees.
_LEAST_TILT = 10
# How far a mark's edges must agree on two directions at right angles, from 0 to 1.
_LEAST_AGREEMENT = 0.1
# From this ratio of its sides, a mark is only ever drawn lying.
_OBLONG = 1.5
_SKETCH_SIDE, _SAME_SKETCH = 24, 0.75


def turned_views(whole: Cutout) -> list[Cutout]:
    """Leaves out what symmetry makes a repeat of an earlier view."""
    pixels = shrink(whole.pixels, _WORKING_SIDE)
    level = _straightened(pixels, whole.ground)
    height, width = level.shape[:2]
    quarters = (
        (0, 2) if width > _OBLONG * height else (0, 1, 3) if height > _OBLONG * width else range(4)
    )
    candidates = [(ViewKind.MIRRORED, pixels[:, ::-1])]
    candidates += [(ViewKind.TURNED, np.rot90(level, quarter)) for quarter in quarters]
    sketches, views = [_sketch(pixels)], []
    for kind, turned in candidates:
        sketch = _sketch(turned := np.ascontiguousarray(turned))
        if all(np.vdot(sketch, earlier) < _SAME_SKETCH for earlier in sketches):
            sketches.append(sketch)
            views.append(Cutout(View(kind, whole.view.box), turned, whole.ground))
    return views


def _straightened(pixels: Pixels, ground: Pixels) -> Pixels:
    """Most marks have more upright and level edges than others."""
    padded = cv2.copyMakeBorder(pixels, 4, 4, 4, 4, cv2.BORDER_CONSTANT, value=ground.tolist())
    grey = cv2.GaussianBlur(cv2.cvtColor(padded, cv2.COLOR_RGB2GRAY), (0, 0), 1)
    slopes = cv2.Scharr(grey, cv2.CV_32F, 1, 0), cv2.Scharr(grey, cv2.CV_32F, 0, 1)
    strength, angle = cv2.cartToPolar(*slopes)
    across, down = (float(part.sum()) for part in cv2.polarToCart(strength, 4 * angle))
    tilt = np.degrees(np.arctan2(down, across)) / 4
    if abs(tilt) < _LEAST_TILT or np.hypot(across, down) <= _LEAST_AGREEMENT * strength.sum():
        return pixels
    image, paper = Image.fromarray(pixels), tuple(ground.tolist())
    level = np.asarray(image.rotate(tilt, Image.Resampling.BICUBIC, True, fillcolor=paper))
    return Rect.around(find_ink(level, ground)).cut(level)


def _sketch(pixels: Pixels) -> np.ndarray:
    """A unit vector that is about the same for pictures that are."""
    small = resize(pixels, _SKETCH_SIDE, _SKETCH_SIDE).astype(np.float32)
    centred = small - small.mean(axis=(0, 1))
    return np.asarray(centred / (np.linalg.norm(centred) or 1))

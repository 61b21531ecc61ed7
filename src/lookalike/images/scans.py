"""The dark edge that a scanner's lid leaves around a page."""

import numpy as np

from lookalike.arrays import Pixels
from lookalike.images.ink import CONTRAST, Rect, distance, find_ink, median_colour

_LEAST_PAGE_SIDE = 1000
_EDGE_SHARE = 0.03
_MOST_OF_PAGE = 0.6


def without_scan_edge(pixels: Pixels) -> Pixels:
    """Paint over the rim of a large page whose only other ink is a mark far smaller than it."""
    if min(pixels.shape[:2]) < _LEAST_PAGE_SIDE:
        return pixels
    rim = round(min(pixels.shape[:2]) * _EDGE_SHARE)
    page = pixels[rim:-rim, rim:-rim]
    paper = median_colour(np.concatenate([page[0], page[-1], page[:, 0], page[:, -1]]))
    sides = pixels[:rim], pixels[-rim:], pixels[:, :rim], pixels[:, -rim:]
    darkened = max((distance(side, paper) > CONTRAST).mean() for side in sides) > 0.02
    if not darkened or distance(page, paper).max() < CONTRAST:
        return pixels
    mark = Rect.around(find_ink(page, paper))
    if mark.width > _MOST_OF_PAGE * page.shape[1] or mark.height > _MOST_OF_PAGE * page.shape[0]:
        return pixels
    cleaned = np.full_like(pixels, paper)
    cleaned[rim:-rim, rim:-rim] = page
    return cleaned

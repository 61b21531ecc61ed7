"""Where a mark may be in a picture that shows more: a photograph, a screenshot, a pattern."""

import itertools

import cv2
import numpy as np

from lookalike.arrays import Mask, Pixels
from lookalike.images.ink import CONTRAST, Rect, distance, paper_colour
from lookalike.images.resize import shrink
from lookalike.images.views import Cutout
from lookalike.records import Box, View, ViewKind

_WORKING_SIDE = 512
_LEAST_SIDE = 20
_WHITE = np.full(3, 255, np.uint8)
_MOST_BLOBS, _BLOBS_ON_A_PAGE, _BLOBS_BESIDE_TILES = 4, 10, 2
# Edges this close belong to one word, to one figure, and to one mark or paragraph.
_WORD, _FIGURE, _BLOCK = 3, 5, 15


def region_views(pixels: Pixels) -> list[Cutout]:
    """Empty for a mark that stands alone on plain paper."""
    small = shrink(pixels, _WORKING_SIDE)
    spread = cv2.morphologyEx(small, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    slopes = distance(np.asarray(spread), np.zeros(3, np.uint8))
    drawn, page = _is_drawn(small, slopes), _is_page(slopes)
    if _is_on_paper(small, drawn) and not page:
        return []
    scale = np.divide(pixels.shape[1::-1] * 2, small.shape[1::-1] * 2)
    blobs = [Rect(*np.multiply(rect, scale).astype(int).tolist()) for rect in _blobs(slopes)]
    if drawn:
        rects = blobs[: _BLOBS_ON_A_PAGE if page else _MOST_BLOBS]
    else:
        rects = [*_tiles(*pixels.shape[1::-1]), *blobs[:_BLOBS_BESIDE_TILES]]
    return [_region(pixels, rect) for rect in rects]


def _is_drawn(pixels: Pixels, slopes: Mask) -> bool:
    """Unlike a photograph, a drawing is mostly smooth, or has few colours."""
    colours = cv2.calcHist([pixels], [0, 1, 2], None, [16] * 3, [0, 256] * 3).ravel()
    return bool(np.mean(slopes <= 2) > 0.5 or np.sort(colours)[-4:].sum() > 0.75 * slopes.size)


def _is_on_paper(pixels: Pixels, drawn: bool) -> bool:
    """A drawing that is cropped tightly may cover much of the edge, but not in a pattern.

    A small or compressed one is not smooth, and is known by its pure white.
    """
    edge = np.concatenate([pixels[0], pixels[:, -1], pixels[-1, ::-1], pixels[::-1, 0]])[None]
    paper = distance(edge, paper_colour(pixels))[0] < CONTRAST // 3
    plain = np.count_nonzero(np.diff(paper)) < 50 and paper.mean() > 1 / 3
    return bool(plain and (drawn or np.mean(distance(pixels, _WHITE) < 16) > 0.25))


def _is_page(slopes: Mask) -> bool:
    """A page has many small words, or things that lie far apart."""
    edges = slopes > CONTRAST
    words = sum(2 * rect.height < rect.width for rect in _islands(edges, _WORD, 8))
    blocks, around = _islands(edges, _BLOCK), Rect.around(edges.view(np.uint8))
    covered = sum(rect.width * rect.height for rect in blocks)
    return words >= 30 or (len(blocks) >= 3 and covered < 0.3 * around.width * around.height)


def _tiles(width: int, height: int) -> list[Rect]:
    """The whole, and nine tiles of half its size that overlap by half."""
    if min(width, height) < 2 * _LEAST_SIDE:
        return [Rect(0, 0, width, height)]
    corners = itertools.product(range(3), repeat=2)
    tiles = [Rect(x * width // 4, y * height // 4, width // 2, height // 2) for x, y in corners]
    return [Rect(0, 0, width, height), *tiles]


def _blobs(slopes: Mask) -> list[Rect]:
    """Clusters of edges, first the compact ones that hold something taller than a line of text.

    Stronger edges stand out of a pattern.
    """
    level, _ = cv2.threshold(slopes, 0, 1, cv2.THRESH_OTSU)
    found = []
    for least in (level / 2, level, (level + slopes.max()) / 2):
        edges, heights = slopes > least, np.zeros(slopes.shape, np.uint16)
        for rect in _islands(edges, _WORD):
            heights[rect.y + rect.height // 2, rect.x + rect.width // 2] = rect.height
        for rect in (*_islands(edges, _FIGURE), *_islands(edges, _BLOCK)):
            short, long = sorted(rect[2:])
            if long < 10 * short and short * long < 0.7 * slopes.size:
                tallest = heights[rect.y :, rect.x :][: rect.height, : rect.width].max()
                found.append((int(tallest) * (short * short * long) ** 0.25, rect))
    kept: list[Rect] = []
    for _, rect in sorted(found, reverse=True):
        if len(kept) < _BLOBS_ON_A_PAGE and all(_overlap(rect, other) < 0.7 for other in kept):
            kept.append(rect)
    return kept


def _islands(edges: np.ndarray, reach: int, least: int = _LEAST_SIDE) -> list[Rect]:
    """The groups of edges that lie within `reach` of each other, and span `least` or more."""
    joined = cv2.dilate(edges.view(np.uint8), np.ones((reach, reach), np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    outer = (each for each in outlines if cv2.contourArea(each, True) <= 0)
    rects = (Rect(*cv2.boundingRect(outline)) for outline in outer)
    tight = (Rect.around(rect.cut(edges.view(np.uint8))).within(rect) for rect in rects)
    return [rect for rect in tight if max(rect[2:]) >= least]


def _overlap(a: Rect, b: Rect) -> float:
    width = min(a.x + a.width, b.x + b.width) - max(a.x, b.x)
    height = min(a.y + a.height, b.y + b.height) - max(a.y, b.y)
    shared = max(0, width) * max(0, height)
    return shared / (a.width * a.height + b.width * b.height - shared)


def _region(pixels: Pixels, rect: Rect) -> Cutout:
    corners = np.array([rect[:2], np.add(rect[:2], rect[2:])]) / pixels.shape[1::-1]
    part = np.ascontiguousarray(rect.cut(pixels))
    return Cutout(View(ViewKind.REGION, Box(*corners.ravel().tolist())), part, paper_colour(part))

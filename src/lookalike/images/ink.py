"""Telling a mark's ink from the paper around it."""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Mask, Pixels

# The difference in any channel that makes two colours distinct, above JPEG noise.
CONTRAST = 40
_WHITE = 230
# A blob that spans less than this share of the largest may be dust.
_SMALL = 0.15


class Rect(NamedTuple):
    """A rectangle in pixels."""

    x: int
    y: int
    width: int
    height: int

    @classmethod
    def around(cls, mask: Mask) -> Rect:
        return cls(*cv2.boundingRect(mask))

    def cut(self, array: Pixels) -> Pixels:
        return array[self.y : self.y + self.height, self.x : self.x + self.width]

    def within(self, outer: Rect) -> Rect:
        """Move from the coordinates of `outer` to those that `outer` itself is given in."""
        return self._replace(x=self.x + outer.x, y=self.y + outer.y)


def paper_colour(pixels: Pixels) -> Pixels:
    """The colour of the edge. White wins over a tightly cropped mark that covers most of it."""
    edge = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    white = edge[edge.min(axis=1) > _WHITE]
    return median_colour(white if len(white) > 0.15 * len(edge) else edge)


def median_colour(samples: Pixels) -> Pixels:
    return np.asarray(np.sort(samples, axis=0)[len(samples) // 2])


def distance(pixels: Pixels, colour: Pixels) -> Mask:
    """Each pixel's largest difference from `colour` in any channel."""
    red, green, blue = cv2.split(cv2.absdiff(pixels, (*colour.tolist(), 0)))  # type: ignore[call-overload]
    return np.asarray(cv2.max(cv2.max(red, green), blue), np.uint8)


def find_ink(pixels: Pixels, paper: Pixels) -> Mask:
    """Everything that differs from the paper, less dust. A faint mark lowers the threshold."""
    difference = distance(pixels, paper)
    return _without_dust((difference >= min(CONTRAST, int(difference.max()) // 2)).view(np.uint8))


def _without_dust(ink: Mask) -> Mask:
    """Drop blobs that are tiny beside the mark, or small and far from it."""
    # Tracing outlines is ten times quicker than measuring blobs, and clears most marks.
    outlines, _ = cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    least = _SMALL * max(Rect.around(ink)[2:])
    if all(max(cv2.boundingRect(outline)[2:]) >= least for outline in outlines):
        return ink
    _, labels, stats, centres = cv2.connectedComponentsWithStats(ink)
    blobs = np.asarray(stats[1:], np.int64)
    corner, size, area = blobs[:, :2], blobs[:, 2:4], blobs[:, 4]
    extent, share = size.max(axis=1), area / area.sum()
    small = (share < 0.005) & (extent < _SMALL * extent.max())
    low, high = corner[~small].min(axis=0), (corner + size)[~small].max(axis=0)
    reach = 0.25 * (high - low).max()
    far = ((centres[1:] < low - reach) | (centres[1:] > high + reach)).any(axis=1)
    dust = small & (far | ((share < 0.0003) & (extent < 0.03 * extent.max())))
    if not dust.any():
        return ink
    return np.take(np.append(False, ~dust).view(np.uint8), np.asarray(labels, np.intp))

"""The views of a mark: its trimmed whole and, where it has them, its figure, word and inside."""

from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Pixels
from lookalike.images.crop import WHOLE
from lookalike.images.frames import frame_contents
from lookalike.images.ink import Rect, find_ink, paper_colour
from lookalike.images.resize import shrink
from lookalike.images.scans import without_scan_edge
from lookalike.images.words import split_figure_and_word
from lookalike.records import Box, View, ViewKind

_WHITE = np.full(3, 255, np.uint8)
# Larger marks are reduced first: no encoder sees the detail, and cutting takes longer.
_WORKING_SIDE = 1024


@dataclass(frozen=True)
class Cutout:
    """The pixels of one view, and the colour to pad them with."""

    view: View
    pixels: Pixels
    ground: Pixels


def uncut(pixels: Pixels) -> Cutout:
    """The image as it is, as its only view."""
    return Cutout(View(ViewKind.WHOLE, WHOLE), pixels, _WHITE)


def cut_views(pixels: Pixels, frame_span: float = 0.82) -> list[Cutout]:
    """Return the trimmed whole, then the parts. See `frame_contents` for `frame_span`."""
    pixels = without_scan_edge(pixels)
    paper = paper_colour(pixels)
    ink = find_ink(pixels, paper)
    trim = Rect.around(ink)
    mark, ink = shrink(trim.cut(pixels), _WORKING_SIDE), trim.cut(ink)
    if mark.shape[:2] != ink.shape:
        ink = (shrink(ink * np.uint8(255), _WORKING_SIDE) > 0).view(np.uint8)
    scale = np.divide((trim.width, trim.height), ink.shape[::-1])

    def view(kind: ViewKind, rect: Rect) -> View:
        corners = np.array([rect[:2], np.add(rect[:2], rect[2:])]) * scale + trim[:2]
        return View(kind, Box(*(corners / pixels.shape[1::-1]).ravel().tolist()))

    figure = Rect(0, 0, *ink.shape[::-1])
    cutouts = [Cutout(view(ViewKind.WHOLE, figure), mark, paper)]
    if parts := split_figure_and_word(ink):
        figure = parts[0]
        for kind, rect in zip((ViewKind.FIGURE, ViewKind.WORD), parts, strict=True):
            cutouts.append(Cutout(view(kind, rect), rect.cut(mark), paper))
    drawing = np.ascontiguousarray(figure.cut(mark))
    if inside := frame_contents(drawing, figure.cut(ink), paper, frame_span):
        framed = view(ViewKind.INSIDE, inside.rect.within(figure))
        cutouts.append(Cutout(framed, inside.pixels, inside.ground))
    return cutouts

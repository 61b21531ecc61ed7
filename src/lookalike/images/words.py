"""Separating the figure of a mark from the word beside, above or below it."""

from collections.abc import Iterator

import cv2
import numpy as np

from lookalike.arrays import Mask
from lookalike.images.ink import Rect

_GAPS_TRIED = 6


def split_figure_and_word(ink: Mask) -> tuple[Rect, Rect] | None:
    """Cut trimmed ink at the blank gap that best leaves a compact figure and a line of text."""
    for _, figure, word in sorted(_cuts(ink), reverse=True):
        # A wide "figure" with many strokes is just another word.
        two_words = figure.width > 2.2 * figure.height and _looks_like_text(figure.cut(ink))
        if not two_words and _looks_like_text(word.cut(ink)):
            return figure, word
    return None


def _cuts(ink: Mask) -> Iterator[tuple[float, Rect, Rect]]:
    """Yield a merit, a figure and a word for each cut with plausible proportions."""
    height, width = ink.shape
    for beside in (False, True):
        gaps = _widest_gaps(ink, beside)
        spans = [end - start for start, end in gaps] + [0]
        for place, (start, end) in enumerate(gaps):
            halves = (
                (Rect(0, 0, start, height), Rect(end, 0, width - end, height))
                if beside
                else (Rect(0, 0, width, start), Rect(0, end, width, height - end))
            )
            first, second = (Rect.around(half.cut(ink)).within(half) for half in halves)
            # A first letter is no figure: it takes a clear gap, or more height, to make one.
            clear_gap = place == 0 and spans[0] >= 1.3 * spans[1]
            least_taller = (0.8 if clear_gap else 1.35) if beside else 1.0
            for figure, word in ((first, second), (second, first)):
                aspect, taller = figure.width / figure.height, figure.height / word.height
                sizeable = max(figure.width, figure.height) >= 0.12 * max(ink.shape)
                if sizeable and 0.4 < aspect < 3.2 and taller >= least_taller:
                    squareness = min(aspect, 1 / aspect) ** 0.5
                    yield (spans[place] + 1) * min(taller, 2) * squareness, figure, word


def _widest_gaps(ink: Mask, between_columns: bool) -> list[tuple[int, int]]:
    inked = ink.any(axis=0 if between_columns else 1)
    edges = (np.flatnonzero(np.diff(inked)) + 1).tolist()
    gaps = zip(edges[::2], edges[1::2], strict=True)
    return sorted(gaps, key=lambda gap: gap[0] - gap[1])[:_GAPS_TRIED]


def _looks_like_text(ink: Mask) -> bool:
    """Text is wide, and has separate letters or, if they are joined, many strokes."""
    height, width = ink.shape
    if height < 4 or width < 1.5 * height:
        return False
    letters = cv2.connectedComponents(ink)[0] - 1
    strokes = np.count_nonzero(np.diff(ink[height * 3 // 8].astype(np.int8), prepend=0) == 1)
    return bool(strokes >= 4 or (letters >= 3 and width >= 1.8 * height))

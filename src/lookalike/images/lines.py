"""The geometry of reading: a mark on the detector's canvas, its lines of text, and their strips."""

from typing import NamedTuple

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.images.ink import paper_colour
from lookalike.images.resize import resize_roughly
from lookalike.records import Box

_WORKING_SIDE, _OUTLINE_SIDE = 768, 256
# Both networks take sizes in steps of this. Few distinct sizes keep OpenVINO's kernels cached.
_STEP = 32
_MARGIN = 1 / 16
_STRIP_HEIGHT, _LONGEST_STRIP = 48, 640
# The detector marks the core of each line, which is then widened (Liao et al., 2020).
_IS_TEXT, _SURELY_TEXT, _WIDENING = 0.3, 0.5, 1.2
# A squarer box holds one sign or a figure, which the detector takes for a letter.
_LEAST_LENGTH, _LEAST_UPRIGHT_LENGTH = 1.15, 2.5
_LEVEL_DEGREES = 4


class Canvas(NamedTuple):
    """A sheet, enlarged by `scale`, with its corner at `left` and `top`."""

    pixels: Pixels
    scale: float
    left: int
    top: int


class Sheet(NamedTuple):
    """A trimmed mark, and the colour around it."""

    pixels: Pixels
    ground: list[int]

    @classmethod
    def of(cls, pixels: Pixels, box: Box) -> Sheet:
        left, top, right, bottom = np.multiply(box, pixels.shape[1::-1] * 2).round().astype(int)
        mark = pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
        return cls(_shrunk(mark, _WORKING_SIDE), paper_colour(pixels).tolist())

    def strokes(self) -> int:
        """How many separate outlines it has. A letter adds one or two, unless it is joined."""
        edges = cv2.Canny(_shrunk(self.pixels, _OUTLINE_SIDE), 60, 160)
        return int(cv2.connectedComponents(edges)[0]) - 1

    def canvas(self, side: int, rough: bool = False) -> Canvas:
        """About `side` squared pixels, in the mark's shape or, if `rough`, in one of four."""
        size = np.array(self.pixels.shape[1::-1])
        shape = np.clip(np.log(size[0] / size[1]), -1.4, 2.2)
        stretch = np.exp((round(shape) if rough else shape) / 2)
        outer = np.maximum(2, np.round(np.array([stretch, 1 / stretch]) * side / _STEP)) * _STEP
        scale = float(((outer - 2 * _MARGIN * side) / size).min())
        inner = np.maximum(1, np.round(size * scale)).astype(int)
        (left, top), (right, bottom) = np.array(
            [(outer - inner) // 2, (outer - inner + 1) // 2], int
        ).tolist()
        fitted, margins = resize_roughly(self.pixels, *inner.tolist()), (top, bottom, left, right)
        padded = cv2.copyMakeBorder(fitted, *margins, cv2.BORDER_CONSTANT, value=self.ground)
        return Canvas(np.asarray(padded, np.uint8), scale, left, top)


class Line(NamedTuple):
    """A turned rectangle on a sheet, by its centre."""

    x: float
    y: float
    length: float
    height: float
    degrees: float

    def ways(self) -> list[Line]:
        return [self, self._replace(degrees=self.degrees + 180)][: 1 + (abs(self.degrees) > 45)]


def _shrunk(pixels: Pixels, side: int) -> Pixels:
    scale = min(1, side / max(pixels.shape[:2]))
    return resize_roughly(pixels, *(max(1, round(each * scale)) for each in pixels.shape[1::-1]))


def find_lines(chances: Floats, canvas: Canvas) -> list[Line]:
    """`chances` gives, for each pixel of the canvas, how likely it is the core of a line."""
    count, labels = cv2.connectedComponents((chances > _IS_TEXT).view(np.uint8))
    lines = []
    for label in range(1, count):
        core = labels == label
        (x, y), sides, degrees = cv2.minAreaRect(cv2.findNonZero(core.view(np.uint8)))
        if min(sides) < 2 or chances[core].mean() < _SURELY_TEXT:
            continue
        size = np.add(sides, 1)
        size = (size + _WIDENING * size.prod() / size.sum()) / canvas.scale
        turns = round(degrees / 90)
        (length, height), degrees = size[:: -1 if turns % 2 else 1].tolist(), degrees - 90 * turns
        degrees *= abs(degrees) > _LEVEL_DEGREES
        x, y = (x + 0.5 - canvas.left) / canvas.scale, (y + 0.5 - canvas.top) / canvas.scale
        if length >= _LEAST_LENGTH * height:
            lines.append(Line(x, y, length, height, degrees))
        elif height >= _LEAST_UPRIGHT_LENGTH * length:
            lines.append(Line(x, y, height, length, degrees + 90))
    return lines


def cut_line(sheet: Sheet, line: Line) -> Pixels:
    """The line, level, at the size that the recogniser takes."""
    turn = np.asarray(cv2.getRotationMatrix2D((line.x - 0.5, line.y - 0.5), line.degrees, 1), float)
    turn[:, 2] += line.length / 2 - line.x, line.height / 2 - line.y
    size = max(1, round(line.length)), max(1, round(line.height))
    level = np.asarray(cv2.warpAffine(sheet.pixels, turn, size, borderValue=sheet.ground), np.uint8)
    length = min(round(_STRIP_HEIGHT * line.length / line.height), _LONGEST_STRIP)
    padding = (0, 0), (0, -length % _STEP), (0, 0)
    return np.pad(resize_roughly(level, length, _STRIP_HEIGHT), padding, constant_values=128)

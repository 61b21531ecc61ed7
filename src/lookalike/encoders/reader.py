"""Reading the words of a mark, with PaddleOCR's detector and recogniser on the CPU."""

import functools
import importlib.metadata
import threading
from pathlib import Path

import numpy as np
import openvino as ov

from lookalike.arrays import Floats, Pixels
from lookalike.encoders.runtimes.openvino import cpu_config
from lookalike.errors import InvalidInputError
from lookalike.images.lines import Canvas, Line, Sheet, cut_line, find_lines
from lookalike.settings import Settings
from lookalike.text.reading import Text, as_reading, by_agreement, is_words

# The sizes at which the detector sees a mark, in pixels a side.
_GLANCE, _CLOSER, _CAREFUL = 96, 224, (128, 192, 256)
# A glance is not enough for a line of fewer pixels, for less confidence, or if it finds no words
# among so many strokes.
_SMALL_PRINT, _SURE, _DETAILED = 14, 0.9, 12
_MOST_LINES = 8


class TextReader:
    """Threads may share it."""

    def __init__(self, settings: Settings) -> None:
        folder, core = weights_folder(settings), ov.Core()
        try:
            models = [core.read_model(_network(folder, kind)) for kind in ("det", "rec")]
            alphabet = models[1].get_rt_info(["framework", "character"]).astype(str)
        except RuntimeError as error:
            raise InvalidInputError(
                f"The networks in {folder} cannot be read. Give PaddleOCR's in ONNX, with the "
                "recogniser's alphabet in its metadata, as RapidOCR publishes them."
            ) from error
        self._characters = np.array(["", *alphabet.splitlines(), " "])
        self._core, self._config = core, cpu_config(settings)
        self._detector, self._recogniser = map(_taking_pixels, models)
        self._compiled: dict[object, ov.InferRequest] = {}
        self._turn = threading.Lock()

    def __call__(self, sheet: Sheet) -> str:
        """What a mark says, as `as_reading` gives it. It looks closer only if there is a need."""
        strokes, (height, width) = sheet.strokes(), sheet.pixels.shape[:2]
        if strokes < 2 and width < 2 * height:  # One outline that is no joined-up word.
            return ""
        canvas = sheet.canvas(_GLANCE, rough=True)
        lines = self._lines(canvas, fixed=True)
        if all(line.height * canvas.scale >= _SMALL_PRINT for line in lines):
            words = list(filter(is_words, self._texts(sheet, lines)))
            if all(each.confidence >= _SURE for each in words) and (words or strokes < _DETAILED):
                return as_reading(words)
        return self._reading(sheet, _CLOSER)

    def carefully(self, sheet: Sheet) -> list[str]:
        """A query's distinct readings at every size, the likeliest first."""
        return by_agreement([self._reading(sheet, side) for side in _CAREFUL])

    def _reading(self, sheet: Sheet, side: int) -> str:
        lines = self._lines(sheet.canvas(side))
        return as_reading(filter(is_words, self._texts(sheet, lines)))

    def _lines(self, canvas: Canvas, fixed: bool = False) -> list[Line]:
        lines = find_lines(self._run(self._detector, canvas.pixels, fixed)[0], canvas)
        return sorted(lines, key=lambda line: -line.height)[:_MOST_LINES]

    def _texts(self, sheet: Sheet, lines: list[Line]) -> list[Text]:
        return [self._read(sheet, line) for line in lines]

    def _read(self, sheet: Sheet, line: Line) -> Text:
        """An upright line may run either way."""
        ways = [self._recognised(cut_line(sheet, each)) for each in line.ways()]
        text, confidence = max(ways, key=lambda way: way[1])
        return Text(text, confidence, line.x, line.y, line.height)

    def _recognised(self, strip: Pixels) -> tuple[str, float]:
        """The likeliest character at each step, less blanks and repeats (CTC)."""
        chances = self._run(self._recogniser, strip)
        best = chances.argmax(axis=1)
        steps = np.flatnonzero((best != 0) & (best != np.append(0, best[:-1])))
        confidence = float(chances[steps, best[steps]].mean()) if len(steps) else 0
        return "".join(self._characters[best[steps]]), confidence

    def _run(self, model: ov.Model, pixels: Pixels, fixed: bool = False) -> Floats:
        """A network that is `fixed` to one size runs in half the time, once it is compiled."""
        batch = np.ascontiguousarray(pixels[None, :, :, ::-1])  # They take blue first.
        key = id(model), fixed and batch.shape
        with self._turn:
            if key not in self._compiled:
                model = model.clone()
                if fixed:
                    model.reshape(list(batch.shape))
                compiled = self._core.compile_model(model, "CPU", self._config)
                self._compiled[key] = compiled.create_infer_request()
            return np.asarray(self._compiled[key].infer(batch)[0][0])


def shared_reader(settings: Settings) -> TextReader:
    """One for the process."""
    with _opening:
        return _reader(settings.reader, settings.cpus, settings.precision)


def weights_folder(settings: Settings) -> Path:
    """By default, that of the package `rapidocr`. None of its code runs."""
    installed = importlib.metadata.distribution("rapidocr").locate_file("rapidocr/models")
    return settings.reader or Path(str(installed))


_opening = threading.Lock()


@functools.lru_cache(maxsize=2)
def _reader(folder: Path | None, cpus: int | None, precision: str) -> TextReader:
    return TextReader(Settings.model_construct(reader=folder, cpus=cpus, precision=precision))


def _network(folder: Path, kind: str) -> Path:
    found = list(folder.glob(f"*{kind}*.onnx"))
    if len(found) != 1:
        raise InvalidInputError(
            f"The reader's folder {folder} has {len(found)} files like *{kind}*.onnx. It needs one."
        )
    return found[0]


def _taking_pixels(model: ov.Model) -> ov.Model:
    steps = ov.preprocess.PrePostProcessor(model)
    steps.input().tensor().set_element_type(ov.Type.u8).set_layout(ov.Layout("NHWC"))
    steps.input().model().set_layout(ov.Layout("NCHW"))
    steps.input().preprocess().convert_element_type(ov.Type.f32).mean(127.5).scale(127.5)
    return steps.build()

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
from lookalike.images.lines import Line, Sheet, cut_line, find_lines
from lookalike.settings import Settings
from lookalike.text.reading import Text, as_reading, is_words

# The detector first sees this many pixels a side. Only a mark with small print gets the second.
_SIDES = 128, 256
_SMALL_PRINT = 20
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
        self._detector, self._recogniser = (
            core.compile_model(
                _taking_pixels(model), "CPU", cpu_config(settings)
            ).create_infer_request()
            for model in models
        )
        self._turn = threading.Lock()

    def __call__(self, sheet: Sheet) -> str:
        """What the mark says, as `as_reading` gives it."""
        for side in _SIDES:
            canvas = sheet.canvas(side)
            lines = find_lines(self._run(self._detector, canvas.pixels)[0], canvas)
            if not any(line.height * canvas.scale < _SMALL_PRINT for line in lines):
                break
        tallest = sorted(lines, key=lambda line: -line.height)[:_MOST_LINES]
        return as_reading(filter(is_words, (self._read(sheet, line) for line in tallest)))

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

    def _run(self, network: ov.InferRequest, pixels: Pixels) -> Floats:
        with self._turn:
            return np.asarray(network.infer(np.ascontiguousarray(pixels[None, :, :, ::-1]))[0][0])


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

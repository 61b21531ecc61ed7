"""Running a converted network on the CPU. With a filled cache this never imports torch."""

import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
import openvino as ov
from filelock import FileLock

from lookalike.arrays import Floats, Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import Form
from lookalike.encoders.runtimes.instructions import instructions
from lookalike.errors import DamagedError
from lookalike.settings import Settings

# Raise this when a network's code or its conversion changes.
_CONVERSION = 2
# About 8 canvases of 144 pixels: more no longer fit the processor's cache.
_PIXELS_PER_CALL = 170_000
_WITHOUT_VNNI: dict[Form, Form] = {"int8": "float", "int8-weights": "int8-tokens"}


class OpenVinoRuntime:
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        self._request = compile_model(converted(encoder, settings), settings)
        self._turn = threading.Lock()  # One call already keeps every thread busy.
        fitting = max(1, _PIXELS_PER_CALL // encoder.record.preparation.side**2)
        self._batch = fitting if self._request.model_inputs[0].partial_shape.is_dynamic else 1

    def __call__(self, canvases: Pixels) -> Floats:
        batches = np.array_split(canvases, -(-len(canvases) // self._batch))
        with self._turn:
            return np.concatenate([self._request.infer(batch)[0] for batch in batches])


def compile_model(path: Path, settings: Settings) -> ov.InferRequest:
    config: dict[str, object] = {
        "PERFORMANCE_HINT": "LATENCY",
        "ENABLE_CPU_PINNING": False,
        "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128 if instructions().vnni else 0,
    }
    if settings.cpus:
        config["INFERENCE_NUM_THREADS"] = settings.cpus
    if settings.precision == "full" or not instructions().bf16:  # Arm would overflow in fp16.
        config["INFERENCE_PRECISION_HINT"] = "f32"
    try:
        return ov.Core().compile_model(path, "CPU", config).create_infer_request()
    except RuntimeError as error:
        raise DamagedError(
            f"The converted model in {path.parent} is damaged. Delete it."
        ) from error


def converted(encoder: Encoder, settings: Settings) -> Path:
    form = encoder.record.network.lowest_form if settings.precision == "auto" else "float"
    if not instructions().vnni:
        form = _WITHOUT_VNNI.get(form, form)

    def make(path: Path) -> None:
        from lookalike.encoders.runtimes.convert import convert

        convert(encoder, form, path)

    return cached_model(f"{encoder.record.features_key}-{form}", settings, make)


def cached_model(name: str, settings: Settings, make: Callable[[Path], None]) -> Path:
    """Return a model's path in the cache, where it is made if this is its first use."""
    path = settings.cache / "openvino" / f"{name}-{_CONVERSION}" / "model.xml"
    if not path.exists():
        with FileLock(path.parent.with_suffix(".lock")):
            if not path.exists():
                make(path)
    return path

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
# About 5 canvases of 176 pixels: more no longer fit the processor's cache.
_PIXELS_PER_CALL = 170_000


class OpenVinoRuntime:
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        self._fixed = _fixed_batch(encoder, settings)
        self._batch = self._fixed or max(1, _PIXELS_PER_CALL // encoder.record.preparation.side**2)
        self._request = compile_model(converted(encoder, settings), settings, self._fixed)
        self._turn = threading.Lock()  # One call already keeps every thread busy.

    def __call__(self, canvases: Pixels) -> Floats:
        count = len(canvases)
        calls = -(-count // self._batch)
        if self._fixed:
            canvases = np.resize(canvases, (calls * self._batch, *canvases.shape[1:]))
        with self._turn:
            parts = [self._request.infer(batch)[0] for batch in np.array_split(canvases, calls)]
        return np.concatenate(parts)[:count]


def _fixed_batch(encoder: Encoder, settings: Settings) -> int | None:
    """With fixed shapes OpenVINO fuses the quantisation of tokens, and transposes for nothing.

    Several threads with VNNI gain more from taking all of a query's views at once.
    """
    if _form(encoder, settings) != "int8-tokens":
        return None
    if settings.cpus == 1:
        return 2
    return None if instructions().vnni else 1


def cpu_config(settings: Settings) -> dict[str, object]:
    config: dict[str, object] = {"PERFORMANCE_HINT": "LATENCY", "ENABLE_CPU_PINNING": False}
    if settings.cpus:
        config["INFERENCE_NUM_THREADS"] = settings.cpus
    if settings.precision == "full" or not instructions().bf16:  # Arm would overflow in fp16.
        config["INFERENCE_PRECISION_HINT"] = "f32"
    return config


def compile_model(path: Path, settings: Settings, batch: int | None = None) -> ov.InferRequest:
    groups = {"DYNAMIC_QUANTIZATION_GROUP_SIZE": 128 if instructions().vnni else 0}
    config = cpu_config(settings) | groups
    try:
        core = ov.Core()
        model = core.read_model(path)
        if batch:
            model.reshape([batch, *list(model.input().partial_shape)[1:]])
        return core.compile_model(model, "CPU", config).create_infer_request()
    except RuntimeError as error:
        raise DamagedError(
            f"The converted model in {path.parent} is damaged. Delete it."
        ) from error


def _form(encoder: Encoder, settings: Settings) -> Form:
    form = encoder.record.network.lowest_form if settings.precision == "auto" else "float"
    return "float" if form == "int8" and not instructions().vnni else form


def converted(encoder: Encoder, settings: Settings) -> Path:
    form = _form(encoder, settings)
    variant = "" if form == "float" or instructions().vnni else "-avx2"

    def make(path: Path) -> None:
        from lookalike.encoders.runtimes.convert import convert

        convert(encoder, form, path)

    return cached_model(f"{encoder.record.features_key}-{form}{variant}", settings, make)


def cached_model(name: str, settings: Settings, make: Callable[[Path], None]) -> Path:
    """Return a model's path in the cache, where it is made if this is its first use."""
    path = settings.cache / "openvino" / f"{name}-{_CONVERSION}" / "model.xml"
    if not path.exists():
        with FileLock(path.parent.with_suffix(".lock")):
            if not path.exists():
                make(path)
    return path

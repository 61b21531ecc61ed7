"""Running a converted network on the CPU. With a filled cache this never imports torch."""

import threading
from pathlib import Path

import cv2
import numpy as np
import openvino as ov
from filelock import FileLock

from lookalike.arrays import Floats, Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.settings import Settings

# Raise this when a network's code or its conversion changes.
_CONVERSION = 1
# About 8 canvases of 144 pixels: more no longer fit the processor's cache.
_PIXELS_PER_CALL = 170_000
# OpenCV's CV_CPU_AVX_512VNNI, which its Python module does not name.
_AVX512_VNNI = 23


class OpenVinoRuntime:
    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        config: dict[str, object] = {
            "PERFORMANCE_HINT": "LATENCY",
            "ENABLE_CPU_PINNING": False,
            "DYNAMIC_QUANTIZATION_GROUP_SIZE": 128,
        }
        if settings.cpus:
            config["INFERENCE_NUM_THREADS"] = settings.cpus
        if settings.precision == "full" or not _has_bf16():  # Arm would choose fp16, and overflow.
            config["INFERENCE_PRECISION_HINT"] = "f32"
        model = ov.Core().compile_model(converted(encoder, settings), "CPU", config)
        self._request = model.create_infer_request()
        self._turn = threading.Lock()  # One call already keeps every thread busy.
        self._batch = max(1, _PIXELS_PER_CALL // encoder.record.preparation.side**2)

    def __call__(self, canvases: Pixels) -> Floats:
        batches = np.array_split(canvases, -(-len(canvases) // self._batch))
        with self._turn:
            return np.concatenate([self._request.infer(batch)[0] for batch in batches])


def converted(encoder: Encoder, settings: Settings) -> Path:
    """Return the cached OpenVINO model, converting it if this is its first use."""
    form = encoder.record.network.lowest_form if settings.precision == "auto" else "float"
    if form == "int8" and not _has_vnni():  # Without VNNI, sums of int8 products saturate.
        form = "float"
    name = f"{encoder.record.features_key}-{form}-{_CONVERSION}"
    path = settings.cache / "openvino" / name / "model.xml"
    if not path.exists():
        with FileLock(path.parent.with_suffix(".lock")):
            if not path.exists():
                from lookalike.encoders.runtimes.convert import convert

                convert(encoder, form, path)
    return path


def _has_vnni() -> bool:
    return cv2.checkHardwareSupport(_AVX512_VNNI)


def _has_bf16() -> bool:
    return "BF16" in ov.Core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")

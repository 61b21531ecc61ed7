"""Picking a runtime, without importing the other."""

import shutil
from collections.abc import Callable
from typing import TypeAlias

from lookalike.arrays import Floats, Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.settings import Settings

# Canvases (n, side, side, 3) in, float32 features (n, d) out. Safe to call from several threads.
Runtime: TypeAlias = Callable[[Pixels], Floats]


def open_runtime(encoder: Encoder, settings: Settings) -> Runtime:
    if settings.runtime == "torch" or (settings.runtime == "auto" and has_gpu()):
        from lookalike.encoders.runtimes.pytorch import TorchRuntime

        return TorchRuntime(encoder, settings)
    from lookalike.encoders.runtimes.openvino import OpenVinoRuntime

    return OpenVinoRuntime(encoder, settings)


def has_gpu() -> bool:
    if shutil.which("nvidia-smi") is None:  # Spares a machine without a driver torch's import.
        return False
    import torch

    return torch.cuda.is_available()

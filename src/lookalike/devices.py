"""The one place that decides whether this machine computes on a GPU.

Only PyTorch knows. Ray and `nvidia-smi` also count cards whose driver is too old, or that this
build of PyTorch has no kernels for. ROCm's build answers to the name `cuda` too.

A Mac computes on its CPU. That is the path that the tests run, and Metal lacks the sparse products
that training needs.
"""

import ctypes
import functools
import os
import sys
import warnings
from typing import NamedTuple

# ROCm's devices on Linux and under WSL. Then CUDA's library on Linux, and both on Windows.
_DRIVER_FILES = "/dev/kfd", "/dev/dxg"
_DRIVER_LIBRARIES = "libcuda.so.1", "nvcuda.dll", "amdhip64_6.dll", "amdhip64_7.dll"


class Device(NamedTuple):
    """`type` is PyTorch's name for it. `obstacle` says why a GPU that is there cannot be used."""

    type: str = "cpu"
    is_gpu: bool = False
    obstacle: str | None = None


@functools.cache
def find_device() -> Device:
    """Run a kernel on every card that this process sees."""
    if not _has_driver():
        return Device()
    import torch

    if not torch.backends.cuda.is_built():
        return Device(obstacle="this build of PyTorch is for CPUs only")
    try:
        with warnings.catch_warnings(action="ignore"):  # The error says the same.
            torch.cuda.init()
            for card in range(torch.cuda.device_count()):
                square = torch.ones(8, 8, device=f"cuda:{card}")
                (square @ square).sum().item()
    except (RuntimeError, AssertionError, torch.cuda.DeferredCudaCallError) as error:
        return Device(obstacle=str(error).strip().partition("\n")[0])
    return Device("cuda", is_gpu=True)


def count_cards() -> int:
    """How many PyTorch sees, usable or not. This takes none of their memory."""
    if not _has_driver():
        return 0
    import torch

    with warnings.catch_warnings(action="ignore"):
        return torch.cuda.device_count()


def fallback_notice(device: Device, where: str = "here") -> str:
    """For a machine that is said to have a GPU, and computes on its CPU."""
    missing = "only CUDA and ROCm are supported" if sys.platform == "darwin" else "it has no driver"
    return f"PyTorch cannot use the GPU {where} ({device.obstacle or missing}). Using the CPU."


def _has_driver() -> bool:
    """Spares most machines the seconds that importing torch takes."""
    return any(map(os.path.exists, _DRIVER_FILES)) or any(map(_loads, _DRIVER_LIBRARIES))


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True

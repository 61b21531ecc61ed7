"""Picking a runtime, without importing the other."""

import logging
from collections.abc import Callable

from lookalike import devices
from lookalike.arrays import Floats, Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.settings import Settings

_log = logging.getLogger(__name__)
# Canvases (n, side, side, 3) in, float32 features (n, d) out. Safe to call from several threads.
type Runtime = Callable[[Pixels], Floats]


def open_runtime(encoder: Encoder, settings: Settings) -> Runtime:
    device = devices.Device() if settings.runtime == "openvino" else devices.find_device()
    if device.obstacle:
        _log.warning(devices.fallback_notice(device))
    if settings.runtime == "torch" or device.is_gpu:
        from lookalike.encoders.networks.build import build_network
        from lookalike.encoders.runtimes.pytorch import TorchRuntime

        return TorchRuntime(build_network(encoder), device, settings)
    from lookalike.encoders.runtimes.openvino import OpenVinoRuntime

    return OpenVinoRuntime(encoder, settings)

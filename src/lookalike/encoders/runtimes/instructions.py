"""Which of the CPU's instructions OpenVINO will use, found by letting it run a tiny network.

The CPU's flags would not tell: they differ by maker, and `ONEDNN_MAX_CPU_ISA` overrides them.
"""

import functools
from typing import NamedTuple

import numpy as np
import openvino as ov
from openvino import opset13 as ops

_CHANNELS = 64


class Instructions(NamedTuple):
    """`vnni`: int8 products add up without overflow, as with AVX-VNNI, AVX-512 VNNI or on Arm."""

    vnni: bool
    bf16: bool


@functools.cache
def instructions() -> Instructions:
    maps = ops.parameter([1, _CHANNELS, 4, 4], np.float32)
    levels = ops.fake_quantize(maps, *np.array([0, 255, 0, 255], np.float32), 256)
    weights = ops.convert(ops.constant(np.full((_CHANNELS, _CHANNELS, 1, 1), 127, np.int8)), "f32")
    kernel = ops.multiply(weights, np.float32(1 / 127))
    model = ov.Model([ops.convolution(levels, kernel, [1, 1], [0, 0], [0, 0], [1, 1])], [maps])
    core = ov.Core()
    config = {"INFERENCE_PRECISION_HINT": "f32", "INFERENCE_NUM_THREADS": 1, "PERF_COUNT": True}
    request = core.compile_model(model, "CPU", config | {"ENABLE_CPU_PINNING": False})
    request = request.create_infer_request()
    sums = request.infer(np.full(maps.shape, 255, np.float32))[0]
    kernels = [step.exec_type for step in request.profiling_info if step.node_type == "Convolution"]
    vnni = bool(np.allclose(sums, 255 * _CHANNELS, rtol=0.01))
    has_bf16 = "BF16" in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES")
    return Instructions(vnni, has_bf16 and vnni and any("avx512" in name for name in kernels))

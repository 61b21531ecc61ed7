"""A transformer's linear layers in int8, with one scale for each token.

The graph quantises the activations itself, which keeps the accuracy that calibrated ranges lose.
OpenVINO's own way of doing so is slower, and without VNNI falls back to fp32.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import openvino as ov
from openvino import opset13 as ops

from lookalike.arrays import Floats, Pixels

# Without VNNI two products are summed in 16 bits, which eight-bit weights could overflow.
_LARGEST_WEIGHT = {True: 127, False: 63}
# GELU gives nothing below this. Most of its outputs are about 0, so 0 must be one of the levels.
_GELU_FLOOR, _GELU_ZERO = 0.17, 16


class _Moments(NamedTuple):
    """Of each channel of a layer's input."""

    mean: Floats
    deviation: Floats


def quantise_by_token(model: ov.Model, canvases: Iterable[Pixels], vnni: bool) -> ov.Model:
    """`canvases` show how the channels of each layer's input differ in mean and spread."""
    layers: dict[ov.Output, list[ov.Node]] = {}
    for node in filter(_is_linear_over_tokens, model.get_ordered_ops()):
        layers.setdefault(node.input_value(0), []).append(node)
    moments = _measure(model, list(layers), canvases)
    for products, each in zip(layers.values(), moments, strict=True):
        _replace(products, each, vnni)
    for node in model.get_ops():
        if node.get_type_name() == "Gelu":  # Within 0.001 of the tanh form, in a third of its time.
            node.output(0).replace(ops.gelu(node.input_value(0), "erf").output(0))
    return model


def _is_linear_over_tokens(node: ov.Node) -> bool:
    if node.get_type_name() != "MatMul" or not node.get_attributes()["transpose_b"]:
        return False
    shape = node.get_input_partial_shape(0)
    constant = node.input_value(1).get_node().get_type_name() == "Constant"
    return constant and len(shape) == 3 and shape[0].is_dynamic and shape[1] != 1


def _measure(
    model: ov.Model, inputs: list[ov.Output], canvases: Iterable[Pixels]
) -> list[_Moments]:
    sums = [ops.reduce_mean(x, [0, 1]) for each in inputs for x in (each, ops.multiply(each, each))]
    probe = ov.Model(sums, model.get_parameters())
    run = ov.compile_model(probe, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    means = [np.mean(x, axis=0) for x in zip(*(run(c).to_tuple() for c in canvases), strict=True)]
    return [
        _Moments(mean, np.sqrt(np.maximum(square - mean**2, 1e-6)))
        for mean, square in zip(means[::2], means[1::2], strict=True)
    ]


def _replace(products: list[ov.Node], moments: _Moments, vnni: bool) -> None:
    """The products share their input, as queries, keys and values do."""
    tokens = products[0].input_value(0)
    matrices = [product.input_value(1).get_node().data for product in products]
    if tokens.get_node().get_type_name() == "Gelu":
        centre, spread = np.zeros_like(moments.mean), np.ones_like(moments.mean)
        zero, steps = _GELU_ZERO, 255 - _GELU_ZERO
        least = np.float32(_GELU_FLOOR * steps / zero)
        peak = ops.maximum(ops.reduce_max(tokens, [-1], True), least)
    else:
        # A few channels are far louder than the rest. As in SmoothQuant (Xiao et al., 2023), the
        # weights take half of that difference.
        loudness = np.sqrt(np.square(np.concatenate(matrices)).mean(axis=0) + 1e-12)
        centre, spread = moments.mean, np.sqrt(moments.deviation / loudness)
        zero, steps = 128, 127
        tokens = ops.multiply(ops.subtract(tokens, centre), 1 / spread)
        peak = ops.maximum(ops.reduce_max(ops.abs(tokens), [-1], True), np.float32(1e-6))
    ranges = np.array([-zero / steps, (255 - zero) / steps, 0, 255], np.float32)
    levels = ops.fake_quantize(ops.divide(tokens, peak), *ranges, 256)

    for product, matrix in zip(products, matrices, strict=True):
        scale = np.abs(matrix * spread).max(axis=1, keepdims=True) / _LARGEST_WEIGHT[vnni] + 1e-30
        weights = np.round(matrix * spread / scale)
        # The bias makes up for what centring takes away, and for the mean error of rounding.
        bias = matrix @ moments.mean - weights * scale @ ((moments.mean - centre) / spread)
        multiply = _matrix_product if vnni else _pointwise
        offset = -zero * weights.sum(axis=1) * scale[:, 0] / steps
        result = multiply(levels, weights.astype(np.int8), scale / steps, offset)
        product.output(0).replace(ops.add(ops.multiply(result, peak), bias).output(0))


def _matrix_product(levels: ov.Node, weights: np.ndarray, scale: Floats, offset: Floats) -> ov.Node:
    matrix = ops.multiply(ops.convert(ops.constant(weights), "f32"), scale)
    return ops.add(ops.matmul(levels, matrix, False, True), offset)


def _pointwise(levels: ov.Node, weights: np.ndarray, scale: Floats, offset: Floats) -> ov.Node:
    """The product as a 1 x 1 convolution, whose int8 kernel for AVX2 is twice as fast."""
    kernel = ops.convert(ops.constant(weights[..., None, None]), "f32")
    maps = ops.transpose(ops.unsqueeze(levels, 0), [0, 3, 1, 2])
    maps = ops.convolution(
        maps, ops.multiply(kernel, scale[..., None, None]), [1, 1], [0, 0], [0, 0], [1, 1]
    )
    return ops.squeeze(ops.transpose(ops.add(maps, offset[None, :, None, None]), [0, 2, 3, 1]), 0)

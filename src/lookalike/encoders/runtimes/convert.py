"""Converting a PyTorch network for OpenVINO, and quantising it."""

import contextlib
import io
import logging
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path

import openvino as ov
import torch

from lookalike.arrays import Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.hub import fetch
from lookalike.encoders.networks.build import build_network
from lookalike.encoders.prepare import prepare
from lookalike.encoders.record import Form, HubWeights
from lookalike.encoders.runtimes.calibration import invented_marks
from lookalike.encoders.runtimes.instructions import instructions
from lookalike.encoders.runtimes.token_int8 import quantise_by_token
from lookalike.errors import UnavailableError

_log = logging.getLogger(__name__)
_CALIBRATION_MARKS = 32


def convert(encoder: Encoder, form: Form, path: Path) -> None:
    preparation, network = encoder.record.preparation, build_network(encoder)
    _log.info("Preparing the encoder %s for this CPU. This happens once.", encoder.record.name)
    shape = (preparation.side, preparation.side, 3)
    with _quietly():
        model = _traced(network, torch.zeros(2, *shape, dtype=torch.uint8))
        marks = (prepare(mark, preparation).canvases for mark in invented_marks(_CALIBRATION_MARKS))
        match form:
            case "int8":
                model = _quantise_backbone(model, list(marks))
            case "int8-tokens":
                model = quantise_by_token(model, marks, instructions().vnni)
        _save(model, path)


def convert_text(weights: HubWeights, tokens: int, path: Path) -> None:
    from lookalike.encoders.networks.siglip_text import SiglipText

    network = SiglipText(fetch(weights)).eval()
    _log.info("Preparing the encoder for words. This happens once.")
    with _quietly():
        _save(_quantise_weights(_traced(network, torch.ones(2, tokens, dtype=torch.int64))), path)


@contextlib.contextmanager
def _quietly() -> Iterator[None]:
    """The exporter warns of its own internals, and NNCF draws tables and looks for CUDA."""
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        yield


def _traced(network: torch.nn.Module, example: torch.Tensor) -> ov.Model:
    """The model takes a batch of any size."""
    program = torch.export.export(
        network, (example,), dynamic_shapes=[{0: torch.export.Dim.DYNAMIC}]
    )
    return ov.convert_model(program, input=[([-1, *example.shape[1:]], example.numpy().dtype.type)])


def _save(model: ov.Model, path: Path) -> None:
    """The model's folder appears whole or not at all."""
    scratch = path.parent.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)
    try:
        ov.save_model(model, scratch / path.name, compress_to_fp16=False)
    except RuntimeError as error:
        shutil.rmtree(scratch, ignore_errors=True)
        raise UnavailableError(f"Cannot write to {scratch.parent}. Is the disk full?") from error
    shutil.rmtree(path.parent, ignore_errors=True)
    scratch.rename(path.parent)


def _quantise_weights(model: ov.Model) -> ov.Model:
    import nncf

    logging.getLogger("nncf").setLevel(logging.ERROR)
    return nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_SYM)


def _backbone(model: ov.Model) -> set[str]:
    """The convolutions and what lies between them. Those of one channel find edges, or gate."""
    nodes = model.get_ordered_ops()
    convolutions = {
        node.get_name()
        for node in nodes
        if node.get_type_name().endswith("Convolution") and node.get_input_partial_shape(0)[1] != 1
    }
    after, before = set(convolutions), set(convolutions)
    for node in nodes:
        if any(value.get_node().get_name() in after for value in node.input_values()):
            after.add(node.get_name())
    for node in reversed(nodes):
        if node.get_name() in before:
            before.update(value.get_node().get_name() for value in node.input_values())
    return after & before


def _quantise_backbone(model: ov.Model, canvases: list[Pixels]) -> ov.Model:
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    logging.getLogger("nncf").setLevel(logging.ERROR)
    backbone = _backbone(model)
    # The rest compares and counts, and is little of the work.
    rest = [
        node.get_friendly_name()
        for node in model.get_ops()
        if node.get_name() not in backbone and node.get_type_name() != "Constant"
    ]
    return nncf.quantize(
        model,
        nncf.Dataset(canvases),
        subset_size=len(canvases),
        preset=nncf.QuantizationPreset.MIXED,
        # By default a range is the mean of the samples' peaks, which clips what max pooling keeps.
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            activations_range_estimator_params=RangeEstimatorParametersSet.MINMAX
        ),
        ignored_scope=nncf.IgnoredScope(names=rest, validate=False),
    )

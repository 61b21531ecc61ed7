"""Converting a PyTorch network for OpenVINO, and quantising it."""

import contextlib
import io
import logging
import shutil
import warnings
from pathlib import Path

import openvino as ov
import torch

from lookalike.encoders.encoder import Encoder
from lookalike.encoders.networks.build import build_network
from lookalike.encoders.prepare import prepare
from lookalike.encoders.record import Form, Preparation
from lookalike.encoders.runtimes.calibration import invented_marks

_log = logging.getLogger(__name__)
_CALIBRATION_MARKS = 32


def convert(encoder: Encoder, form: Form, path: Path) -> None:
    """Write the model to `path`. Its folder appears whole or not at all."""
    _log.info("Preparing the encoder %s for this CPU. This happens once.", encoder.record.name)
    preparation = encoder.record.preparation
    shape = (preparation.side, preparation.side, 3)
    with warnings.catch_warnings(action="ignore"):  # The tracer warns of every shape check.
        model = ov.convert_model(
            build_network(encoder),
            example_input=torch.zeros(2, *shape, dtype=torch.uint8),
            input=[([-1, *shape], ov.Type.u8)],
        )
        if form != "float":
            with contextlib.redirect_stdout(io.StringIO()):  # NNCF draws tables and bars there.
                model = _quantise(model, form, preparation)
    scratch = path.parent.with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)
    ov.save_model(model, scratch / path.name, compress_to_fp16=False)
    shutil.rmtree(path.parent, ignore_errors=True)
    scratch.rename(path.parent)


def _quantise(model: ov.Model, form: Form, preparation: Preparation) -> ov.Model:
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # NNCF looks for CUDA.
    import nncf
    from nncf.quantization.range_estimator import RangeEstimatorParametersSet

    nncf.set_log_level(logging.ERROR)
    if form == "int8-weights":
        return nncf.compress_weights(model, mode=nncf.CompressWeightsMode.INT8_SYM)
    canvases = [prepare(mark, preparation).canvases for mark in invented_marks(_CALIBRATION_MARKS)]
    # Only the backbone: what follows it compares and counts, and is little of the work.
    names = (op.get_friendly_name() for op in model.get_ops() if op.get_type_name() != "Constant")
    rest = [name for name in names if ".backbone." not in name]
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

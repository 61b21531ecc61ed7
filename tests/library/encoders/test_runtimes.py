import hashlib
import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import safetensors.torch
import torch
from transformers import SiglipVisionModel

from lookalike.arrays import unit
from lookalike.encoders.catalogue import MARKS, SIGLIP, find_encoder
from lookalike.encoders.encoder import WEIGHTS_FILE, Encoder
from lookalike.encoders.hub import fetch
from lookalike.encoders.networks.instance import InstanceNetwork
from lookalike.encoders.networks.siglip import SiglipFeatures
from lookalike.encoders.prepare import prepare
from lookalike.encoders.runtimes.choose import open_runtime
from lookalike.encoders.text import TextEncoder
from lookalike.errors import InvalidInputError
from lookalike.training.recipe import DISTILLED
from tests.conftest import RESNET
from tests.pictures import BRANDS, logo


def canvases(encoder, count):
    images = [np.asarray(logo(brand, "teal")) for brand in BRANDS[:count]]
    return np.stack([prepare(image, encoder.record.preparation).canvases[0] for image in images])


def in_fp32(encoder, batch, settings):
    exact = settings.model_copy(update={"runtime": "torch", "precision": "full"})
    return open_runtime(encoder, exact)(batch)


def agreement(fast, exact, blocks):
    """The mean cosine of the block that agrees least."""
    centre = exact.mean(axis=0)  # Raw features of any two logos are alike already.
    pair = (unit((x - centre).reshape(len(x), blocks, -1)) for x in (fast, exact))
    return np.multiply(*pair).sum(axis=2).mean(axis=0).min()


@pytest.mark.parametrize(
    ("name", "runtime", "precision", "least"),
    [
        ("marks", "openvino", "auto", 0.97),
        ("marks", "torch", "half", 0.98),
        ("global-local", "openvino", "auto", 0.9),
        ("photos", "openvino", "auto", 0.98),
        ("tiny", "openvino", "auto", 0.99),
        ("tiny", "openvino", "full", 0.9999),
    ],
)
def test_a_runtime_agrees_with_fp32(settings, tiny, name, runtime, precision, least):
    encoder = tiny if name == "tiny" else find_encoder(name)
    batch, whitening = canvases(encoder, 10), encoder.record.whitening
    chosen = settings.model_copy(update={"runtime": runtime, "precision": precision})
    fast, exact = open_runtime(encoder, chosen)(batch), in_fp32(encoder, batch, settings)
    assert agreement(fast, exact, len(whitening.blocks) if whitening else 1) > least


ON_OTHER_INSTRUCTIONS = """
import sys, numpy
from lookalike.encoders.catalogue import SIGLIP, find_encoder
from lookalike.encoders.runtimes.choose import open_runtime
from lookalike.encoders.runtimes.instructions import instructions
from lookalike.encoders.text import TextEncoder
from lookalike.settings import Settings

settings = Settings(cache=sys.argv[1], runtime="openvino")
features = open_runtime(find_encoder("marks"), settings)(numpy.load(sys.argv[2]))
numpy.savez(sys.argv[3], features, TextEncoder(SIGLIP, settings)("an anchor"), instructions())
"""


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="The CPU is no x86")
@pytest.mark.parametrize("limit", ["AVX2", "AVX2_VNNI"])
def test_a_cpu_with_fewer_instructions_agrees_with_fp32(settings, tmp_path, limit):
    batch, out = canvases(Encoder(MARKS), 10), tmp_path / "out.npz"
    np.save(tmp_path / "in.npy", batch)
    command = [
        sys.executable,
        "-c",
        ON_OTHER_INSTRUCTIONS,
        settings.cache,
        tmp_path / "in.npy",
        out,
    ]
    subprocess.run(command, env=os.environ | {"ONEDNN_MAX_CPU_ISA": limit}, check=True)
    fast, words, (vnni, bf16) = np.load(out).values()
    if limit == "AVX2" or torch.cpu.get_capabilities().get("avx_vnni"):
        assert (vnni, bf16) == (limit == "AVX2_VNNI", False)
    assert agreement(fast, in_fp32(Encoder(MARKS), batch, settings), 3) > 0.97
    assert np.vdot(unit(words), unit(TextEncoder(SIGLIP, settings)("an anchor"))) > 0.98


def test_the_distilled_network_agrees_with_fp32_in_its_lowest_form(settings, tmp_path):
    torch.manual_seed(0)
    network = InstanceNetwork(DISTILLED.architecture, DISTILLED.preparation.side)
    network.start_from(fetch(RESNET) / WEIGHTS_FILE)
    (file := tmp_path / WEIGHTS_FILE).write_bytes(safetensors.torch.save(network.state_dict()))
    encoder = Encoder(DISTILLED.encoder_record(hashlib.sha256(file.read_bytes()).hexdigest()), file)
    batch = canvases(encoder, 10)
    fast = open_runtime(encoder, settings.model_copy(update={"runtime": "openvino"}))(batch)
    exact = network.eval()(torch.tensor(batch)).detach().numpy()
    centre = exact.mean(axis=0)
    assert (unit(fast - centre) * unit(exact - centre)).sum(axis=1).min() > 0.95


def test_the_default_still_finds_its_stored_features():
    assert MARKS.features_key == "58ae6ee3f6a28767"


@torch.inference_mode()
def test_siglip_at_its_own_size_is_the_model_in_transformers():
    tower = SiglipVisionModel.from_pretrained(fetch(SIGLIP))
    canvas = torch.tensor(np.asarray(logo("github", "teal").resize((224, 224))))[None]
    expected = tower(canvas.permute(0, 3, 1, 2) / 127.5 - 1)
    pooled, last, _ = SiglipFeatures(tower, 224)(canvas).chunk(3, dim=1)
    close = {"atol": 1e-3, "rtol": 1e-3}
    torch.testing.assert_close(pooled, expected.pooler_output, **close)
    torch.testing.assert_close(last, expected.last_hidden_state.mean(1), **close)


def test_an_encoder_is_found_by_name_or_folder(tiny, tiny_folder):
    assert find_encoder("marks").record == MARKS
    assert find_encoder(str(tiny_folder)).record == tiny.record
    assert find_encoder("timm:resnet18").record.network.backbone == "resnet18.a1_in1k"


@pytest.mark.parametrize(("name", "hint"), [("mark", "marks"), ("timm:resnet18.a1_in1", "a1_in1k")])
def test_an_unknown_encoder_gets_the_valid_names(name, hint):
    with pytest.raises(InvalidInputError, match=hint):
        find_encoder(name)

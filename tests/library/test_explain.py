import hashlib

import numpy as np
import pytest
import safetensors.torch
import torch

from lookalike.encoders.catalogue import adjusted, find_encoder
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.networks.instance import InstanceNetwork
from lookalike.encoders.networks.saliency import saliency
from lookalike.errors import DamagedError
from lookalike.explain import explain
from lookalike.training.recipe import PAPER
from tests.pictures import logo, named


def panels(picture):
    return (picture.width - 16) // 352


def test_marks_shows_the_image_and_each_view():
    assert panels(explain(np.asarray(named("nike")), find_encoder("marks"))) == 6


def test_the_global_mask_lies_on_the_mark():
    encoder = adjusted(find_encoder("global-local"), {"backbone": "resnet18"})
    canvas = np.asarray(logo("github", side=90, page=(224, 224), at=(120, 120)))
    mask = saliency(encoder, canvas)["global mask"]
    assert mask[4:6, 4:6].all()
    assert not mask[:2].any()
    assert panels(explain(canvas, encoder)) == 5


def test_a_32_pixel_network_still_gives_a_map(tmp_path):
    torch.manual_seed(0)
    weights = safetensors.torch.save(InstanceNetwork(PAPER.architecture, 32).state_dict())
    (tmp_path / "weights").write_bytes(weights)
    encoder = Encoder(
        PAPER.encoder_record(hashlib.sha256(weights).hexdigest()), tmp_path / "weights"
    )
    canvas = np.asarray(logo("github").resize((32, 32)))
    grid = saliency(encoder, canvas)["activation map"]
    assert (grid.shape, bool(np.ptp(grid))) == ((4, 4), True)

    (tmp_path / "weights").write_bytes(weights[:-1] + b"x")
    with pytest.raises(DamagedError, match="not the file that its record names"):
        explain(canvas, encoder)

"""PyTorch's answers are swapped here, since they are all that a card changes."""

import numpy as np
import pytest
import torch

from lookalike import devices
from lookalike.encoders.runtimes.choose import open_runtime
from lookalike.encoders.runtimes.openvino import OpenVinoRuntime


@pytest.fixture
def card(monkeypatch):
    monkeypatch.setattr(devices, "_has_driver", lambda: True)
    monkeypatch.setattr(devices, "find_device", devices.find_device.__wrapped__)
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: True)
    monkeypatch.setattr(torch.cuda, "init", lambda: None)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)

    def with_kernels_for(*usable):
        def ones(*shape, device):
            if device not in usable:
                raise RuntimeError("CUDA error: no kernel image is available\nFor debugging...")
            return torch.full(shape, 1.0)

        monkeypatch.setattr(torch, "ones", ones)

    return with_kernels_for


def test_cards_that_compute_are_used(card):
    card("cuda:0", "cuda:1")
    assert devices.find_device() == devices.Device("cuda", is_gpu=True)


@pytest.mark.parametrize("usable", [(), ("cuda:0",)])
def test_a_card_without_kernels_gives_way_to_openvino(card, usable, tiny, settings, caplog):
    open_runtime(tiny, settings.model_copy(update={"runtime": "openvino"}))  # It converts.
    card(*usable)
    caplog.clear()
    runtime = open_runtime(tiny, settings)
    assert isinstance(runtime, OpenVinoRuntime)
    assert runtime(np.zeros((1, 64, 64, 3), np.uint8)).shape == (1, 512)
    assert caplog.messages == [
        "PyTorch cannot use the GPU here (CUDA error: no kernel image is available). Using the CPU."
    ]


def test_a_build_for_cpus_is_named(card, monkeypatch):
    monkeypatch.setattr(torch.backends.cuda, "is_built", lambda: False)
    assert devices.find_device() == devices.Device(
        obstacle="this build of PyTorch is for CPUs only"
    )

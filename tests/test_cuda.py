"""What only a real card can show. These hold for any weights, so they also run without the hub."""

import numpy as np
import pytest
import torch

from lookalike.arrays import unit
from lookalike.devices import find_device
from lookalike.encoders.catalogue import NAMED, find_encoder
from lookalike.encoders.networks.build import build_network
from lookalike.encoders.runtimes.choose import open_runtime
from lookalike.training.recipe import PRESETS
from tests.pictures import BRANDS, logo
from tests.programs import lines, run
from tests.ranks import assert_ranks_compute_what_one_does

pytestmark = pytest.mark.skipif(not find_device().is_gpu, reason="needs a GPU")


@pytest.mark.parametrize("name", NAMED)
def test_the_card_gives_the_features_of_the_cpu(name, settings):
    encoder = find_encoder(name)
    side = encoder.record.preparation.side
    canvases = np.stack([logo(brand, "teal").resize((side, side)) for brand in BRANDS])
    with torch.inference_mode():
        exact = build_network(encoder)(torch.from_numpy(canvases)).numpy()
    torch.cuda.reset_peak_memory_stats()
    fast = open_runtime(encoder, settings)(canvases)
    assert torch.cuda.max_memory_allocated() > canvases.nbytes
    centred = (unit((x - exact.mean(axis=0)).reshape(len(BRANDS), -1)) for x in (fast, exact))
    assert np.multiply(*centred).sum(axis=1).min() > 0.99


def test_two_ranks_on_a_card_exchange_batch_statistics(tmp_path):
    assert_ranks_compute_what_one_does(tmp_path, 2, "cuda")


@pytest.mark.parametrize("name", NAMED)
def test_what_the_card_indexed_is_found(name, settings, register, tmp_path):
    done = run(settings, "index", register, f"--encoder={name}", "--json")
    assert "Using the CPU" not in done.stderr
    assert (lines(done)[0]["added"], lines(done)[0]["failed"]) == (81, [])
    logo("puma").save(query := tmp_path / "puma.bmp")
    [found] = lines(run(settings, "search", query, "--json"))
    assert found["hits"][0]["id"] == "plain/puma.png"


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_retrains_a_collection(preset, settings, register, tmp_path):
    labels = tmp_path / "labels.csv"
    labels.write_text("path,group\nplain/nike.png,nike\nred/nike.png,nike\n")
    run(settings, "index", register)
    done = run(settings, "retrain", labels, f"--preset={preset}", "--set=epochs=2", "--json")
    assert "Using the CPU" not in done.stderr
    assert "Epoch 2: loss" in done.stderr
    assert 0 < lines(done)[0]["candidate"]["map"]["labels"] <= 1

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mlxtend.frequent_patterns import fpgrowth
from scipy import ndimage

from lookalike.arrays import unit
from lookalike.encoders.catalogue import GLOBAL_LOCAL, adjusted, find_encoder
from lookalike.encoders.networks.masks import global_mask, local_mask
from lookalike.encoders.networks.pooling import pool
from lookalike.errors import InvalidInputError

seeds = st.integers(0, 2**32)


def maps(seed, side=7, channels=12):
    """Three sparse maps, as a ReLU leaves them."""
    return np.maximum(np.random.default_rng(seed).normal(-0.8, 1, (3, channels, side, side)), 0)


def component(one):
    labels, _ = ndimage.label(one.sum(axis=0) > one.sum(axis=0).mean(), np.ones((3, 3)))
    return labels == 1 + np.bincount(labels.ravel())[1:].argmax()


def frequent(one, minsupp, min_length):
    fired = pd.DataFrame([(channel > channel.mean()).ravel() for channel in one])
    found = fpgrowth(fired, (minsupp - 0.5) / len(one))["itemsets"]
    mask = np.isin(fired.columns, [p for each in found if len(each) >= min_length for p in each])
    return (mask | ~mask.any()).reshape(one.shape[1:])


@given(seeds, st.integers(2, 9))
def test_the_global_mask_is_the_largest_component(seed, side):
    batch = maps(seed, side)
    masks = global_mask(torch.tensor(batch), side).view(3, side, side)
    assert np.array_equal(masks, [component(one) for one in batch])


def test_a_winding_component_is_followed_to_its_end():
    snake = np.zeros((7, 7))
    snake[::2], snake[1, 6], snake[3, 0], snake[5, 6] = 1, 1, 1, 1
    assert np.array_equal(global_mask(torch.tensor(snake)[None, None], 7).view(7, 7), snake)


@given(seeds, st.integers(1, 6), st.integers(1, 3))
def test_the_local_mask_is_what_fp_growth_finds(seed, minsupp, min_length):
    batch = maps(seed, side=4)
    masks = local_mask(torch.tensor(batch), minsupp, min_length).view(3, 4, 4)
    assert np.array_equal(masks, [frequent(one, minsupp, min_length) for one in batch])


def max_and_mean(one, mask):
    return np.concatenate([unit(one[:, mask].max(axis=1)), unit(one[:, mask].mean(axis=1))])


def spoc(one):
    y, x = np.indices((7, 7))
    return (one * np.exp(-((y - 3) ** 2 + (x - 3) ** 2) / (2 * (3.5 / 3) ** 2))).sum(axis=(1, 2))


def crow(one):
    spatial, firing = (
        np.sqrt(one.sum(axis=0) / np.linalg.norm(one.sum(axis=0))),
        (one > 0).mean(axis=(1, 2)),
    )
    return (one * spatial).sum(axis=(1, 2)) * np.log(firing.sum() / firing)


def rmac(one):
    scales = (7, [0]), (4, [0, 3]), (3, [0, 2, 4])
    squares = [one[:, y : y + n, x : x + n] for n, starts in scales for y in starts for x in starts]
    return sum(unit(square.max(axis=(1, 2))) for square in squares)


LITERAL = {
    "global": lambda one: max_and_mean(one, component(one)),
    "local": lambda one: max_and_mean(one, frequent(one, 4, 1)),
    "fused": lambda one: LITERAL["global"](one) + 0.1 * LITERAL["local"](one),
    "pool5": lambda one: max_and_mean(one, np.ones((7, 7), bool)),
    "spoc": spoc,
    "crow": crow,
    "rmac": rmac,
}


@pytest.mark.parametrize("pooling", LITERAL)
def test_a_pooling_follows_its_formula(pooling):
    spec = GLOBAL_LOCAL.network.model_copy(update={"pooling": pooling, "minsupp": 4, "alpha": 0.1})
    ours = pool(torch.tensor(maps(0), dtype=torch.float32), spec, 7).numpy()
    assert unit(ours) == pytest.approx(
        unit(np.array([LITERAL[pooling](m) for m in maps(0)])), abs=1e-4
    )
    assert torch.isfinite(pool(torch.zeros(1, 12, 7, 7), spec, 7)).all()


def test_settings_as_typed():
    typed = {"stream": "local", "min-length": "2", "backbone": "resnet18", "whiten": "64"}
    record = adjusted(find_encoder("global-local"), typed).record
    assert (record.network.pooling, record.network.min_length) == ("local", 2)
    assert (record.network.weights.repo, record.whitening.dimension) == (
        "timm/resnet18.a1_in1k",
        64,
    )
    assert adjusted(find_encoder("marks"), {"whiten": "0"}).record.whitening is None


@pytest.mark.parametrize(
    ("typed", "cause"), [({"support": 1}, "minsupp"), ({"stream": "x"}, "'fused'")]
)
def test_a_bad_setting_lists_the_good(typed, cause):
    with pytest.raises(InvalidInputError, match=cause):
        adjusted(find_encoder("global-local"), typed)

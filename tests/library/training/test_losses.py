import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn.functional import cross_entropy, normalize

from lookalike.training.bank import BankShard
from lookalike.training.nce import nce
from lookalike.training.ranks import Ranks
from lookalike.training.softmax import softmax

CPU = torch.device("cpu")
cases = given(st.integers(0, 2**32), st.integers(6, 9000), st.sampled_from([0.07, 0.5]))


def batch(seed, total):
    torch.manual_seed(seed)
    bank, instances = BankShard(total, 16, seed, Ranks(), CPU), torch.randperm(total)[:6]
    features = normalize(0.3 * torch.randn(6, 16) + bank.rows[instances])
    return bank, instances, features, features.double().requires_grad_()


@cases
def test_nce_is_the_formula_of_the_paper(seed, total, t):
    bank, instances, features, exact = batch(seed, total)
    noise = torch.randint(total, (6, 40))
    loss, gradient, log_z = nce(features, instances, noise, bank, t, None)

    rows = bank.rows.double()[torch.cat([instances[:, None], noise], dim=1)]
    unnormalised = torch.exp((rows * exact[:, None]).sum(dim=2) / t)
    z = total * unnormalised.mean().item()
    h = (unnormalised / z) / (unnormalised / z + 40 / total)
    expected = (-h[:, 0].log() - (1 - h[:, 1:]).log().sum(dim=1)).mean()
    expected.backward()
    assert (loss.item(), log_z) == pytest.approx((expected.item(), math.log(z)), rel=1e-4)
    torch.testing.assert_close(gradient.double(), exact.grad, rtol=1e-3, atol=1e-4)


def test_z_stays_as_the_first_batch_set_it():
    bank, instances, features, _ = batch(0, 100)
    assert nce(features, instances, torch.randint(100, (6, 40)), bank, 0.07, 3.0)[2] == 3.0


@cases
def test_softmax_is_cross_entropy_over_every_row(seed, total, t):
    bank, instances, features, exact = batch(seed, total)
    loss, gradient = softmax(features, instances, bank, t)
    expected = cross_entropy(exact @ bank.rows.double().T / t, instances)
    expected.backward()
    assert loss.item() == pytest.approx(expected.item(), rel=1e-4, abs=1e-5)
    torch.testing.assert_close(gradient.double(), exact.grad, rtol=1e-3, atol=1e-4)


def test_an_update_averages_and_normalises_only_its_rows():
    bank, instances, features, _ = batch(0, 50)
    expected = bank.rows.clone()
    expected[instances] = normalize(0.5 * expected[instances] + 0.5 * features)
    bank.update(instances, features, 0.5)
    torch.testing.assert_close(bank.rows, expected)


@given(st.integers(1, 9000), st.integers(1, 5), st.integers(1, 5))
def test_shards_start_and_reload_as_the_parts_of_one_bank(tmp_path_factory, total, saving, loading):
    def shards(size, seed):
        return [BankShard(total, 4, seed, Ranks(rank, size), CPU) for rank in range(size)]

    folder, [whole] = tmp_path_factory.mktemp("bank"), shards(1, 0)
    for shard in shards(saving, 0):
        assert len(shard.rows) <= math.ceil(total / saving)
        shard.save(folder)
    reloaded = shards(loading, 1)
    for shard in reloaded:
        shard.load(folder)
    assert torch.equal(torch.cat([shard.rows for shard in reloaded]), whole.rows)

"""Noise-contrastive estimation over a sharded bank (Wu et al. 2018)."""

import math
import warnings

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag

from lookalike.training.bank import BankShard

# A shard of up to this many times the rows that a sample wants is quicker to score whole.
_DENSE_UP_TO = 4

warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)")


def nce(
    features: Tensor,
    instances: Tensor,
    noise: Tensor,
    bank: BankShard,
    temperature: float,
    log_z: float | None,
) -> tuple[Tensor, Tensor, float]:
    """Return the batch's mean loss, its gradient by `features`, and log Z.

    Every rank passes the whole batch, and scores it against the rows that it holds, where they lie.
    Gathering them instead would move 537 MB a step at the paper's sizes.

    Args:
        features: (batch, dimension), unit length.
        instances: (batch,), each sample's own row.
        noise: (batch, m), its noise rows.
        log_z: None to estimate it from this batch.
    """
    wanted = torch.cat([instances[:, None], noise], dim=1)
    held = bank.holds(wanted)
    rows = wanted[held] - bank.span.start
    starts = torch.cat([held.new_zeros(1), held.sum(dim=1).cumsum(dim=0)])
    own = torch.zeros(len(rows), device=features.device)
    own[starts[:-1][held[:, 0]]] = 1

    if len(bank.rows) <= _DENSE_UP_TO * wanted.shape[1]:
        products = (features @ bank.rows.T)[held.nonzero()[:, 0], rows]
    else:
        shape = len(features), len(bank.rows)
        pairs = torch.sparse_csr_tensor(starts, rows, own, shape, check_invariants=False)
        products = torch.sparse.sampled_addmm(pairs, features, bank.rows.T, beta=0).values()
    scores = products / temperature
    if log_z is None:
        log_z = math.log(bank.total * bank.ranks.sum(scores.exp().sum()).item() / wanted.numel())
    logits = scores - log_z - math.log(noise.shape[1] / bank.total)

    loss = binary_cross_entropy_with_logits(logits, own, reduction="sum")
    pulls = (logits.sigmoid() - own) / temperature
    gradient = embedding_bag(rows, bank.rows, starts[:-1], mode="sum", per_sample_weights=pulls)
    return bank.ranks.sum(loss) / len(features), bank.ranks.sum(gradient) / len(features), log_z

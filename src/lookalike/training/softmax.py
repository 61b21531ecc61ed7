"""The full non-parametric softmax over a sharded bank, which NCE approximates."""

import torch
from torch import Tensor

from lookalike.training.bank import BankShard

_ROWS_AT_A_TIME = 8192


def softmax(
    features: Tensor, instances: Tensor, bank: BankShard, temperature: float
) -> tuple[Tensor, Tensor]:
    """Return the batch's mean loss, and its gradient by the unit-length `features`."""
    mass, centre, own = (
        features.new_zeros(len(features), 1),
        *features.new_zeros(2, *features.shape),
    )
    for rows in bank.rows.split(_ROWS_AT_A_TIME):
        # No score is above 1, so shifting by that keeps every term finite without a second pass.
        terms = (features @ rows.T).sub_(1).div_(temperature).exp_()
        mass += terms.sum(dim=1, keepdim=True)
        centre += terms @ rows
    held = bank.holds(instances)
    own[held] = bank.rows[instances[held] - bank.span.start]
    mass, centre, own = (bank.ranks.sum(part) for part in (mass, centre, own))
    losses = torch.log(mass[:, 0]) - ((features * own).sum(dim=1) - 1) / temperature
    return losses.mean(), (centre / mass - own) / (temperature * len(features))

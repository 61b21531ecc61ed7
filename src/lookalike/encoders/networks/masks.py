"""The two masks of "Revisiting Local Descriptors via Frequent Pattern Mining" (Entropy, 2022).

Both take maps of shape (n, channels, h, w), and give 1 or 0 for each of the (n, h * w) positions.
"""

import numpy as np
import torch
from torch import Tensor


def global_mask(maps: Tensor, side: int) -> Tensor:
    """The largest 8-connected set of positions whose sum over channels is above the mean."""
    sums = maps.flatten(2).sum(dim=1)
    salient = (sums > sums.mean(dim=1, keepdim=True)).float()
    cells = np.indices((side, side)).reshape(2, -1, 1)
    touching = salient.new_tensor(np.abs(cells - cells.mT).max(axis=0) <= 1)
    # Squaring doubles the length of the paths that a row holds, until it is a whole component.
    reach = touching * salient[:, :, None] * salient[:, None, :]
    for _ in range((side * side).bit_length()):
        reach = (reach @ reach).clamp(max=1)
    largest = reach.sum(dim=2).argmax(dim=1)
    return _or_everything(reach.gather(1, largest[:, None, None].expand(-1, 1, side * side))[:, 0])


def local_mask(maps: Tensor, minsupp: int, min_length: int) -> Tensor:
    """The positions in a set of `min_length` or more on which `minsupp` channels all fire.

    Every subset of a frequent set is frequent, so only sets of exactly `min_length` need counting,
    which takes matrix products and no FP-tree.
    """
    values = maps.flatten(2)
    fired = (values > values.mean(dim=2, keepdim=True)).float()
    apart = 1 - torch.eye(fired.shape[2], device=maps.device)
    if min_length == 1:
        support = fired.sum(dim=1)
    elif min_length == 2:
        support = (fired.mT @ fired * apart).amax(dim=2)
    else:
        pairs = (fired[:, :, :, None] * fired[:, :, None, :] * apart).flatten(2)
        distinct = (apart[:, :, None] * apart[:, None, :]).flatten(1)
        support = (fired.mT @ pairs * distinct).amax(dim=2)
    return _or_everything((support >= minsupp).float())


def _or_everything(mask: Tensor) -> Tensor:
    return mask + (1 - mask.amax(dim=1, keepdim=True))

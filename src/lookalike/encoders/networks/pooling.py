"""From maps of shape (n, channels, side, side) to features: the paper's streams and baselines."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from lookalike.encoders.networks.masks import global_mask, local_mask
from lookalike.encoders.record import Pooled

_TINY = 1e-6


def pool(maps: Tensor, spec: Pooled, side: int) -> Tensor:
    match spec.pooling:
        case "global":
            return _max_and_mean(maps, global_mask(maps, side))
        case "local":
            return _max_and_mean(maps, local_mask(maps, spec.minsupp, spec.min_length))
        case "fused":
            whole = _max_and_mean(maps, global_mask(maps, side))
            local = _max_and_mean(maps, local_mask(maps, spec.minsupp, spec.min_length))
            return fuse(whole, local, spec.alpha)
        case "pool5":
            return _max_and_mean(maps, torch.ones_like(maps[:, 0].flatten(1)))
        case "spoc":
            return _spoc(maps, side)
        case "crow":
            return _crow(maps)
        case "rmac":
            return _rmac(maps, side)
        case "none":
            return maps.flatten(1)


def fuse(whole: Tensor, local: Tensor, alpha: float) -> Tensor:
    return normalize(whole + alpha * local)


def _max_and_mean(maps: Tensor, mask: Tensor) -> Tensor:
    """Each half is normalised by itself, as in SCDA, which makes a sum as good as a mean."""
    values, mask = maps.flatten(2), mask[:, None]
    peaks = torch.where(mask > 0, values, values.amin(dim=2, keepdim=True)).amax(dim=2)
    return torch.cat([normalize(peaks), normalize((values * mask).sum(dim=2))], dim=1)


def _spoc(maps: Tensor, side: int) -> Tensor:
    """Babenko and Lempitsky, 2015: a sum under a Gaussian whose edge is three deviations out."""
    offsets = (torch.arange(side, device=maps.device) - (side - 1) / 2) / (side / 6)
    bell = torch.exp(-(offsets**2) / 2)
    return normalize((maps * bell[:, None] * bell).sum(dim=(2, 3)))


def _crow(maps: Tensor) -> Tensor:
    """Kalantidis et al., 2016: strong positions and rarely firing channels count for more."""
    values = maps.flatten(2).relu()
    positions = normalize(values.sum(dim=1)).sqrt()
    firing = (values > 0).float().mean(dim=2) + _TINY
    channels = torch.log(firing.sum(dim=1, keepdim=True) / firing)
    return normalize((values * positions[:, None]).sum(dim=2) * channels)


def _rmac(maps: Tensor, side: int) -> Tensor:
    """Tolias et al., 2016: the normalised maxima of 1, 4 and 9 overlapping squares, summed."""
    regions = []
    for level in (1, 2, 3):
        size = max(1, 2 * side // (level + 1))
        starts = [step * (side - size) // max(1, level - 1) for step in range(level)]
        regions += [maps[:, :, y : y + size, x : x + size] for y in starts for x in starts]
    return normalize(torch.stack([normalize(region.amax(dim=(2, 3))) for region in regions]).sum(0))

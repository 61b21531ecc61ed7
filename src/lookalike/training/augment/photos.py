"""The augmentation of Wu et al. 2018: crop, grey, colour jitter and flip.

Unlike torchvision's, the jitter has a fixed order and turns the hue in YIQ.
"""

import math

import torch
from torch import Tensor
from torch.nn.functional import affine_grid, grid_sample

from lookalike.training.augment.random_params import RandomParams

_JITTER = 0.4
_TO_YIQ = ((0.299, 0.587, 0.114), (0.596, -0.274, -0.322), (0.211, -0.523, 0.312))


def augment_photos(images: Tensor, side: int, params: RandomParams) -> Tensor:
    """From (n, 3, any, any) to (n, 3, side, side), both from 0 to 1."""
    images = _crop_and_flip(images, side, params)
    images = torch.where(params.chance(0.2), luma(images), images)
    brightness, contrast, saturation = (params.between(1 - _JITTER, 1 + _JITTER) for _ in range(3))
    images = (images * brightness).clamp(0, 1)
    images = luma(images).mean(dim=(2, 3), keepdim=True).lerp(images, contrast).clamp(0, 1)
    images = luma(images).lerp(images, saturation).clamp(0, 1)
    return turn_hue(images, params.between(-_JITTER, _JITTER))


def luma(images: Tensor) -> Tensor:
    return torch.einsum("c,nchw->nhw", images.new_tensor(_TO_YIQ[0]), images)[:, None]


def turn_hue(images: Tensor, turns: Tensor) -> Tensor:
    angle, to_yiq = 2 * math.pi * turns.flatten(), images.new_tensor(_TO_YIQ)
    rotation = torch.eye(3, device=images.device).repeat(len(images), 1, 1)
    rotation[:, 1, 1] = rotation[:, 2, 2] = angle.cos()
    rotation[:, 2, 1], rotation[:, 1, 2] = angle.sin(), -angle.sin()
    return torch.einsum("ndc,nchw->ndhw", to_yiq.inverse() @ rotation @ to_yiq, images).clamp(0, 1)


def _crop_and_flip(images: Tensor, side: int, params: RandomParams) -> Tensor:
    area, ratio = params.between(0.2, 1), params.between(math.log(3 / 4), math.log(4 / 3)).exp()
    size = torch.cat([area * ratio, area / ratio], dim=1).sqrt().clamp(max=1)
    centre = params.between(-1, 1, 2) * (1 - size)
    size[:, :1] *= torch.where(params.chance(0.5), -1, 1)
    theta = torch.cat([torch.diag_embed(size.flatten(1)), centre.flatten(2)], dim=2)
    grid = affine_grid(theta, [len(images), 3, side, side], align_corners=False)
    return grid_sample(images, grid, padding_mode="border", align_corners=False)

"""A trained network beside another."""

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, normalize

from lookalike.encoders.networks.instance import InstanceNetwork


class Companion(nn.Module):
    """Takes another network's canvases, and leaves the edges and the teacher's view to that one."""

    def __init__(self, network: InstanceNetwork, side: int) -> None:
        super().__init__()
        self.network, self.side = network, side

    def forward(self, canvases: Tensor) -> Tensor:
        images = canvases.permute(0, 3, 1, 2).float()
        images = interpolate(images, (self.side, self.side), mode="bilinear", antialias=True)
        return normalize(self.network.own_block(images.permute(0, 2, 3, 1)).float())


class SideBySide(nn.ModuleList):
    def forward(self, canvases: Tensor) -> Tensor:
        return torch.cat([network(canvases) for network in self], dim=1)

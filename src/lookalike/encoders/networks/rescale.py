"""The first layer of every network."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn


class Rescale(nn.Module):
    """From (n, h, w, 3) values of 0..255 to standardised (n, 3, h, w), channels last in memory."""

    def __init__(self, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.mean = nn.Buffer(255 * torch.tensor(mean).view(3, 1, 1), persistent=False)
        self.std = nn.Buffer(255 * torch.tensor(std).view(3, 1, 1), persistent=False)

    def forward(self, canvases: Tensor) -> Tensor:
        return (canvases.permute(0, 3, 1, 2).float() - self.mean) / self.std

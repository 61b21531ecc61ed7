"""A pretrained convolutional network with one of the poolings."""

from pathlib import Path

import torch
from torch import Tensor, nn

from lookalike.encoders.networks.backbone import backbone
from lookalike.encoders.networks.pooling import pool
from lookalike.encoders.record import Pooled
from lookalike.errors import InvalidInputError

# Masks compare every pair of positions.
_LARGEST_MAP = 20


class PooledFeatures(nn.Module):
    def __init__(self, spec: Pooled, side: int, weights: Path | None) -> None:
        super().__init__()
        self.spec = spec
        self.rescale, self.backbone = backbone(spec.backbone, side, weights)
        self.backbone.pre_logits = nn.Identity()  # VGG's unused layers are 400 MB.
        shape = self.eval().maps(torch.zeros(1, side, side, 3)).shape
        if len(shape) != 4 or not shape[2] == shape[3] <= _LARGEST_MAP:
            raise InvalidInputError(
                f"Pooling needs a convolutional map of up to {_LARGEST_MAP} cells a side, and "
                f"{spec.backbone} at {side} pixels gives the shape {tuple(shape[1:])}."
            )
        self.cells = shape[3]

    def maps(self, canvases: Tensor) -> Tensor:
        maps: Tensor = self.backbone.forward_features(self.rescale(canvases))  # type: ignore[operator]
        return maps.float()

    def forward(self, canvases: Tensor) -> Tensor:
        maps = self.maps(canvases)
        with torch.autocast(maps.device.type, enabled=False):
            return pool(maps, self.spec, self.cells)

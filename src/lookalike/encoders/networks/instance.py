"""The network that instance discrimination trains.

Cao et al., "Unsupervised Trademark Retrieval Method Based on Attention Mechanism" (Sensors, 2021)
do not say that they adapt ResNet-50's stem to 32 pixels, so by default it is left as it is.
"""

import functools
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from timm.layers import EcaModule
from torch import Tensor, nn

from lookalike.encoders.networks.backbone import backbone
from lookalike.encoders.record import Architecture
from lookalike.errors import InvalidInputError


class InstanceNetwork(nn.Module):
    def __init__(self, architecture: Architecture, side: int) -> None:
        super().__init__()
        parts: Any = backbone(architecture.backbone, side, None, **_options(architecture))
        self.rescale, self.body = parts
        # timm starts each residual branch at zero. At 32 pixels the strided shortcuts that remain
        # see only the top left corner, and training never gets going.
        for module in self.body.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.reset_parameters()
        if architecture.stem == "cifar":
            if not hasattr(self.body, "maxpool"):
                raise InvalidInputError(
                    f"The cifar stem is for ResNets, not {architecture.backbone}."
                )
            self.body.conv1 = nn.Conv2d(3, self.body.bn1.num_features, 3, padding=1, bias=False)
            self.body.maxpool = nn.Identity()
        width, dimension = self.body.num_features, architecture.dimension
        if architecture.head == "linear":
            self.pool = nn.AdaptiveAvgPool2d(1)
            # The batch norm folds into the linear layer once training ends. Without it, all the
            # embeddings start alike, and then chase the bank's mean around instead of parting.
            self.head = nn.Sequential(
                nn.Linear(width, dimension, bias=False), nn.BatchNorm1d(dimension, affine=False)
            )
        else:
            self.pool = nn.AdaptiveAvgPool2d(2)
            self.head = nn.Sequential(
                nn.Linear(4 * width, 1024),
                nn.BatchNorm1d(1024),
                nn.ReLU(),
                nn.Linear(1024, dimension),
            )
        self._spatial = architecture.head == "spatial"

    def start_from(self, weights: Path) -> None:
        """Take the pretrained weights that fit. New gates, or a new stem, stay random."""
        own = self.body.state_dict()
        given = safetensors.torch.load_file(weights).items()
        fitting = {
            name: value for name, value in given if name in own and own[name].shape == value.shape
        }
        self.body.load_state_dict(fitting, strict=False)

    def forward(self, canvases: Tensor) -> Tensor:
        return nn.functional.normalize(self.features(canvases).float())

    def features(self, canvases: Tensor) -> Tensor:
        images = self.rescale(canvases)
        if self._spatial and not self.training:
            # The last stage and the head absorb what only telling the training images apart needs.
            # The stage before them is much better at marks that were not trained on.
            stages = {"indices": [-2], "stop_early": True, "intermediates_only": True}
            [maps] = self.body.forward_intermediates(images, **stages)
            grid: Tensor = self.pool(maps)
            return grid.flatten(1)
        embeddings: Tensor = self.head(self.pool(self.body.forward_features(images)).flatten(1))
        return embeddings


def _options(architecture: Architecture) -> dict[str, Any]:
    if architecture.attention == "none":
        return {}
    gate: object = architecture.attention
    if gate == "eca" and architecture.kernel:
        gate = functools.partial(_fixed_eca, architecture.kernel)
    return {"block_args": {"attn_layer": gate}}


def _fixed_eca(kernel: int, channels: int, **_: torch.device | torch.dtype | None) -> nn.Module:
    """Given the channels, timm would choose the kernel itself."""
    gate: nn.Module = EcaModule(kernel_size=kernel)
    return gate

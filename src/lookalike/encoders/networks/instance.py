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
from torch.nn.functional import normalize

from lookalike.encoders.networks.backbone import backbone
from lookalike.encoders.networks.edges import Edges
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
        width, dimension = self.body.num_features, architecture.dimension + architecture.distill_dim
        self._early = architecture.head == "early"
        if self._early:  # On small images that stage learns less than it costs.
            width = self.body.feature_info[-2]["num_chs"]
            self.body.prune_intermediate_layers([-2])
        if architecture.head == "linear":
            self.pool = nn.AdaptiveAvgPool2d(1)
            # The batch norm folds into the linear layer once training ends. Without it, all the
            # embeddings start alike, and then chase the bank's mean around instead of parting.
            self.head = nn.Sequential(
                nn.Linear(width, dimension, bias=False), nn.BatchNorm1d(dimension, affine=False)
            )
        else:
            cells = 3 if self._early else 2
            self.pool = nn.AdaptiveAvgPool2d(cells)
            self.head = nn.Sequential(
                nn.Linear(cells**2 * width, 1024),
                nn.BatchNorm1d(1024),
                nn.ReLU(),
                nn.Linear(1024, dimension),
            )
            self.edges = Edges(side, 48) if self._early else Edges(side)
        self.spatial = architecture.head != "linear"
        self._widths = [each for each in (architecture.dimension, architecture.distill_dim) if each]

    def start_from(self, weights: Path) -> None:
        """Take the pretrained weights that fit. New gates, or a new stem, stay random."""
        own = self.body.state_dict()
        given = safetensors.torch.load_file(weights).items()
        fitting = {
            name: value for name, value in given if name in own and own[name].shape == value.shape
        }
        self.body.load_state_dict(fitting, strict=False)

    def forward(self, canvases: Tensor) -> Tensor:
        return torch.cat([normalize(block.float()) for block in self.blocks(canvases)], dim=1)

    def blocks(self, canvases: Tensor) -> list[Tensor]:
        """The embedding and then, if the network is distilled, its imitation of the teacher.

        A spatial head's embedding absorbs what only telling the training images apart needs. Once
        trained, the edges and the last stage but one take its place: they do better on new marks.
        """
        images = self.rescale(canvases)
        if self.training or not self.spatial:
            return self._headed(self.body.forward_features(images))
        if not self._early:
            return [self.edges(canvases), *self._learned(images)]
        # One hand draws a duck facing left, and another facing right. The edges still tell which.
        both = self._learned(torch.cat([images, images.flip(3)]))
        *imitation, grid = (block.unflatten(0, (2, -1)).sum(dim=0) for block in both)
        # The root keeps a few strong channels from drowning the rest.
        return [self.edges(canvases), *imitation, (grid.relu() + 1e-6).sqrt()]

    def own_block(self, canvases: Tensor) -> Tensor:
        """The one that is neither the edges nor an imitation."""
        return self.blocks(canvases)[-1 if self.spatial else 0]

    def _learned(self, images: Tensor) -> list[Tensor]:
        distilled = len(self._widths) > 1
        last, [before] = self.body.forward_intermediates(
            images, indices=[-2], stop_early=not distilled
        )
        imitation = self._headed(last)[1:] if distilled else []
        return [*imitation, self.pool(before).flatten(1)]

    def _headed(self, maps: Tensor) -> list[Tensor]:
        return list(self.head(self.pool(maps).flatten(1)).split(self._widths, dim=1))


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

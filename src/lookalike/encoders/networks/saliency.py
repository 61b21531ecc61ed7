"""Which positions of a canvas a network's features come from."""

import torch
from torch import Tensor

from lookalike.arrays import Floats, Pixels
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.networks.build import build_network
from lookalike.encoders.networks.instance import InstanceNetwork
from lookalike.encoders.networks.masks import global_mask, local_mask
from lookalike.encoders.networks.pooled import PooledFeatures

_LEAST_CELLS = 4


def saliency(encoder: Encoder, canvas: Pixels) -> dict[str, Floats]:
    """Square grids by their captions."""
    network, batch = build_network(encoder), torch.tensor(canvas)[None]
    grids = {}
    if isinstance(network, PooledFeatures):
        maps, spec, cells = network.maps(batch), network.spec, network.cells
        grids = {
            "sum over channels": maps.sum(dim=1)[0],
            "global mask": global_mask(maps, cells).view(cells, cells),
            f"local mask, minsupp {spec.minsupp}": local_mask(
                maps, spec.minsupp, spec.min_length
            ).view(cells, cells),
        }
    elif isinstance(network, InstanceNetwork):
        grids = {"activation map": _activation_map(network, batch)}
    return {name: grid.detach().numpy() for name, grid in grids.items()}


def _activation_map(network: InstanceNetwork, batch: Tensor) -> Tensor:
    """The class activation map of the image's own instance, as Grad-CAM makes it.

    At 32 pixels a ResNet ends in one cell, so this takes the last stage that still has a grid.
    """
    stages: list[Tensor] = []
    for stage in network.body.feature_info:
        module = network.body.get_submodule(stage["module"])
        module.register_forward_hook(lambda _, __, output: stages.append(output))
    features = network.own_block(batch.float().requires_grad_())
    if network.spatial:  # Its grid comes from the last stage but one.
        stages = stages[: len(network.body.feature_info) - 1]
    maps = next((s for s in reversed(stages) if s.shape[-1] >= _LEAST_CELLS), stages[0])
    [gradient] = torch.autograd.grad(features.norm(), maps)
    return (maps * gradient.mean(dim=(2, 3), keepdim=True)).sum(dim=1)[0].relu()

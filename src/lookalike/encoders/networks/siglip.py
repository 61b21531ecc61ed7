"""SigLIP's image tower, at a smaller input than it was trained on."""

from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, SiglipVisionModel
from transformers.utils import logging

from lookalike.encoders.networks.edges import Edges
from lookalike.encoders.networks.rescale import Rescale


class SiglipFeatures(nn.Module):
    """Joins the pooled output and the mean token, which know what a mark depicts, to its edges."""

    def __init__(self, tower: SiglipVisionModel, side: int) -> None:
        super().__init__()
        self.rescale = Rescale((0.5, 0.5, 0.5), (0.5, 0.5, 0.5))
        self.patches = tower.embeddings.patch_embedding
        self.layers = tower.encoder.layers
        self.norm = tower.post_layernorm
        self.head = tower.head
        self.edges = Edges(side)
        trained = tower.embeddings.position_embedding.weight.detach()
        self.positions = nn.Buffer(_regrid(trained, side // self.patches.stride[0]))

    @classmethod
    def load(cls, folder: Path, side: int) -> SiglipFeatures:
        return cls(load_quietly(SiglipVisionModel, folder), side)

    def forward(self, canvases: Tensor) -> Tensor:
        tokens = self.patches(self.rescale(canvases)).flatten(2).transpose(1, 2) + self.positions
        for layer in self.layers:
            tokens = layer(tokens, None)
        tokens = self.norm(tokens)
        return torch.cat([self.head(tokens), tokens.mean(dim=1), self.edges(canvases)], dim=1)


def load_quietly[Tower: PreTrainedModel](tower: type[Tower], folder: Path) -> Tower:
    logging.set_verbosity_error()  # It would list every weight of the other tower.
    logging.disable_progress_bar()
    return tower.from_pretrained(folder, use_safetensors=True)


def _regrid(positions: Tensor, cells: int) -> Tensor:
    """Interpolate a square grid of position embeddings, (g * g, d), to (cells * cells, d)."""
    trained = int(len(positions) ** 0.5)
    grid = positions.T.reshape(1, -1, trained, trained)
    grid = nn.functional.interpolate(grid, (cells, cells), mode="bicubic", align_corners=True)
    return grid.flatten(2)[0].T.contiguous()

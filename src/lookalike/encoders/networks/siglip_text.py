"""SigLIP's text tower."""

from pathlib import Path

from torch import Tensor, nn
from transformers import SiglipTextModel

from lookalike.encoders.networks.siglip import load_quietly


class SiglipText(nn.Module):
    """From token ids of shape (n, 64) to features beside the image tower's pooled output."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.tower = load_quietly(SiglipTextModel, folder)

    def forward(self, tokens: Tensor) -> Tensor:
        # The tower's own forward adds an empty mask, which OpenVINO fails to convert.
        states = self.tower.embeddings(tokens)
        for layer in self.tower.encoder.layers:
            states = layer(states, None)
        pooled: Tensor = self.tower.head(self.tower.final_layer_norm(states[:, -1]))
        return pooled

"""From an encoder's record to its network."""

import safetensors.torch
from torch import nn

from lookalike.encoders.encoder import WEIGHTS_FILE, Encoder
from lookalike.encoders.hub import fetch, fetch_tokenizer
from lookalike.encoders.record import Joined, Network, Pooled, Siglip, Timm, Trained


def build_network(encoder: Encoder) -> nn.Module:
    """Load the weights and return the network in evaluation mode, in fp32 on the CPU."""
    return _built(encoder.record.network, encoder).eval().requires_grad_(False)


def _built(spec: Network, encoder: Encoder) -> nn.Module:
    # Each family's library takes seconds to import, so only the one in use is.
    side = encoder.record.preparation.side
    match spec:
        case Siglip():
            from lookalike.encoders.networks.siglip import SiglipFeatures

            fetch_tokenizer(spec.weights)  # So that a later search by words needs no connection.
            return SiglipFeatures.load(fetch(spec.weights), side)
        case Timm():
            from lookalike.encoders.networks.backbone import backbone

            return backbone(spec.backbone, side, fetch(spec.weights) / WEIGHTS_FILE)
        case Pooled():
            from lookalike.encoders.networks.pooled import PooledFeatures

            return PooledFeatures(spec, side, fetch(spec.weights) / WEIGHTS_FILE)
        case Trained():
            from lookalike.encoders.networks.instance import InstanceNetwork
            from lookalike.encoders.networks.joined import Companion

            network = InstanceNetwork(spec.architecture, spec.trained_at or side)
            network.load_state_dict(safetensors.torch.load(encoder.read_weights()))
            return Companion(network, spec.trained_at) if spec.trained_at else network
        case Joined():
            from lookalike.encoders.networks.joined import SideBySide

            return SideBySide([_built(spec.siglip, encoder), _built(spec.trained, encoder)])

"""From an encoder's record to its network."""

import safetensors.torch
from torch import nn

from lookalike.encoders.encoder import WEIGHTS_FILE, Encoder
from lookalike.encoders.hub import fetch, fetch_tokenizer
from lookalike.encoders.record import Pooled, Siglip, Timm, Trained


def build_network(encoder: Encoder) -> nn.Module:
    """Load the weights and return the network in evaluation mode, in fp32 on the CPU."""
    # Each family's library takes seconds to import, so only the one in use is.
    side = encoder.record.preparation.side
    network: nn.Module
    match encoder.record.network:
        case Siglip() as spec:
            from lookalike.encoders.networks.siglip import SiglipFeatures

            fetch_tokenizer(spec.weights)  # So that a later search by words needs no connection.
            network = SiglipFeatures.load(fetch(spec.weights), side)
        case Timm() as spec:
            from lookalike.encoders.networks.backbone import backbone

            network = backbone(spec.backbone, side, fetch(spec.weights) / WEIGHTS_FILE)
        case Pooled() as spec:
            from lookalike.encoders.networks.pooled import PooledFeatures

            network = PooledFeatures(spec, side, fetch(spec.weights) / WEIGHTS_FILE)
        case Trained() as spec:
            from lookalike.encoders.networks.instance import InstanceNetwork

            network = InstanceNetwork(spec.architecture, side)
            network.load_state_dict(safetensors.torch.load(encoder.read_weights()))
    return network.eval().requires_grad_(False)

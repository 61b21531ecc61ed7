"""From an encoder's record to its network."""

from torch import nn

from lookalike.encoders.encoder import Encoder
from lookalike.encoders.hub import WEIGHTS_FILE, fetch
from lookalike.encoders.record import Siglip, Timm


def build_network(encoder: Encoder) -> nn.Module:
    """Load the weights and return the network in evaluation mode, in fp32 on the CPU."""
    # Each family's library takes seconds to import, so only the one in use is.
    side = encoder.record.preparation.side
    network: nn.Module
    match encoder.record.network:
        case Siglip() as spec:
            from lookalike.encoders.networks.siglip import SiglipFeatures

            network = SiglipFeatures.load(fetch(spec.weights), side, spec.middle_layer)
        case Timm() as spec:
            from lookalike.encoders.networks.backbone import backbone

            network = backbone(spec.model, side, fetch(spec.weights) / WEIGHTS_FILE)
    return network.eval().requires_grad_(False)

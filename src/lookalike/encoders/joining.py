"""Joining a trained network to the default one, so that retraining adds to what that knows."""

from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import SIGLIP_BLOCK, EncoderRecord, Joined, Whitening

# The features that a joined encoder shares with the default.
SHARED = 3 * SIGLIP_BLOCK
_DIMENSION, _TRAINED_WEIGHT = 384, 0.45


def join(live: Encoder, new: Encoder) -> Encoder | None:
    """None, unless `live` has SigLIP and `new` was trained on its canvases, at whatever size.

    A network that `live` was joined to before is replaced.
    """
    siglip, trained, prepared = live.record.siglip, new.record.trained, live.record.preparation
    side = new.record.preparation.side
    if not (
        siglip and trained and prepared.model_copy(update={"side": side}) == new.record.preparation
    ):
        return None
    own = live.record.whitening or Whitening(dimension=_DIMENSION, power=0.5, blocks=(1, 1, 1))
    changes = {
        "dimension": max(own.dimension, _DIMENSION),
        "blocks": (*(*own.blocks, 1, 1)[:3], _TRAINED_WEIGHT),
        "cuts": (SIGLIP_BLOCK, 2 * SIGLIP_BLOCK, SHARED),
    }
    record = EncoderRecord(
        name=f"marks+{new.record.name}",
        network=Joined(siglip=siglip, trained=trained.model_copy(update={"trained_at": side})),
        preparation=prepared,
        whitening=own.model_copy(update=changes),
        scoring=live.record.scoring,
    )
    return Encoder(record, new.weights)


def trained_part(joined: Encoder) -> Encoder:
    """The encoder of the features that follow the shared ones."""
    changes = {"network": joined.record.trained, "whitening": None}
    return Encoder(joined.record.model_copy(update=changes), joined.weights)

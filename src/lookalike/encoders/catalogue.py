"""The encoders that have a name."""

from pathlib import Path

from lookalike.encoders.encoder import RECORD_FILE, Encoder
from lookalike.encoders.record import (
    EncoderRecord,
    HubWeights,
    Preparation,
    Scoring,
    Siglip,
    Timm,
    Whitening,
)
from lookalike.errors import InvalidInputError

# Apache-2.0. Zhai et al., "Sigmoid Loss for Language Image Pre-Training", 2023.
SIGLIP = HubWeights(
    repo="google/siglip-base-patch16-224", revision="7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
)

MARKS = EncoderRecord(
    name="marks",
    network=Siglip(weights=SIGLIP, middle_layer=9),
    preparation=Preparation(side=144, views=True, fit="pad", fill=0.94, saturation=0.25),
    whitening=Whitening(dimension=256, power=0.5, blocks=(1.0, 0.5, 0.5)),
    scoring=Scoring(part_weight=0.93, neighbours=3),
)

NAMED = {record.name: record for record in (MARKS,)}
DEFAULT = MARKS.name


def find_encoder(name: str) -> Encoder:
    """Resolve a name from the table, `timm:MODEL`, or the path of an encoder folder."""
    if name in NAMED:
        return Encoder(NAMED[name])
    if name.startswith("timm:"):
        return Encoder(_from_timm(name))
    if Path(name, RECORD_FILE).is_file():
        return Encoder.load(Path(name))
    raise InvalidInputError(
        f"There is no encoder {name!r}. Give {', '.join(NAMED)}, timm:MODEL, "
        f"or a folder that holds {RECORD_FILE}."
    )


def _from_timm(name: str) -> EncoderRecord:
    from lookalike.encoders.hub import pin
    from lookalike.encoders.networks.backbone import pretrained_config

    config = pretrained_config(name.removeprefix("timm:"))
    return EncoderRecord(
        name=name,
        network=Timm(weights=pin(config.hf_hub_id), model=config.model),
        preparation=Preparation(side=config.side, fit="crop", fill=config.crop),
    )

"""The encoders that have a name."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

from lookalike.encoders.changes import changed
from lookalike.encoders.encoder import RECORD_FILE, Encoder
from lookalike.encoders.record import (
    EncoderRecord,
    HubWeights,
    Pooled,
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
# BSD-3-Clause. torchvision's ImageNet weights.
VGG16 = HubWeights(repo="timm/vgg16.tv_in1k", revision="b8d8aa2dd860af9233c8c67385a8097fd6c35d3f")
# Apache-2.0. Oquab et al., "DINOv2", 2023.
DINOV2 = HubWeights(
    repo="timm/vit_small_patch14_dinov2.lvd142m",
    revision="4610ca143709d58a633b6397a74412c2c3842454",
)

MARKS = EncoderRecord(
    name="marks",
    network=Siglip(weights=SIGLIP),
    preparation=Preparation(
        side=176,
        views=True,
        fit="pad",
        fill=0.94,
        saturation=0.25,
        squeeze_from=1.5,
        frame_span=0.6,
    ),
    whitening=Whitening(dimension=384, power=0.5, blocks=(1, 0.7, 0.55), floor=0.003, styles=True),
    scoring=Scoring(part_weight=0.9, neighbours=3, rarity=0.2, turned_weight=0.85, regions=True),
)
GLOBAL_LOCAL = EncoderRecord(
    name="global-local",
    network=Pooled(weights=VGG16, backbone="vgg16.tv_in1k"),
    preparation=Preparation(side=224),
)
PHOTOS = EncoderRecord(
    name="photos",
    network=Timm(weights=DINOV2, backbone="vit_small_patch14_dinov2.lvd142m"),
    preparation=Preparation(side=224, fit="crop", fill=0.875),
)

NAMED = {record.name: record for record in (MARKS, GLOBAL_LOCAL, PHOTOS)}
DEFAULT = MARKS.name


def find_encoder(name: str) -> Encoder:
    """Resolve a name from the table, `timm:MODEL`, or the path of an encoder folder."""
    if name in NAMED:
        return Encoder(NAMED[name])
    if name.startswith("timm:"):
        from lookalike.encoders.networks.backbone import find_pretrained

        model = find_pretrained(name.removeprefix("timm:"))
        network = Timm(weights=model.weights, backbone=model.name)
        preparation = Preparation(side=model.side, fit="crop", fill=model.crop)
        return Encoder(EncoderRecord(name=name, network=network, preparation=preparation))
    if Path(name, RECORD_FILE).is_file():
        return Encoder.load(Path(name))
    raise InvalidInputError(
        f"There is no encoder {name!r}. Give {', '.join(NAMED)}, timm:MODEL, "
        f"or a folder that holds {RECORD_FILE}."
    )


def adjusted(encoder: Encoder, changes: Mapping[str, object]) -> Encoder:
    """Apply settings such as `{"minsupp": 5}`. `whiten` is a dimension, or 0 for no whitening."""
    wanted, record = dict(changes), encoder.record
    if "stream" in wanted:  # The paper's word for its own three poolings.
        wanted["pooling"] = wanted.pop("stream")
    if (dimension := wanted.pop("whiten", None)) is not None:
        whitening = None if str(dimension) == "0" else Whitening(dimension=1, power=0.5)
        record = record.model_copy(
            update={"whitening": whitening and (record.whitening or whitening)}
        )
        wanted |= {"whitening.dimension": dimension} if whitening else {}
    record = changed(record, wanted)
    old, new = encoder.record.network, record.network
    if record.trained != encoder.record.trained:
        raise InvalidInputError("A trained network's architecture is fixed. Set it for training.")
    if isinstance(new, Timm | Pooled) and new.backbone != getattr(old, "backbone", None):
        from lookalike.encoders.networks.backbone import find_pretrained

        model = find_pretrained(new.backbone)
        new = new.model_copy(update={"weights": model.weights, "backbone": model.name})
    return dataclasses.replace(encoder, record=record.model_copy(update={"network": new}))

"""An encoder's record: how it prepares, encodes, projects and expands.

Records are stored with every collection and encoder folder, and their fingerprints name stored
files. A new field therefore needs a default that keeps the old behaviour, and no default changes.
"""

import hashlib
from typing import Annotated, ClassVar, Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

# How a network is stored for a CPU.
# float: as trained. It runs in bf16 where the CPU has that, and else in fp32.
# int8-weights: activations are quantised too as they arise, 128 at a time, where the CPU has VNNI.
Form: TypeAlias = Literal["float", "int8-weights"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def fingerprint(*records: Record) -> str:
    spelled = (type(r).__name__ + r.model_dump_json(exclude_defaults=True) for r in records)
    return hashlib.sha256("".join(spelled).encode()).hexdigest()[:16]


class HubWeights(Record):
    """A pinned revision of a repository on the Hugging Face Hub."""

    repo: str
    revision: str


class Siglip(Record):
    """SigLIP's image tower. Its features are three blocks: see `networks.siglip`."""

    lowest_form: ClassVar[Form] = "int8-weights"

    kind: Literal["siglip"] = "siglip"
    weights: HubWeights
    middle_layer: int = Field(ge=1)


class Timm(Record):
    """The pooled features of a timm model."""

    lowest_form: ClassVar[Form] = "float"

    kind: Literal["timm"] = "timm"
    weights: HubWeights
    model: str


Network = Annotated[Siglip | Timm, Field(discriminator="kind")]


class Preparation(Record):
    """How an image becomes square canvases.

    Attributes:
        side: of a canvas, in pixels.
        views: trim the mark and add its parts, instead of taking the image as it is.
        fit: pad to a square, stretch to one, or crop the centre.
        fill: the share of the canvas that a padded view spans, or of the image that a crop keeps.
        saturation: how much colour is kept. With little, a recoloured mark looks the same. With
            none, red on an equally bright green would vanish.
    """

    side: int = Field(ge=16, le=1024)
    views: bool = False
    fit: Literal["pad", "stretch", "crop"] = "stretch"
    fill: float = Field(default=1.0, gt=0, le=1)
    saturation: float = Field(default=1.0, ge=0, le=1)


class Whitening(Record):
    """PCA to `dimension`, each axis divided by its variance to `power`.

    The features are first cut into as many equal blocks as `blocks` has weights, and each block is
    centred, normalised and weighted.
    """

    dimension: int = Field(ge=1)
    power: float = Field(ge=0)
    blocks: tuple[float, ...] = (1.0,)


class Scoring(Record):
    """How views add up to a score.

    Attributes:
        part_weight: what a part counts for, beside a whole mark.
        neighbours: how many of a query's best hits expand it.
        power: a neighbour's weight is its score to this power.
    """

    part_weight: float = Field(default=1.0, gt=0, le=1)
    neighbours: int = Field(default=0, ge=0)
    power: float = Field(default=3.0, gt=0)


class EncoderRecord(Record):
    name: str
    network: Network
    preparation: Preparation
    whitening: Whitening | None = None
    scoring: Scoring = Scoring()

    @property
    def features_key(self) -> str:
        """Equal for two encoders that give the same raw features."""
        return fingerprint(self.network, self.preparation)

"""An encoder's record: how it prepares, encodes, projects and expands.

Records are stored with every collection and encoder folder, and their fingerprints name stored
files. A new field therefore needs a default that keeps the old behaviour, and no default changes.
"""

import hashlib
from typing import Annotated, ClassVar, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

# How a network is stored for a CPU.
# float: as trained. It runs in bf16 where the CPU has that, and else in fp32.
# int8-weights: activations are quantised too as they arise, 128 at a time, where the CPU has VNNI.
# int8: activations are quantised in calibrated ranges. Only for a CPU with VNNI.
Form: TypeAlias = Literal["float", "int8-weights", "int8"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


def fingerprint(*records: Record) -> str:
    spelled = (type(r).__name__ + r.model_dump_json(exclude_defaults=True) for r in records)
    return hashlib.sha256("".join(spelled).encode()).hexdigest()[:16]


def _odd(number: int) -> int:
    if number % 2 == 0:
        raise ValueError("it must be odd")
    return number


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
    backbone: str


class Pooled(Record):
    """A convolutional network's last map, pooled as in the global-local paper.

    Attributes:
        pooling: a stream of the method, a baseline, or `none` for the map itself.
        minsupp: how many channels must fire on a set of positions for it to be frequent.
        min_length: the fewest positions in such a set.
        alpha: the weight of the local stream in the fused one.
    """

    lowest_form: ClassVar[Form] = "int8"

    kind: Literal["pooled"] = "pooled"
    weights: HubWeights
    backbone: str
    pooling: Literal["fused", "global", "local", "pool5", "spoc", "crow", "rmac", "none"] = "fused"
    minsupp: int = Field(default=10, ge=0)
    min_length: int = Field(default=1, ge=1, le=3)
    alpha: float = Field(default=1.0, ge=0)


class Architecture(Record):
    """A network for instance discrimination.

    Attributes:
        backbone: a timm model. Attention and the stem can be set for the ResNet family only.
        attention: the gate in every residual block. `none` adds none to what the backbone has.
        kernel: ECA's k. By default it follows the number of channels.
        stem: `imagenet` is the backbone's own. `cifar` is one 3 x 3 convolution, with no pooling.
        head: `linear` follows average pooling. `spatial` is two layers over a 2 x 2 grid, and
            serves training only: the encoder then gives that grid of the last stage but one.
    """

    backbone: str
    attention: Literal["none", "se", "cbam", "eca"] = "none"
    kernel: Annotated[int, Field(ge=1), AfterValidator(_odd)] | None = None
    stem: Literal["imagenet", "cifar"] = "imagenet"
    head: Literal["linear", "spatial"] = "linear"
    dimension: int = Field(default=128, ge=2, le=4096)


class Trained(Record):
    """Weights from `lookalike train`, which lie beside the record and have this SHA-256."""

    lowest_form: ClassVar[Form] = "float"

    kind: Literal["trained"] = "trained"
    architecture: Architecture
    sha256: str


Network = Annotated[Siglip | Timm | Pooled | Trained, Field(discriminator="kind")]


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

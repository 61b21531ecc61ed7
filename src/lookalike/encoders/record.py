"""An encoder's record: how it prepares, encodes, projects and expands.

Records are stored with every collection and encoder folder, and their fingerprints name stored
files. A new field therefore needs a default that keeps the old behaviour, and no default changes.
"""

import hashlib
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

# How a network is stored for a CPU.
# float: as trained. It runs in bf16 where the CPU has that, and else in fp32.
# int8-tokens: a transformer in int8, with activations quantised as they arise, a token at a time.
# int8: a convolutional backbone, with activations in calibrated ranges. Only for a CPU with VNNI.
type Form = Literal["float", "int8-tokens", "int8"]

# The width of each block of `networks.siglip`, and the grid of `networks.edges` that has it too.
SIGLIP_BLOCK = 768
EDGE_CELLS, EDGE_DIRECTIONS = 8, 12


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, serialize_by_alias=True
    )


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

    lowest_form: ClassVar[Form] = "int8-tokens"

    kind: Literal["siglip"] = "siglip"
    weights: HubWeights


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
        head: `linear` follows average pooling. `spatial` is two layers over a 2 x 2 grid, whose
            embedding serves training only: see `networks.instance` for what the encoder then gives.
            `early` is like that, over a 3 x 3 grid and in place of the backbone's last stage. Once
            trained, it adds up the features of an image and of its mirror image.
        distill_dim: how many more values the head gives, which imitate the default encoder's
            vectors. Stored records and `--set` call it `taught`.
    """

    backbone: str
    attention: Literal["none", "se", "cbam", "eca"] = "none"
    kernel: Annotated[int, Field(ge=1), AfterValidator(_odd)] | None = None
    stem: Literal["imagenet", "cifar"] = "imagenet"
    head: Literal["linear", "spatial", "early"] = "linear"
    dimension: int = Field(default=128, ge=2, le=4096)
    distill_dim: int = Field(alias="taught", default=0, ge=0, le=4096)

    @property
    def cuts(self) -> tuple[int, ...]:
        """Where the blocks of the trained network's features meet."""
        if self.head == "linear":
            return (self.dimension,) if self.distill_dim else ()
        edges = EDGE_CELLS**2 * EDGE_DIRECTIONS
        return (edges, edges + self.distill_dim) if self.distill_dim else (edges,)


class Trained(Record):
    """Weights from `lookalike train`, which lie beside the record and have this SHA-256.

    With `trained_at` it takes the canvases of another network, and reduces them to that side.
    """

    kind: Literal["trained"] = "trained"
    architecture: Architecture
    sha256: str
    trained_at: int | None = None

    @property
    def lowest_form(self) -> Form:
        """int8 only where it is known to cost no mAP. A joined network's part must match it."""
        return "int8" if self.architecture.head == "early" and not self.trained_at else "float"


class Joined(Record):
    """SigLIP's blocks, and then one of a trained network."""

    lowest_form: ClassVar[Form] = "int8-tokens"

    kind: Literal["joined"] = "joined"
    siglip: Siglip
    trained: Trained


Network = Annotated[Siglip | Timm | Pooled | Trained | Joined, Field(discriminator="kind")]


class Preparation(Record):
    """How an image becomes square canvases.

    Attributes:
        side: of a canvas, in pixels.
        views: trim the mark and add its parts, instead of taking the image as it is.
        fit: pad to a square, stretch to one, or crop the centre.
        fill: the share of the canvas that a padded view spans, or of the image that a crop keeps.
        saturation: how much colour is kept. With little, a recoloured mark looks the same. With
            none, red on an equally bright green would vanish.
        squeeze_from: a padded view whose sides have a larger ratio is squeezed to the geometric
            mean of the two ratios, which gives its letters more pixels.
        frame_span: a frame's contents are a view of their own if they span less of it than this.
    """

    side: int = Field(ge=16, le=1024)
    views: bool = False
    fit: Literal["pad", "stretch", "crop"] = "stretch"
    fill: float = Field(default=1.0, gt=0, le=1)
    saturation: float = Field(default=1.0, ge=0, le=1)
    squeeze_from: float | None = Field(default=None, ge=1)
    frame_span: float = Field(default=0.82, ge=0, le=1)


class Whitening(Record):
    """PCA to `dimension`, each axis divided by its variance to `power`.

    The features are first cut into as many blocks as `blocks` has weights, and each block is
    centred, normalised and weighted. Their widths are equal, unless `cuts` lists where they meet.

    Below twice `dimension` views no axes are chosen, and all are kept.

    Attributes:
        floor: is added to each variance, as a share of their sum. Weaker axes are not amplified.
        styles: first suppress what `Styles` knows to be style. Only for SigLIP's blocks.
        partners: has no effect. Stored records have it.
    """

    dimension: int = Field(ge=1)
    power: float = Field(ge=0)
    blocks: tuple[float, ...] = (1.0,)
    cuts: tuple[int, ...] = ()
    partners: int = Field(default=0, ge=0, le=100)
    floor: float = Field(default=0, ge=0)
    styles: bool = False

    @model_validator(mode="after")
    def _cuts_fit_blocks(self) -> Self:
        if self.cuts and (
            len(self.cuts) != len(self.blocks) - 1 or list(self.cuts) != sorted(self.cuts)
        ):
            raise ValueError("cuts must rise, and be one fewer than the blocks")
        return self


class Scoring(Record):
    """How views add up to a score.

    Attributes:
        part_weight: what a part counts for, beside a whole mark.
        neighbours: how many of a query's best hits expand it.
        power: a neighbour's weight is its score to this power.
        rarity: a part that n marks of the fit share is weighted by n to minus this power.
        turned_weight: what a query counts for once it is mirrored or turned. With 0 it is not.
        regions: look for a mark within a query that shows more, such as a photograph.
        reading: read the words in images. Only an encoder with SigLIP, as the default has, does.
    """

    part_weight: float = Field(default=1.0, gt=0, le=1)
    neighbours: int = Field(default=0, ge=0)
    power: float = Field(default=3.0, gt=0)
    rarity: float = Field(default=0, ge=0)
    turned_weight: float = Field(default=0, ge=0, lt=1)
    regions: bool = False
    reading: bool = True


class EncoderRecord(Record):
    name: str
    network: Network
    preparation: Preparation
    whitening: Whitening | None = None
    scoring: Scoring = Scoring()

    @model_validator(mode="after")
    def _styles_fit_network(self) -> Self:
        whitening = self.whitening
        if whitening and whitening.styles and not (self.siglip and len(whitening.blocks) >= 3):
            raise ValueError("styles are known for SigLIP's three blocks only")
        return self

    @property
    def siglip(self) -> Siglip | None:
        network = self.network.siglip if isinstance(self.network, Joined) else self.network
        return network if isinstance(network, Siglip) else None

    @property
    def reads(self) -> bool:
        return self.scoring.reading and self.siglip is not None

    @property
    def trained(self) -> Trained | None:
        network = self.network.trained if isinstance(self.network, Joined) else self.network
        return network if isinstance(network, Trained) else None

    @property
    def pretrained(self) -> HubWeights | None:
        network = self.network.siglip if isinstance(self.network, Joined) else self.network
        return None if isinstance(network, Trained) else network.weights

    @property
    def features_key(self) -> str:
        """Equal for two encoders that give the same raw features."""
        return fingerprint(self.network, self.preparation)

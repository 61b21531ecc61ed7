"""What a training run does, and the presets."""

from collections.abc import Mapping
from typing import Literal, Self

from pydantic import Field, model_validator

from lookalike.encoders import catalogue
from lookalike.encoders.changes import changed
from lookalike.encoders.record import (
    Architecture,
    EncoderRecord,
    Preparation,
    Record,
    Scoring,
    Trained,
    Whitening,
)
from lookalike.errors import InvalidInputError

_DEFAULT = catalogue.MARKS


class Recipe(Record):
    """The defaults are the paper's, or those of Wu et al. 2018 where it is silent.

    Attributes:
        pretrained: start the backbone from timm's ImageNet weights.
        augmentation: for photos or for marks. `gentle` restyles only some marks, and warps all.
        loss: noise-contrastive estimation over `negatives` rows, or the softmax over all.
        fixed_z_from: from this many instances on, the first batch fixes NCE's Z, as published. A
            smaller bank is rewritten within a few steps, so every batch estimates Z anew.
        bank_momentum: the share of a bank row that an update keeps.
        imitation: for a distilled network, the weight beside the instance loss of one minus the
            cosine to the teacher's vector.
        most_images: train on a sample of this size, if there are more.
        batch: over all workers together.
        optimiser: SGD with momentum 0.9 at a constant rate, or AdamW with warm-up and cosine decay.
        freeze_batch_norm: keep the running statistics, so that no sample depends on its batch.
    """

    name: str
    architecture: Architecture
    preparation: Preparation
    whitening: Whitening | None = None
    scoring: Scoring = Scoring()

    pretrained: bool = False
    augmentation: Literal["photos", "marks", "gentle"] = "photos"
    loss: Literal["nce", "softmax"] = "nce"
    temperature: float = Field(default=0.07, ge=0.025)
    negatives: int = Field(default=4096, ge=1)
    fixed_z_from: int = Field(default=50_000, ge=0)
    bank_momentum: float = Field(default=0.5, ge=0, lt=1)
    imitation: float = Field(default=0, ge=0)
    most_images: int | None = Field(default=None, ge=2)
    batch: int = Field(default=256, ge=2)
    epochs: int = Field(default=120, ge=0)
    optimiser: Literal["sgd", "adamw"] = "sgd"
    learning_rate: float = Field(default=0.03, gt=0)
    weight_decay: float = Field(default=1e-4, ge=0)
    freeze_batch_norm: bool = False
    seed: int = Field(default=0, ge=0)

    @model_validator(mode="after")
    def _sees_what_the_teacher_does(self) -> Self:
        if self.architecture.distill_dim and not self.preparation.views:
            raise ValueError("a distilled network needs views, as its teacher has them")
        return self

    @property
    def stored(self) -> Preparation:
        """How training images are kept: larger, if a fifth of one may be cropped out."""
        if self.augmentation != "photos":
            return self.preparation
        return self.preparation.model_copy(update={"side": 2 * self.preparation.side})

    @property
    def teacher(self) -> EncoderRecord:
        """The default encoder, cutting the views that this recipe does."""
        preparation = self.preparation.model_copy(update={"side": _DEFAULT.preparation.side})
        return _DEFAULT.model_copy(update={"preparation": preparation})

    def beside(self, live: EncoderRecord) -> Self:
        """Cut and squeeze views as a collection's SigLIP does, so that the two can be joined."""
        if not (live.siglip and self.preparation.views):
            return self
        shared = live.preparation.model_dump(include={"squeeze_from", "frame_span"})
        return self.model_copy(update={"preparation": self.preparation.model_copy(update=shared)})

    @property
    def whitening_by_block(self) -> Whitening | None:
        """Cut where the network's blocks meet. They count alike, unless each has a weight."""
        if not (whitening := self.whitening):
            return None
        cuts = self.architecture.cuts
        fitting = len(whitening.blocks) == len(cuts) + 1
        blocks = whitening.blocks if fitting else (1.0,) * (len(cuts) + 1)
        return whitening.model_copy(update={"cuts": cuts, "blocks": blocks})

    def encoder_record(self, sha256: str) -> EncoderRecord:
        return EncoderRecord(
            name=f"{self.name}-{sha256[:8]}",
            network=Trained(architecture=self.architecture, sha256=sha256),
            preparation=self.preparation,
            whitening=self.whitening_by_block,
            scoring=self.scoring,
        )


PAPER = Recipe(
    name="paper",
    architecture=Architecture(backbone="resnet50", attention="eca"),
    preparation=Preparation(side=32),
)
MARKS = Recipe(
    name="marks",
    architecture=Architecture(backbone="resnet18.a1_in1k", head="spatial"),
    preparation=_DEFAULT.preparation.model_copy(update={"side": 64}),
    whitening=Whitening(dimension=256, power=0.45, blocks=(1, 1)),
    scoring=_DEFAULT.scoring.model_copy(update={"part_weight": 0.95}),
    pretrained=True,
    augmentation="marks",
    loss="softmax",
    temperature=0.1,
    batch=128,
    epochs=25,
    optimiser="adamw",
    learning_rate=1.5e-3,
    weight_decay=0.05,
)
DISTILLED = MARKS.model_copy(
    update={
        "name": "distilled",
        "architecture": MARKS.architecture.model_copy(update={"head": "early", "distill_dim": 256}),
        "preparation": _DEFAULT.preparation.model_copy(update={"side": 96}),
        "whitening": Whitening(dimension=384, power=0.4, blocks=(0.85, 0.7, 1)),
        "augmentation": "gentle",
        "imitation": 20.0,
        "most_images": 30_000,
        "epochs": 15,
        "learning_rate": 6e-3,
    }
)
TINY = Recipe(
    name="tiny",
    architecture=Architecture(backbone="test_resnet", attention="eca", dimension=32),
    preparation=Preparation(side=32),
    temperature=0.25,
    negatives=64,
    batch=32,
    epochs=2,
)

PRESETS = {recipe.name: recipe for recipe in (PAPER, MARKS, DISTILLED, TINY)}


def find_recipe(preset: str, changes: Mapping[str, object] | None = None) -> Recipe:
    if preset not in PRESETS:
        raise InvalidInputError(f"There is no preset {preset!r}. Give {', '.join(PRESETS)}.")
    recipe = changed(PRESETS[preset], changes or {})
    if recipe.architecture.distill_dim and not recipe.imitation:
        raise InvalidInputError(
            "A distilled network needs imitation above 0. Set that, or taught=0."
        )
    return recipe

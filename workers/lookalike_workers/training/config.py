"""What the driver hands to the ranks.

The driver and Ray Train's controller load this too. It imports no torch, which spares each seconds.
"""

from dataclasses import dataclass
from pathlib import Path

from lookalike.arrays import Integers
from lookalike.encoders.record import HubWeights
from lookalike.training.recipe import Recipe
from lookalike.training.validation import Validation
from lookalike_workers.training.folder import RunFolder
from lookalike_workers.training.placement import Placement


@dataclass(frozen=True, eq=False)
class TrainConfig:
    """Instance i is row `rows[i]` of the file `canvases`, and row i of `teacher_targets`."""

    recipe: Recipe
    folder: RunFolder
    canvases: Path
    rows: Integers
    teacher_targets: Path | None
    start: HubWeights | None
    validation: Validation | None
    placement: Placement


def carry_out(config: dict[str, TrainConfig]) -> None:
    from lookalike_workers.training.worker import work

    work(config["config"])

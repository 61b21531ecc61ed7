"""The folder that a training run writes. It ends up as an encoder folder."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock, Timeout
from pydantic import BaseModel

from lookalike.encoders.encoder import RECORD_FILE, WEIGHTS_FILE
from lookalike.errors import InvalidInputError
from lookalike.files import exists, replacing
from lookalike.formats import read_record, write_record
from lookalike.training.recipe import Recipe

# What becomes of the run that a folder holds. resume: it goes on, and must be the same run.
# replace: it goes on if it is the same, and is discarded if not. restart: it is discarded.
type Existing = Literal["resume", "replace", "restart"]

_HISTORY = "history.jsonl"


class Epoch(NamedTuple):
    """The mean loss of an epoch, and the mAP of each query set after it."""

    epoch: int
    loss: float
    maps: dict[str, float]


class _Run(BaseModel):
    recipe: Recipe
    images: str  # A hash of the training images' hashes.


@dataclass(frozen=True)
class RunFolder:
    """Every worker must see it at the same path."""

    path: Path

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints"

    @property
    def tensorboard(self) -> Path:
        return self.path / "tensorboard"

    @property
    def scratch(self) -> Path:
        """What is needed only until the run ends."""
        return self.path / "scratch"

    @contextmanager
    def claim(self, recipe: Recipe, digests: Iterable[bytes], existing: Existing) -> Iterator[None]:
        """Make the folder this run's."""
        run = _Run(recipe=recipe, images=hashlib.sha256(b"".join(sorted(digests))).hexdigest())
        record = self.path / "run.json"
        if (
            not exists(record)
            and exists(self.path)
            and any(p.name != "run.lock" for p in self.path.iterdir())
        ):
            raise InvalidInputError(f"{self.path} holds other files. Give a new or empty folder.")
        try:
            lock = FileLock(self.path / "run.lock").acquire(blocking=False)
        except Timeout as error:
            raise InvalidInputError(f"Another run is training into {self.path}.") from error
        with lock:
            difference = _difference(read_record(_Run, record), run) if exists(record) else None
            if difference and self._has_results() and existing == "resume":
                raise InvalidInputError(
                    f"{self.path} holds a run with {difference}. Give another folder, or discard "
                    "that run with --restart."
                )
            if difference or existing == "restart":
                self._clear()
            write_record(run, record)
            self.scratch.mkdir(exist_ok=True)
            yield

    def add_epoch(self, epoch: Epoch) -> None:
        """A resumed run repeats the epochs since its checkpoint, and replaces their lines."""
        epochs = [*(each for each in self.history() if each.epoch < epoch.epoch), epoch]
        with replacing(self.path / _HISTORY, durable=False) as scratch:
            scratch.write_text("".join(json.dumps(each._asdict()) + "\n" for each in epochs))

    def history(self) -> tuple[Epoch, ...]:
        path = self.path / _HISTORY
        lines = path.read_text().splitlines() if exists(path) else []
        return tuple(Epoch(**json.loads(line)) for line in lines)

    def _has_results(self) -> bool:
        return exists(self.path / RECORD_FILE) or any(self.checkpoints.glob("*/*.json"))

    def _clear(self) -> None:
        for folder in (self.checkpoints, self.tensorboard, self.scratch):
            shutil.rmtree(folder, ignore_errors=True)
        for name in (RECORD_FILE, WEIGHTS_FILE, _HISTORY):
            (self.path / name).unlink(missing_ok=True)


def _difference(old: _Run, new: _Run) -> str | None:
    before, after = old.recipe.model_dump(), new.recipe.model_dump()
    if new.recipe.optimiser == "sgd" and new.recipe.epochs >= old.recipe.epochs:
        del after["epochs"]  # At a constant rate, more epochs are the same run continued.
    if changed := [name for name in after if before[name] != after[name]]:
        return f"other settings ({', '.join(changed)})"
    return None if old.images == new.images else "other images"

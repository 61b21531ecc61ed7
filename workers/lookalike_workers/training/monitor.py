"""Rank 0's record of a run: TensorBoard's scalars, and the status that the driver shows."""

import statistics
import time

from tensorboardX import SummaryWriter

from lookalike.training.trainer import Trainer
from lookalike.training.validation import Validation
from lookalike_workers.training.folder import Epoch, RunFolder

_STATUS_SECONDS = 0.25


class Monitor:
    def __init__(self, trainer: Trainer, folder: RunFolder, validation: Validation | None) -> None:
        self._trainer, self._folder, self._validation = trainer, folder, validation
        self._losses: list[float] = []
        self._written_at = 0.0
        self._board = None
        if trainer.ranks.rank == 0:
            # What an interrupted run logged after its last checkpoint is logged again.
            self._board = SummaryWriter(str(folder.tensorboard), purge_step=trainer.steps_done + 1)

    def record(self, loss: float) -> None:
        if self._board is None:
            return
        step = self._trainer.steps_done
        self._losses.append(loss)
        self._board.add_scalar("loss", loss, step)
        epoch, into = divmod(step, self._trainer.steps_per_epoch)
        if into == 0:
            maps = self._measure()
            for name, value in maps.items():
                self._board.add_scalar(f"mAP/{name}", value, step)
            self._folder.add_epoch(Epoch(epoch, statistics.fmean(self._losses), maps))
            self._losses.clear()
        if time.monotonic() > self._written_at + _STATUS_SECONDS:
            self._written_at = time.monotonic()
            instances = len(self._trainer.canvases)
            self._folder.write_status(
                {"seen": epoch * instances + into * self._trainer.recipe.batch}
            )

    def close(self) -> None:
        if self._board is not None:
            self._board.close()

    def _measure(self) -> dict[str, float]:
        if not self._validation:
            return {}
        features = self._trainer.encode(self._validation.rows)
        return self._validation.mean_average_precisions(features, self._trainer.recipe)

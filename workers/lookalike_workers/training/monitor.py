"""Rank 0's record of a run: TensorBoard's scalars, the history, and what the driver shows."""

import statistics
import time

import ray.train
from tensorboardX import SummaryWriter

from lookalike.training.trainer import Trainer
from lookalike.training.validation import Validation
from lookalike_workers.training.folder import Epoch, RunFolder

# Ray Train collects one report each half second, and a rank that reports sooner has to wait.
_REPORT_SECONDS = 1


class Monitor:
    def __init__(self, trainer: Trainer, folder: RunFolder, validation: Validation | None) -> None:
        self._trainer, self._folder, self._validation = trainer, folder, validation
        self._losses: list[float] = []
        self._unreported: list[Epoch] = []
        self._reported_at = 0.0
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
        number, into = divmod(step, self._trainer.steps_per_epoch)
        if into == 0:
            epoch = Epoch(number, statistics.fmean(self._losses), self._measure())
            for name, value in epoch.maps.items():
                self._board.add_scalar(f"mAP/{name}", value, step)
            self._folder.add_epoch(epoch)
            self._unreported.append(epoch)
            self._losses.clear()

    @property
    def report_is_due(self) -> bool:
        return time.monotonic() > self._reported_at + _REPORT_SECONDS

    def report(self) -> None:
        """Every rank must call this at the same step."""
        trainer, epochs, self._unreported = self._trainer, self._unreported, []
        done, into = divmod(trainer.steps_done, trainer.steps_per_epoch)
        seen = done * len(trainer.canvases) + into * trainer.recipe.batch
        ray.train.report({"seen": seen, "epochs": epochs})
        self._reported_at = time.monotonic()

    def close(self) -> None:
        if self._board is not None:
            self._board.close()

    def _measure(self) -> dict[str, float]:
        if not self._validation:
            return {}
        features = self._trainer.encode(self._validation.rows)
        return self._validation.mean_average_precisions(features, self._trainer.recipe)

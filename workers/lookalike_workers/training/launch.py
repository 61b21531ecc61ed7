"""Starting the ranks on Ray Train, and following them to their end."""

import logging
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import NamedTuple

import ray
from ray._private.worker import get_dashboard_url
from ray.train.backend import Backend, BackendConfig
from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
from ray.train.v2.api.callback import RayTrainCallback
from ray.train.v2.api.config import FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.train.v2.api.exceptions import TrainingFailedError

from lookalike.errors import InvalidInputError, UnavailableError
from lookalike_workers.cluster import cores_by_node, last_line
from lookalike_workers.training.assignment import Assignment, carry_out

_RESTARTS = 5
_RESIZE_SECONDS = 10
_POLL_SECONDS = 0.25


class Placement(NamedTuple):
    workers: int
    cpus_each: int
    gpu: bool


def place(workers: int | None) -> Placement:
    """One worker a GPU, or one with every core. Ray would wait for ever for more than fit."""
    gpus, cores = int(ray.cluster_resources().get("GPU", 0)), cores_by_node()
    most = gpus or sum(cores)
    count = (gpus or len(cores)) if workers is None else workers
    if not 1 <= count <= most:
        raise InvalidInputError(
            f"{count} workers do not fit: each needs a {'GPU' if gpus else 'core'}, and there "
            f"are {most}. Give from 1 to {most}."
        )
    fitting = (each for each in range(max(cores), 0, -1) if sum(n // each for n in cores) >= count)
    # A GPU worker augments on its GPU. One core each fits on any node that has one.
    return Placement(count, 1 if gpus else next(fitting), bool(gpus))


class _Backend(Backend):
    share_cuda_visible_devices = True  # NCCL copies directly only between GPUs that it can see.


@dataclass
class _OwnProcessGroup(BackendConfig):
    @property
    def backend_cls(self) -> type[Backend]:
        return _Backend


class _Trainer(DataParallelTrainer):
    def _create_default_callbacks(self) -> list[RayTrainCallback]:
        """Ray's cleaner needs the dashboard. Without one, it only delays the end by 12 s."""
        callbacks = super()._create_default_callbacks()
        if get_dashboard_url():
            return callbacks
        return [each for each in callbacks if not isinstance(each, PlacementGroupCleanerCallback)]


def launch(assignment: Assignment, placement: Placement, poll: Callable[[], None]) -> None:
    """Ray restarts all ranks when one is lost, and they go on from their last checkpoint."""
    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    elastic = placement.workers > 1 and len(cores_by_node()) > 1
    trainer = _Trainer(
        carry_out,
        train_loop_config={"assignment": assignment},
        backend_config=_OwnProcessGroup(),
        scaling_config=ScalingConfig(
            # A lost node may never come back, so on a cluster the run goes on with fewer.
            num_workers=(1, placement.workers) if elastic else placement.workers,
            elastic_resize_monitor_interval_s=_RESIZE_SECONDS,
            use_gpu=placement.gpu,
            resources_per_worker={"CPU": placement.cpus_each, "GPU": int(placement.gpu)},
        ),
        run_config=RunConfig(  # type: ignore[arg-type]
            name=uuid.uuid4().hex,  # Ray would restore whatever it finds under a name used before.
            storage_path=str(assignment.folder.scratch),
            failure_config=FailureConfig(
                max_failures=_RESTARTS, controller_failure_limit=_RESTARTS
            ),
        ),
    )
    ended: Future[object] = Future()

    def fit() -> None:
        try:
            ended.set_result(trainer.fit())
        except BaseException as error:
            ended.set_exception(error)

    # On the main thread, `fit` would take over Ctrl-C and leave no way to show progress.
    threading.Thread(target=fit, daemon=True).start()
    while not wait([ended], _POLL_SECONDS).done:
        poll()
    try:
        ended.result()
    except TrainingFailedError as error:
        raise UnavailableError(
            f"The workers keep failing ({last_line(error)}). Run the same command to go on from "
            "the last checkpoint."
        ) from error
    poll()

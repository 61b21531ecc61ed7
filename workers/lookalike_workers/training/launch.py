"""Starting the ranks on Ray Train, and following them to their end."""

import logging
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, wait
from dataclasses import dataclass
from typing import Any

import ray
from ray._private.worker import get_dashboard_url
from ray.train.backend import Backend, BackendConfig
from ray.train.v2._internal.callbacks.placement_group_callback import PlacementGroupCleanerCallback
from ray.train.v2.api.callback import RayTrainCallback, UserCallback
from ray.train.v2.api.config import FailureConfig, RunConfig, ScalingConfig
from ray.train.v2.api.data_parallel_trainer import DataParallelTrainer
from ray.train.v2.api.exceptions import TrainingFailedError, WorkerGroupError
from ray.util.queue import Queue
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from lookalike.errors import UnavailableError
from lookalike_workers.cluster import last_line, own_error
from lookalike_workers.nodes import cores_by_node
from lookalike_workers.training.config import TrainConfig, carry_out

_RESTARTS = 5
_RESIZE_SECONDS = 10
_POLL_SECONDS = 0.25


class _Relay(UserCallback):
    """Runs in Ray Train's controller, and hands rank 0's reports to the driver."""

    def __init__(self, reports: Queue) -> None:
        self._reports = reports

    def after_report(
        self, run_context: Any, metrics: list[dict[str, Any]], checkpoint: Any
    ) -> None:
        self._reports.put(metrics[0])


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


def launch(config: TrainConfig, follow: Callable[..., None]) -> None:
    """`follow` gets the fields of each report.

    When a rank is lost, all start again from their last checkpoint. Ray would also do that after an
    error that is sure to recur, such as divergence, so the restarts are counted here.
    """
    logging.getLogger("ray.train").setLevel(logging.CRITICAL)
    elastic = config.placement.workers > 1 and len(cores_by_node()) > 1
    reports = Queue(actor_options={"num_cpus": 0, "scheduling_strategy": _on_this_node()})
    try:
        for _ in range(1 + _RESTARTS):
            try:
                return _fit(_trainer(config, reports, elastic), reports, follow)
            except TrainingFailedError as error:
                failures = error.worker_failures if isinstance(error, WorkerGroupError) else {}
                if cause := next(filter(None, map(own_error, failures.values())), None):
                    raise cause from error
                last = error
    finally:
        reports.shutdown(force=True)
    raise UnavailableError(
        f"The workers keep failing ({last_line(last)}). Run the same command to go on from the "
        "last checkpoint."
    ) from last


def _on_this_node() -> NodeAffinitySchedulingStrategy:
    return NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)


def _trainer(config: TrainConfig, reports: Queue, elastic: bool) -> _Trainer:
    placement = config.placement
    return _Trainer(
        carry_out,
        train_loop_config={"config": config},
        backend_config=_OwnProcessGroup(),
        scaling_config=ScalingConfig(
            # A lost node may never come back, so on a cluster the run goes on with fewer.
            num_workers=(1, placement.workers) if elastic else placement.workers,
            elastic_resize_monitor_interval_s=_RESIZE_SECONDS,
            use_gpu=placement.on_gpus,
            resources_per_worker={"CPU": placement.cpus_each, "GPU": int(placement.on_gpus)},
            label_selector=placement.gpus.selector,
        ),
        run_config=RunConfig(  # type: ignore[arg-type]
            name=uuid.uuid4().hex,  # Ray would restore whatever it finds under a name used before.
            storage_path=str(config.folder.scratch),
            failure_config=FailureConfig(controller_failure_limit=1),
            callbacks=[_Relay(reports)],
        ),
    )


def _fit(trainer: _Trainer, reports: Queue, follow: Callable[..., None]) -> None:
    ended: Future[object] = Future()

    def fit() -> None:
        try:
            ended.set_result(trainer.fit())
        except BaseException as error:
            ended.set_exception(error)

    # On the main thread, `fit` would take over Ctrl-C and leave no way to show progress.
    threading.Thread(target=fit, daemon=True).start()
    done = False
    while not done:
        done = bool(wait([ended], _POLL_SECONDS).done)
        for report in reports.get_nowait_batch(reports.size()):
            follow(**report)
    ended.result()

"""What each Ray Train worker runs."""

import hashlib
import ipaddress
import os
import time
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import psutil
import ray.train
import ray.train.collective
import ray.train.torch
import safetensors.torch
import torch
import torch.distributed as dist

from lookalike.encoders.encoder import WEIGHTS_FILE, Encoder
from lookalike.encoders.hub import fetch
from lookalike.files import replacing
from lookalike.training.canvases import Canvases
from lookalike.training.checkpoints import restore_checkpoint, save_checkpoint, weights_of
from lookalike.training.trainer import Trainer
from lookalike_workers.training.config import TrainConfig
from lookalike_workers.training.folder import RunFolder
from lookalike_workers.training.monitor import Monitor

# Checkpoints are this many times further apart than one takes, and so cost 2% of the run.
_CHECKPOINT_SPACING = 50
_FIRST_CHECKPOINT_SECONDS = 2


def work(task: TrainConfig) -> None:
    torch.set_num_threads(max(1, task.placement.cpus_each))
    device = _own_gpu() if task.placement.gpus.type == "cuda" else torch.device("cpu")
    with _process_group(task.folder, device):
        _train(task, device)


def _own_gpu() -> torch.device:
    """Under ROCm a rank sees its own card alone, whatever number Ray has for it."""
    alone = torch.cuda.device_count() == 1
    return torch.device("cuda", 0) if alone else ray.train.torch.get_device()


def _train(task: TrainConfig, device: torch.device) -> None:
    canvases = Canvases.map(task.canvases, task.recipe.stored.side, task.rows)
    start = fetch(task.start) / WEIGHTS_FILE if task.start else None
    teacher_targets = np.load(task.teacher_targets, mmap_mode="r") if task.teacher_targets else None
    trainer = Trainer(task.recipe, canvases, device, start, teacher_targets)
    restore_checkpoint(trainer, task.folder.checkpoints)
    due = time.monotonic() + _FIRST_CHECKPOINT_SECONDS
    with closing(Monitor(trainer, task.folder, task.validation)) as monitor:
        while trainer.steps_done < trainer.total_steps:
            monitor.record(trainer.step())
            last = trainer.steps_done == trainer.total_steps
            if not trainer.ranks.any(last or monitor.report_is_due, device):
                continue
            monitor.report()
            if trainer.ranks.any(last or time.monotonic() > due, device):
                began = time.monotonic()
                save_checkpoint(trainer, task.folder.checkpoints)
                due = time.monotonic() + _CHECKPOINT_SPACING * (time.monotonic() - began)
    if trainer.ranks.rank == 0:
        _export(trainer, task.folder.path)


def _export(trainer: Trainer, folder: Path) -> None:
    weights = safetensors.torch.save(weights_of(trainer))
    with replacing(folder / WEIGHTS_FILE) as scratch:
        scratch.write_bytes(weights)
    Encoder(trainer.recipe.encoder_record(hashlib.sha256(weights).hexdigest())).save(folder)


@contextmanager
def _process_group(folder: RunFolder, device: torch.device) -> Iterator[None]:
    """Meet through a file: torch's usual meeting point listens on every interface."""
    context = ray.train.get_context()
    if device.type == "cuda":
        torch.cuda.set_device(device)
        torch.backends.cudnn.benchmark = True
    if context.get_world_size() == 1:
        yield
        return
    for library in ("GLOO", "NCCL"):
        os.environ.setdefault(f"{library}_SOCKET_IFNAME", _interface_of_this_node())
    name = ray.train.collective.broadcast_from_rank_zero(uuid.uuid4().hex)
    store = dist.FileStore(str(folder.scratch / f"meeting-{name}"), context.get_world_size())  # type: ignore[attr-defined]
    dist.init_process_group(
        "nccl" if device.type == "cuda" else "gloo",
        store=store,
        rank=context.get_world_rank(),
        world_size=context.get_world_size(),
    )
    yield
    dist.destroy_process_group()


def _interface_of_this_node() -> str:
    address = ray.util.get_node_ip_address()
    address = "127.0.0.1" if ipaddress.ip_address(address).is_loopback else address
    interfaces = psutil.net_if_addrs().items()
    return next(name for name, bound in interfaces if any(a.address == address for a in bound))

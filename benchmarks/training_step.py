"""A training step beside a literal version of the paper, and the bank's memory for each worker."""

import os
import statistics
import sys
import tempfile
import time

import numpy as np
import psutil
import torch
import torch.distributed as dist

from benchmarks.common import brandmarks, report
from benchmarks.plain import LiteralTrainer
from lookalike.devices import find_device
from lookalike.encoders.prepare import prepare
from lookalike.images.decode import decode
from lookalike.training.bank import BankShard
from lookalike.training.canvases import Canvases
from lookalike.training.ranks import Ranks
from lookalike.training.recipe import PAPER
from lookalike.training.trainer import Trainer

ROWS = 923_343
WARM_UP, STEPS = 3, 12
DEVICE = torch.device(find_device().type)


def step_times() -> None:
    files = sorted((brandmarks() / "images/pool").iterdir())[:1000]
    pixels = np.concatenate([prepare(decode(f.read_bytes()), PAPER.stored).canvases for f in files])
    canvases = Canvases(pixels, np.arange(ROWS) % len(pixels))
    sides = {
        "Lookalike": Trainer(PAPER, canvases, DEVICE),
        "literal": LiteralTrainer(canvases, DEVICE),
    }
    times, losses = {name: [] for name in sides}, {name: [] for name in sides}
    for _ in range(WARM_UP + STEPS):
        for name, side in sides.items():
            start = time.perf_counter()
            losses[name].append(side.step())
            times[name].append(time.perf_counter() - start)
    medians = {name: statistics.median(taken[WARM_UP:]) for name, taken in times.items()}
    report(
        (f"{ROWS:,} rows, {DEVICE}", "median step", "speed", "first loss"),
        *(
            (name, f"{1000 * t:.0f} ms", f"{medians['literal'] / t:.2f}x", losses[name][0])
            for name, t in medians.items()
        ),
    )


def shard_memory(rank: int, workers: int, folder: str, results) -> None:
    dist.init_process_group(
        "gloo", store=dist.FileStore(f"{folder}/meeting", workers), rank=rank, world_size=workers
    )
    before = psutil.Process().memory_info().rss
    bank = BankShard(ROWS, 128, 0, Ranks.current(), torch.device("cpu"))
    results.put((len(bank.rows), psutil.Process().memory_info().rss - before))
    dist.barrier()


def bank_memory() -> None:
    rows = []
    for workers in (1, 2, 4):
        results = torch.multiprocessing.get_context("spawn").SimpleQueue()
        with tempfile.TemporaryDirectory() as folder:
            torch.multiprocessing.spawn(shard_memory, (workers, folder, results), workers)
        held, grown = max(results.get() for _ in range(workers))
        rows.append((workers, f"{held:,}", f"{grown / 1e6:.0f} MB"))
    report(("workers", "rows a worker", "growth of its resident memory"), *rows)


if __name__ == "__main__":
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    step_times()
    bank_memory()

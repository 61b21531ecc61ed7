"""A training step beside a literal version of the paper, and the bank's memory for each worker."""

import os
import statistics
import sys
import tempfile
import time

import numpy as np
import psutil
import timm
import torch
import torch.distributed as dist
from PIL import Image
from torch.nn.functional import normalize
from torchvision import transforms

from benchmarks.common import brandmarks, report
from lookalike.encoders.prepare import prepare
from lookalike.images.decode import decode
from lookalike.training.bank import BankShard
from lookalike.training.canvases import Canvases
from lookalike.training.ranks import Ranks
from lookalike.training.recipe import PAPER
from lookalike.training.trainer import Trainer

ROWS = 923_343
WARM_UP, STEPS = 3, 12
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


class Literal:
    """fp32, torchvision's augmentation of each image, and 4,096 gathered rows for each sample.

    It gets the same small decoded images, so that decoding counts for neither side.
    """

    def __init__(self, canvases: Canvases) -> None:
        self.canvases, self.z = canvases, None
        self.augment = transforms.Compose(
            [
                transforms.RandomResizedCrop(32, scale=(0.2, 1)),
                transforms.RandomGrayscale(0.2),
                transforms.ColorJitter(0.4, 0.4, 0.4, 0.4),
                transforms.RandomHorizontalFlip(),
                transforms.ToTensor(),
                transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
            ]
        )
        attention = {"attn_layer": "eca"}
        self.model = timm.create_model("resnet50", num_classes=128, block_args=attention).to(DEVICE)
        self.optimiser = torch.optim.SGD(self.model.parameters(), 0.03, 0.9, weight_decay=1e-4)
        self.bank = normalize(torch.randn(ROWS, 128, device=DEVICE))

    def step(self) -> float:
        own = torch.randint(ROWS, (256,))
        images = [self.augment(Image.fromarray(each)) for each in self.canvases[own.numpy()]]
        features, own = normalize(self.model(torch.stack(images).to(DEVICE))), own.to(DEVICE)
        rows = torch.cat([own[:, None], torch.randint(ROWS, (256, 4096), device=DEVICE)], dim=1)
        gathered = self.bank.index_select(0, rows.flatten()).view(256, 4097, 128)
        unnormalised = torch.exp(torch.bmm(gathered, features[:, :, None])[..., 0] / 0.07)
        self.z = self.z or ROWS * unnormalised.mean().item()
        h = unnormalised / self.z / (unnormalised / self.z + 4096 / ROWS)
        loss = -(h[:, 0].log().sum() + (1 - h[:, 1:]).log().sum()) / 256
        self.optimiser.zero_grad()
        loss.backward()
        self.optimiser.step()
        self.bank[own] = normalize(0.5 * self.bank[own] + 0.5 * features.detach())
        return loss.item()


def step_times() -> None:
    files = sorted((brandmarks() / "images/pool").iterdir())[:1000]
    pixels = np.concatenate([prepare(decode(f.read_bytes()), PAPER.stored).canvases for f in files])
    canvases = Canvases(pixels, np.arange(ROWS) % len(pixels))
    sides = {"Lookalike": Trainer(PAPER, canvases, DEVICE), "literal": Literal(canvases)}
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

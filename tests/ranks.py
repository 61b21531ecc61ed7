"""One rank of a short run, as a program: python -m tests.ranks FOLDER RANK SIZE."""

import sys

import numpy as np
import torch
import torch.distributed as dist

from lookalike.arrays import unit
from lookalike.training.canvases import Canvases
from lookalike.training.recipe import find_recipe
from lookalike.training.trainer import Trainer

LOSSES = {
    "nce": {},
    "softmax": {"loss": "softmax"},
    "taught": {"taught": 8, "imitation": 5, "views": True},
}


def trainer(**changes):
    """23 instances in batches of 11: shards are uneven, and the last batch has one sample."""
    recipe = find_recipe(
        "tiny",
        {"batch": 11, "freeze_batch_norm": True, "learning_rate": 1e-3, "fixed_z_from": 0}
        | changes,
    )
    side = recipe.stored.side
    blocks = np.random.default_rng(0).integers(0, 256, (23, 4, 4, 3), np.uint8)
    pixels = blocks.repeat(side // 4, axis=1).repeat(side // 4, axis=2)
    lessons = None
    if width := recipe.architecture.taught:
        lessons = unit(np.random.default_rng(1).standard_normal((23, width), np.float32))
    canvases, cpu = Canvases(pixels, np.arange(23)), torch.device("cpu")
    return Trainer(recipe, canvases, cpu, lessons=lessons, mixed_precision=False)


def trace(loss):
    own, losses, gradients = trainer(**LOSSES[loss]), [], []
    for _ in range(4):
        losses.append(own.step())
        gradients.append(torch.cat([p.grad.flatten() for p in own.network.parameters()]))
    return {
        "losses": torch.tensor(losses),
        "gradients": torch.stack(gradients),
        "bank": own.bank.rows,
    }


if __name__ == "__main__":
    folder, rank, size = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
    torch.set_num_threads(1)
    dist.init_process_group(
        "gloo", store=dist.FileStore(f"{folder}/meeting", size), rank=rank, world_size=size
    )
    torch.save({loss: trace(loss) for loss in LOSSES}, f"{folder}/{rank}.pt")
    dist.destroy_process_group()

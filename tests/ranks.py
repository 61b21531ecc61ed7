"""One rank of a short run, as a program: python -m tests.ranks FOLDER RANK SIZE DEVICE."""

import os
import subprocess
import sys
from pathlib import Path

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


def trainer(device="cpu", **changes):
    """23 instances in batches of 11: shards are uneven, and the last batch has one sample."""
    recipe = find_recipe(
        "tiny",
        {"batch": 11, "freeze_batch_norm": True, "learning_rate": 1e-3, "fixed_z_from": 0}
        | changes,
    )
    side = recipe.stored.side
    blocks = np.random.default_rng(0).integers(0, 256, (23, 4, 4, 3), np.uint8)
    pixels = blocks.repeat(side // 4, axis=1).repeat(side // 4, axis=2)
    teacher_targets = None
    if width := recipe.architecture.distill_dim:
        teacher_targets = unit(np.random.default_rng(1).standard_normal((23, width), np.float32))
    canvases = Canvases(pixels, np.arange(23))
    return Trainer(
        recipe,
        canvases,
        torch.device(device),
        teacher_targets=teacher_targets,
        mixed_precision=False,
    )


def trace(loss, device):
    """Only GPUs exchange batch statistics, so only there may a sample depend on its batch."""
    exchanging = {"freeze_batch_norm": False, "batch": 12} if device == "cuda" else {}
    own, losses, gradients = trainer(device, **LOSSES[loss], **exchanging), [], []
    for _ in range(4):
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            losses.append(own.step())
        gradients.append(torch.cat([p.grad.flatten() for p in own.network.parameters()]))
    return {
        "losses": torch.tensor(losses),
        "gradients": torch.stack(gradients),
        "bank": own.bank.rows,
    }


def assert_ranks_compute_what_one_does(folder, size, device):
    env = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    command, root = [sys.executable, "-m", "tests.ranks", str(folder)], Path(__file__).parents[1]
    ranks = [
        subprocess.Popen([*command, str(rank), str(size), device], cwd=root, env=env)
        for rank in range(size)
    ]
    assert [rank.wait() for rank in ranks] == [0] * size
    for loss in LOSSES:
        one, many = trace(loss, device), [torch.load(folder / f"{r}.pt")[loss] for r in range(size)]
        assert {len(each["bank"]) for each in many} == {23 // size, 23 // size + 1}
        close = {"rtol": 1e-3, "atol": 1e-4}
        torch.testing.assert_close(torch.cat([each["bank"] for each in many]), one["bank"], **close)
        for each in many:
            torch.testing.assert_close(each["losses"], one["losses"], **close)
            errors = (each["gradients"] - one["gradients"]).norm(dim=1)
            assert (errors / one["gradients"].norm(dim=1)).max() < 1e-3


if __name__ == "__main__":
    folder, rank, size, device = sys.argv[1], int(sys.argv[2]), int(sys.argv[3]), sys.argv[4]
    torch.set_num_threads(1)
    dist.init_process_group(
        "gloo", store=dist.FileStore(f"{folder}/meeting", size), rank=rank, world_size=size
    )
    torch.save({loss: trace(loss, device) for loss in LOSSES}, f"{folder}/{rank}.pt")
    dist.destroy_process_group()

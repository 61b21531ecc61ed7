"""Check a GPU against the CPU, and time it beside plain PyTorch.

It needs no Ray and no data, and with --random-weights no download. It exits with 1 if the GPU's
results differ from the CPU's.
"""

import argparse
import copy
import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from PIL import Image
from transformers import SiglipVisionConfig, SiglipVisionModel

from benchmarks.plain import LiteralTrainer
from lookalike.arrays import Pixels, unit
from lookalike.devices import Device, fallback_notice, find_device
from lookalike.encoders.catalogue import MARKS, SIGLIP
from lookalike.encoders.hub import fetch
from lookalike.encoders.networks.siglip import SiglipFeatures, load_quietly
from lookalike.encoders.runtimes.calibration import invented_marks
from lookalike.encoders.runtimes.pytorch import TorchRuntime
from lookalike.settings import Settings
from lookalike.training.canvases import Canvases
from lookalike.training.recipe import PAPER
from lookalike.training.trainer import Trainer

CHECKED = 8
LEAST_COSINE = 0.98
LOSS_TOLERANCE = 0.02


def marks(count: int, side: int) -> Pixels:
    return np.stack([Image.fromarray(each).resize((side, side)) for each in invented_marks(count)])


def race(ours: Callable[[], object], plain: Callable[[], object], rounds: int) -> list[float]:
    """Median seconds, taken in turns after a warm-up. Both must wait for their results."""
    times = [[], []]
    for _ in range(rounds + max(1, rounds // 3)):
        for run, taken in zip((ours, plain), times, strict=True):
            start = time.perf_counter()
            run()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[-rounds:]) for taken in times]


def features(tower: SiglipVisionModel, device: Device, batch: int, rounds: int) -> tuple:
    """The plain side is the tower at its own 224 px, in fp16 on a GPU."""
    side, canvases = MARKS.preparation.side, marks(batch, MARKS.preparation.side)
    network = SiglipFeatures(copy.deepcopy(tower), side).eval()
    exact = TorchRuntime(network, Device(), Settings(precision="full"))(canvases[:CHECKED])
    runtime = TorchRuntime(network, device, Settings(precision="auto"))
    centre = exact.mean(axis=0)  # The raw features of any two marks are alike.
    pair = (unit(each - centre) for each in (runtime(canvases[:CHECKED]), exact))
    cosine = float(np.multiply(*pair).sum(axis=1).min())

    tower = tower.to(device.type, torch.float16 if device.is_gpu else torch.float32)
    large = torch.from_numpy(marks(batch, 224))

    @torch.inference_mode()
    def plain() -> None:
        pixels = large.to(device.type).permute(0, 3, 1, 2).to(tower.dtype) / 127.5 - 1
        tower(pixels).pooler_output.cpu()

    seconds = race(lambda: runtime(canvases), plain, rounds)
    return f"features of {batch} views", f"cosine {cosine:.4f}", cosine > LEAST_COSINE, *seconds


def training_step(device: Device, rows: int, rounds: int) -> tuple:
    """The check takes the softmax and frozen norms: NCE's noise is drawn on the device."""
    pixels, target = marks(256, PAPER.stored.side), torch.device(device.type)
    changes = {"loss": "softmax", "batch": 32, "freeze_batch_norm": True}
    checked, few = PAPER.model_copy(update=changes), Canvases(pixels, np.arange(256))
    losses, gradients = [], []
    for trainer in (
        Trainer(checked, few, torch.device("cpu"), mixed_precision=False),
        Trainer(checked, few, target),
    ):
        # In fp16 a run starts from a scale so large that its first steps overflow, and are skipped.
        trainer.scaler = torch.GradScaler(trainer.device.type, 256, enabled=bool(trainer.half))
        losses.append(trainer.step())
        gradients.append(torch.cat([p.grad.flatten().cpu() for p in trainer.network.parameters()]))
    cosine = torch.cosine_similarity(*(each.double() for each in gradients), dim=0).item()
    agrees = abs(losses[1] / losses[0] - 1) < LOSS_TOLERANCE and cosine > LEAST_COSINE
    found = f"loss {losses[1]:.3f} against {losses[0]:.3f}, gradient's cosine {cosine:.4f}"

    many = Canvases(pixels, np.arange(rows) % len(pixels))
    seconds = race(Trainer(PAPER, many, target).step, LiteralTrainer(many, target).step, rounds)
    return f"a training step, {rows:,} rows", found, agrees, *seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--random-weights", action="store_true", help="download nothing")
    parser.add_argument("--cpu", action="store_true", help="a short trial in place of the GPU")
    options = parser.parse_args()
    device = Device() if options.cpu else find_device()
    if not (device.is_gpu or options.cpu):
        sys.exit(fallback_notice(device).replace("Using the CPU", "--cpu runs a trial without"))
    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    if options.random_weights:
        tower = SiglipVisionModel(SiglipVisionConfig()).eval()
    else:
        tower = load_quietly(SiglipVisionModel, fetch(SIGLIP))
    batch, rows, rounds = (240, 923_343, 15) if device.is_gpu else (CHECKED, 50_000, 1)
    results = features(tower, device, batch, rounds), training_step(device, rows, rounds)

    name = torch.cuda.get_device_name() if device.is_gpu else "The CPU"
    print(f"\n{name}, PyTorch {torch.__version__}\n")
    print("| | beside the CPU in fp32 | Lookalike | plain PyTorch | speed |\n|---|---|---|---|---|")
    for title, found, agrees, ours, plain in results:
        times = f"{1000 * ours:.0f} ms | {1000 * plain:.0f} ms | {plain / ours:.2f}x"
        print(f"| {title} | {'agrees' if agrees else 'DIFFERS'}: {found} | {times} |")
    sys.exit(not all(agrees for _, _, agrees, *_ in results))


if __name__ == "__main__":
    main()

"""`global-local` on Brandmarks beside VGG-16 in plain PyTorch.

With --fp32 it compares the default precision with fp32 instead, on the labelled images alone.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import openvino as ov
import timm
import torch
from PIL import Image
from torchvision import transforms

from benchmarks.common import brandmarks, home_of, report, run_lookalike
from lookalike.encoders.catalogue import GLOBAL_LOCAL
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.runtimes.openvino import converted
from lookalike.settings import Settings

BATCH = 16
SAMPLE = 320


def plain_rate(files: list[Path], dtype: torch.dtype, layout: torch.memory_format) -> float:
    """Images a second from files to pooled maps, without start-up and without mining."""
    model = timm.create_model("vgg16.tv_in1k", pretrained=True).features.eval()
    model = model.to(dtype=dtype, memory_format=layout)
    steps = transforms.Resize((224, 224)), transforms.ToTensor(), transforms.Normalize(0.45, 0.225)
    load = transforms.Compose(steps)

    @torch.inference_mode()
    def run(batch: list[Path]) -> None:
        images = torch.stack([load(Image.open(file).convert("RGB")) for file in batch])
        model(images.to(dtype=dtype, memory_format=layout)).amax(dim=(2, 3))

    run(files[:BATCH])
    start = time.perf_counter()
    for first in range(0, len(files), BATCH):
        run(files[first : first + BATCH])
    return len(files) / (time.perf_counter() - start)


def mining_share() -> float:
    """The share of the network's time that OpenVINO's profiler finds outside the backbone."""
    path = converted(Encoder(GLOBAL_LOCAL), Settings.load())
    request = ov.Core().compile_model(path, "CPU", {"PERF_COUNT": True}).create_infer_request()
    for _ in range(10):
        request.infer(np.random.default_rng(0).integers(0, 256, (3, 224, 224, 3), np.uint8))
    times = [(node.node_name, node.real_time.total_seconds()) for node in request.profiling_info]
    network = sum(seconds for name, seconds in times if "backbone" in name or "rescale" in name)
    return 1 - network / sum(seconds for _, seconds in times)


def indexed(home: Path) -> tuple:
    data = brandmarks()
    shutil.rmtree(home, ignore_errors=True)
    [run], seconds = run_lookalike(home, "index", data / "images", "--encoder=global-local")
    sets, _ = run_lookalike(home, "evaluate", data / "redrawn.csv", data / "motifs.csv")
    return run["total"] / seconds, *(each["map"] for each in sets)


def main() -> None:
    files = sorted((brandmarks() / "images").rglob("*.jpg"))
    share = mining_share()
    layouts = torch.contiguous_format, torch.channels_last
    forms = [(dtype, layout) for dtype in (torch.float32, torch.bfloat16) for layout in layouts]
    fastest = max(forms, key=lambda form: plain_rate(files[:BATCH], *form))
    # Half before and half after, since a shared machine's speed drifts.
    first = plain_rate(files[: SAMPLE // 2], *fastest)
    runs = {"Lookalike, with start-up": indexed(home_of("global-local"))}
    plain = 2 / (1 / first + 1 / plain_rate(files[-SAMPLE // 2 :], *fastest))
    report(
        ("", "images a second", "speed", "`redrawn` mAP", "`motifs` mAP"),
        (f"PyTorch, {fastest[0]}, {fastest[1]}", f"{plain:.1f}", "1.00x", "", ""),
        *(
            (name, f"{rate:.1f}", f"{rate / plain:.2f}x", *maps)
            for name, (rate, *maps) in runs.items()
        ),
    )
    print(f"\nMining and pooling take {share:.1%} of the network's time.")


def against_fp32(scratch: Path) -> None:
    data, rows = brandmarks(), []
    for precision in ("auto", "full"):
        home, config = scratch / precision, scratch / f"{precision}.toml"
        config.write_text(f"precision = {precision!r}")
        source = data / "images/queries", "--id-prefix=queries/"
        run_lookalike(home, "index", *source, "--encoder=global-local", "--config", config)
        sets, _ = run_lookalike(home, "evaluate", data / "redrawn.csv", data / "motifs.csv")
        rows.append((precision, *(each["map"] for each in sets)))
    report(("precision, labelled images only", "`redrawn` mAP", "`motifs` mAP"), *rows)


if __name__ == "__main__":
    if "--fp32" in sys.argv:
        with tempfile.TemporaryDirectory() as folder:
            against_fp32(Path(folder))
    else:
        main()

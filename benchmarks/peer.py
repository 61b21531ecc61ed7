"""The peer: SigLIP-B/16 at 224 px in transformers, used as its model card shows.

As a program, it embeds a folder: python -m benchmarks.peer FOLDER OUT.npy PRECISION BATCH
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, SiglipVisionModel, logging

from lookalike.arrays import Floats, unit
from lookalike.devices import find_device
from lookalike.encoders.catalogue import SIGLIP


class Peer:
    def __init__(self, precision: str) -> None:
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.dtype = getattr(torch, precision)
        self.device = find_device().type
        source = {"pretrained_model_name_or_path": SIGLIP.repo, "revision": SIGLIP.revision}
        self.processor = AutoImageProcessor.from_pretrained(**source)
        self.model = SiglipVisionModel.from_pretrained(**source, dtype=self.dtype).to(self.device)

    def embed(self, files: list) -> torch.Tensor:
        return self.embed_images([Image.open(file).convert("RGB") for file in files])

    @torch.inference_mode()
    def embed_images(self, images: list) -> torch.Tensor:
        pixels = self.processor(images=images, return_tensors="pt").pixel_values
        pooled = self.model(pixels.to(self.device, self.dtype)).pooler_output
        return torch.nn.functional.normalize(pooled.float()).cpu()


def whitener(gallery: Floats) -> Callable[[Floats], Floats]:
    """The peer at its best: PCA to 256 values, each divided by its eigenvalue to the 0.45."""
    centre = gallery.mean(axis=0)
    _, singular, axes = np.linalg.svd(gallery - centre, full_matrices=False)
    basis = axes[:256].T / singular[:256] ** 0.9
    return lambda vectors: unit((vectors - centre) @ basis)


def fastest_setup(files: list[Path]) -> tuple[str, int]:
    """The precision, and then the batch size, at which this machine runs the peer fastest."""

    def seconds(peer: Peer, batch: int, count: int) -> float:
        peer.embed(files[:batch])
        start = time.perf_counter()
        for first in range(0, count, batch):
            peer.embed(files[first : first + batch])
        return time.perf_counter() - start

    precision = min(("float32", "bfloat16", "float16"), key=lambda p: seconds(Peer(p), 1, 2))
    peer = Peer(precision)
    return precision, min((1, 4, 16, 32), key=lambda batch: seconds(peer, batch, 32))


def main(folder: str, out: str, precision: str, batch: str) -> None:
    peer, files, size = Peer(precision), sorted(Path(folder).rglob("*.jpg")), int(batch)
    batches = [files[start : start + size] for start in range(0, len(files), size)]
    np.save(out, torch.cat([peer.embed(batch) for batch in batches]).numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])

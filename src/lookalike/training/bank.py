"""One rank's shard of the memory bank. No process ever holds the other shards."""

from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import normalize

from lookalike.training.ranks import Ranks, generator

_BLOCK = 4096


class BankShard:
    """Rows `span` of a bank with one unit vector for each of `total` instances.

    It is no module or buffer: DistributedDataParallel would overwrite that with rank 0's.
    """

    def __init__(
        self, total: int, dimension: int, seed: int, ranks: Ranks, device: torch.device
    ) -> None:
        self.total, self.ranks, self.span = total, ranks, ranks.share(total)
        self.rows = torch.empty(len(self.span), dimension, device=device)
        # Drawn a block at a time, so that a row starts the same however the bank is cut.
        for start in range(self.span.start // _BLOCK * _BLOCK, self.span.stop, _BLOCK):
            block = torch.randn(_BLOCK, dimension, generator=generator(seed, 0, start))
            ours, theirs = self._overlap(range(start, start + _BLOCK))
            self.rows[ours] = normalize(block[theirs])

    def holds(self, instances: Tensor) -> Tensor:
        return (instances >= self.span.start) & (instances < self.span.stop)

    def update(self, instances: Tensor, features: Tensor, momentum: float) -> None:
        held = self.holds(instances)
        rows = instances[held] - self.span.start
        self.rows[rows] = normalize(torch.lerp(features[held], self.rows[rows], momentum))

    def save(self, folder: Path) -> None:
        name = f"bank-{self.span.start}-{self.span.stop}-{self.ranks.rank}.safetensors"
        save_file({"rows": self.rows}, folder / name)

    def load(self, folder: Path) -> None:
        """Read this shard's rows out of those that any number of ranks saved."""
        loaded = 0
        for path in folder.glob("bank-*.safetensors"):
            ours, theirs = self._overlap(range(*map(int, path.stem.split("-")[1:3])))
            if ours.start < ours.stop:
                with safe_open(path, "pt") as file:
                    self.rows[ours] = file.get_slice("rows")[theirs]
                loaded += ours.stop - ours.start
        if loaded != len(self.span):
            raise FileNotFoundError(f"{folder} lacks rows of the bank")

    def _overlap(self, other: range) -> tuple[slice, slice]:
        """The rows in both spans, counted from the start of this one and of the other."""
        start, stop = max(self.span.start, other.start), min(self.span.stop, other.stop)
        return (
            slice(start - self.span.start, stop - self.span.start),
            slice(start - other.start, stop - other.start),
        )

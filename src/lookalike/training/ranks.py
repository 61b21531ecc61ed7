"""The few collective operations that training needs. With one process they do nothing."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.distributed as dist
from torch import Tensor


@dataclass(frozen=True)
class Ranks:
    rank: int = 0
    size: int = 1

    @classmethod
    def current(cls) -> Ranks:
        return cls(dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else cls()

    def share(self, count: int) -> range:
        """This rank's consecutive part of `count` things. Parts differ by at most one."""
        return range(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def sum(self, tensor: Tensor) -> Tensor:
        if self.size > 1:
            dist.all_reduce(tensor)
        return tensor

    def gather(self, tensor: Tensor) -> Tensor:
        """Join equally long tensors in the order of the ranks."""
        if self.size == 1:
            return tensor
        parts = [torch.empty_like(tensor) for _ in range(self.size)]
        dist.all_gather(parts, tensor)
        return torch.cat(parts)

    def any(self, flag: bool, device: torch.device) -> bool:
        """Whether any rank raised the flag. Every rank waits here for the others."""
        return bool(self.sum(torch.tensor(int(flag), device=device)))

    def wait(self, device: torch.device) -> None:
        self.any(False, device)


def generator(*keys: int, device: torch.device | str = "cpu") -> torch.Generator:
    """Random numbers that depend on the keys alone, so that every rank draws the same."""
    seed = int(np.random.SeedSequence(keys).generate_state(1)[0])
    return torch.Generator(device).manual_seed(seed)

"""Checkpoints in a folder that all ranks share. Each rank handles its own bank rows only."""

import json
import shutil
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from lookalike.errors import DamagedError
from lookalike.files import replacing, sync
from lookalike.training.trainer import Trainer

# Written last: a folder without it is no checkpoint.
_STATE = "state.json"


def save_checkpoint(trainer: Trainer, root: Path) -> None:
    """Every rank calls this. Older checkpoints go once the new one is whole."""
    folder, first = root / f"{trainer.steps_done:09}", trainer.ranks.rank == 0
    if first:  # A killed run may have left shards here, cut for another number of ranks.
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
    trainer.ranks.wait(trainer.device)
    trainer.bank.save(folder)
    if first:
        save_file(weights_of(trainer), folder / "network.safetensors")
        moments = {
            f"{number}.{name}": tensor.contiguous()
            for number, state in trainer.optimiser.state_dict()["state"].items()
            for name, tensor in state.items()
        }
        save_file(moments, folder / "optimiser.safetensors")
    trainer.ranks.wait(trainer.device)
    if first:
        for path in folder.iterdir():
            sync(path)
        with replacing(folder / _STATE) as scratch:
            scratch.write_text(json.dumps({"step": trainer.steps_done, "log_z": trainer.log_z}))
        for older in set(root.iterdir()) - {folder}:
            shutil.rmtree(older, ignore_errors=True)


def restore_checkpoint(trainer: Trainer, root: Path) -> None:
    """Go on from the newest whole checkpoint, if there is one."""
    newest = max(root.glob(f"*/{_STATE}"), default=None)
    if newest is None:
        return
    try:
        state = json.loads(newest.read_bytes())
        trainer.steps_done, trainer.log_z = state["step"], state["log_z"]
        trainer.bank.load(newest.parent)
        trainer.network.load_state_dict(load_file(newest.with_name("network.safetensors")))
        saved = load_file(newest.with_name("optimiser.safetensors"))
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise DamagedError(f"The checkpoint {newest.parent} is damaged ({error}).") from error
    parameters = list(trainer.network.parameters())
    moments: dict[int, dict[str, Any]] = defaultdict(dict)
    for key, tensor in saved.items():
        number, name = key.split(".")
        like = parameters[int(number)]
        # A fused optimiser walks raw memory, so a moment must be laid out as its parameter is.
        moments[int(number)][name] = torch.empty_like(like).copy_(tensor) if tensor.ndim else tensor
    trainer.optimiser.load_state_dict(trainer.optimiser.state_dict() | {"state": moments})


def weights_of(trainer: Trainer) -> dict[str, torch.Tensor]:
    return {name: tensor.contiguous() for name, tensor in trainer.network.state_dict().items()}

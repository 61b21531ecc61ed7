"""Models from timm."""

import difflib
from pathlib import Path
from typing import Any, NamedTuple

import timm
from torch import nn

from lookalike.encoders.hub import pin
from lookalike.encoders.networks.rescale import Rescale
from lookalike.encoders.record import HubWeights
from lookalike.errors import InvalidInputError


class Pretrained(NamedTuple):
    """A model's full name, its weights, and the input that they expect."""

    name: str
    weights: HubWeights
    side: int
    crop: float


def find_pretrained(name: str) -> Pretrained:
    config = _config(name)
    if not config.hf_hub_id:
        raise InvalidInputError(f"timm has no pretrained weights for {name!r} on the hub.")
    full_name = f"{config.architecture}.{config.tag}" if config.tag else config.architecture
    return Pretrained(
        full_name, pin(config.hf_hub_id), config.input_size[1], min(config.crop_pct, 1)
    )


def backbone(name: str, side: int, weights: Path | None, **options: Any) -> nn.Sequential:
    """Build a model without its classifier, behind the rescaling that it was trained with."""
    config = _config(name)
    if config.fixed_input_size:
        options["img_size"] = side
    try:
        model = timm.create_model(
            name,
            pretrained=weights is not None,
            pretrained_cfg_overlay={"file": weights},
            num_classes=0,
            **options,
        )
    except (TypeError, AssertionError) as error:
        raise InvalidInputError(
            f"timm cannot build {name!r} with these settings: {error}"
        ) from error
    return nn.Sequential(Rescale(config.mean, config.std), model)


def _config(name: str) -> Any:
    if timm.is_model(name) and ("." not in name or name in timm.list_pretrained()):
        return timm.get_pretrained_cfg(name)
    near = difflib.get_close_matches(name, timm.list_pretrained())
    hint = f" Did you mean {' or '.join(near)}?" if near else ""
    raise InvalidInputError(f"timm has no model {name!r}.{hint}")

"""Pretrained models from timm."""

import difflib
from pathlib import Path
from typing import Any, NamedTuple

import timm
from torch import nn

from lookalike.encoders.networks.rescale import Rescale
from lookalike.errors import InvalidInputError


def backbone(name: str, side: int, weights: Path | None, **options: Any) -> nn.Sequential:
    """Build a timm model without its classifier, behind the rescaling that it was trained with."""
    config = timm.get_pretrained_cfg(name)
    if config.fixed_input_size:
        options["img_size"] = side
    model = timm.create_model(
        name,
        pretrained=weights is not None,
        pretrained_cfg_overlay={"file": weights},
        num_classes=0,
        **options,
    )
    return nn.Sequential(Rescale(config.mean, config.std), model)


class PretrainedConfig(NamedTuple):
    model: str
    hf_hub_id: str
    side: int
    crop: float


def pretrained_config(name: str) -> PretrainedConfig:
    """Look up where a model's weights are, and the input that they expect."""
    known = timm.list_pretrained(f"{name}.*" if "." not in name else name)
    config = timm.get_pretrained_cfg(name) if known else None
    if config is None or not config.hf_hub_id:
        near = difflib.get_close_matches(name, timm.list_pretrained())
        hint = f" Did you mean {' or '.join(near)}?" if near else ""
        raise InvalidInputError(f"timm has no pretrained model {name!r} on the hub.{hint}")
    model = f"{config.architecture}.{config.tag}" if config.tag else config.architecture
    return PretrainedConfig(model, config.hf_hub_id, config.input_size[1], min(config.crop_pct, 1))

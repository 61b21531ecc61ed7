"""The optimiser of a recipe, and its learning rate."""

import math

import torch
from torch import nn

from lookalike.training.recipe import Recipe

_WARM_UP = 0.03


def build_optimiser(network: nn.Module, recipe: Recipe) -> torch.optim.Optimizer:
    parameters, decay = network.parameters(), recipe.weight_decay
    if recipe.optimiser == "sgd":
        sgd = torch.optim.SGD(parameters, recipe.learning_rate, 0.9, weight_decay=decay, fused=True)
        # If fp16 overflows in the first step, the fused kernel leaves its own buffers unwritten.
        for parameter in network.parameters():
            sgd.state[parameter]["momentum_buffer"] = torch.zeros_like(parameter)
        return sgd
    return torch.optim.AdamW(parameters, recipe.learning_rate, weight_decay=decay, fused=True)


def learning_rate(recipe: Recipe, step: int, steps: int) -> float:
    if recipe.optimiser == "sgd":
        return recipe.learning_rate
    rising = min(1, (step + 1) / (_WARM_UP * steps))
    return recipe.learning_rate * rising * (1 + math.cos(math.pi * step / steps)) / 2

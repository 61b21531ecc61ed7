"""One rank's part of a training run: its copy of the network, and its shard of the bank."""

import math
from pathlib import Path

import torch
from timm.layers import convert_sync_batchnorm
from torch import Tensor, nn

from lookalike.arrays import Floats, Integers
from lookalike.encoders.networks.instance import InstanceNetwork
from lookalike.errors import DivergedError
from lookalike.training.augment.marks import augment_marks, augment_marks_gently
from lookalike.training.augment.photos import augment_photos
from lookalike.training.augment.random_params import DRAWS, RandomParams
from lookalike.training.bank import BankShard
from lookalike.training.canvases import Canvases
from lookalike.training.nce import nce
from lookalike.training.optimiser import build_optimiser, learning_rate
from lookalike.training.precision import half_precision
from lookalike.training.ranks import Ranks, generator
from lookalike.training.recipe import Recipe
from lookalike.training.small_maps import use_matrix_products
from lookalike.training.softmax import softmax

_AUGMENTATIONS = {"photos": augment_photos, "marks": augment_marks, "gentle": augment_marks_gently}
# Keys that keep the random streams apart.
_ORDER, _DICE, _NOISE = 1, 2, 3
_ENCODED_AT_A_TIME = 256


def synchronise_batch_norm(network: nn.Module) -> nn.Module:
    """torch's own conversion would drop the activations that timm keeps inside its norms."""
    converted: nn.Module = convert_sync_batchnorm(network)
    return converted


class Trainer:
    """Everything random depends on the seed, the step and the sample, and never on the ranks.

    Args:
        canvases: one for each instance, as `recipe.stored` prepares them.
        start: pretrained weights for the backbone.
        teacher_targets: the teacher's unit vector for each instance, if the recipe has one.
    """

    def __init__(
        self,
        recipe: Recipe,
        canvases: Canvases,
        device: torch.device,
        start: Path | None = None,
        teacher_targets: Floats | None = None,
        mixed_precision: bool = True,
    ) -> None:
        self.recipe, self.canvases, self.device = recipe, canvases, device
        self.teacher_targets, self.ranks = teacher_targets, Ranks.current()
        self.steps_per_epoch = math.ceil(len(canvases) / recipe.batch)
        self.steps_done = 0
        self.log_z: float | None = None
        dimension = recipe.architecture.dimension
        self.bank = BankShard(len(canvases), dimension, recipe.seed, self.ranks, device)

        torch.manual_seed(recipe.seed)
        self.network = InstanceNetwork(recipe.architecture, recipe.preparation.side)
        if start:
            self.network.start_from(start)
        if device.type == "cpu":
            use_matrix_products(self.network)
        self.network.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._model = self._distributed(self.network)
        self.optimiser = build_optimiser(self.network, recipe)
        self.half = half_precision(device) if mixed_precision else None
        self.scaler = torch.GradScaler(device.type, enabled=self.half is torch.float16)
        self._order = -1, torch.empty(0)

    @property
    def total_steps(self) -> int:
        return self.recipe.epochs * self.steps_per_epoch

    def step(self) -> float:
        """Train on the next batch, and return its loss. If that is not finite, nothing changes."""
        instances, count = self._next_batch()
        own = self.ranks.share(len(instances))
        features = self._forward(instances, slice(own.start, own.stop))
        instances = instances[:count].to(self.device)
        everyones = self.ranks.gather(features.detach())[:count]
        loss, gradient = self._loss(everyones, instances)
        if not math.isfinite(value := loss.item()):
            raise DivergedError(
                f"The loss is {value} at step {self.steps_done + 1}. The last checkpoint is "
                "unharmed. Use --restart with a lower learning_rate."
            )

        gradient = gradient[own.start : own.stop]
        # DistributedDataParallel averages over the ranks what should be summed.
        surrogate = (features[: len(gradient)] * gradient).sum() * self.ranks.size
        for group in self.optimiser.param_groups:
            group["lr"] = learning_rate(self.recipe, self.steps_done, self.total_steps)
        self.optimiser.zero_grad()
        self.scaler.scale(surrogate).backward()
        self.scaler.step(self.optimiser)
        self.scaler.update()
        embeddings = everyones[:, : self.recipe.architecture.dimension]
        self.bank.update(instances, embeddings, self.recipe.bank_momentum)
        self.steps_done += 1
        return value

    @torch.inference_mode()
    def encode(self, rows: Integers) -> Floats:
        """What the encoder would make of some rows of the file of canvases."""
        canvases, side = Canvases(self.canvases.pixels, rows), self.recipe.preparation.side
        parts = []
        for start in range(0, len(canvases), _ENCODED_AT_A_TIME):
            stored = torch.from_numpy(canvases[start : start + _ENCODED_AT_A_TIME]).to(self.device)
            images = nn.functional.adaptive_avg_pool2d(stored.permute(0, 3, 1, 2).float(), side)
            with self._autocast():
                parts.append(self.network.eval()(images.permute(0, 2, 3, 1)).float().cpu())
        return torch.cat(parts).numpy()

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, self.half, enabled=self.half is not None)

    def _distributed(self, network: nn.Module) -> nn.Module:
        if self.ranks.size == 1:
            return network
        if self.device.type == "cuda":
            network = synchronise_batch_norm(network)
        return nn.parallel.DistributedDataParallel(network, gradient_as_bucket_view=True)

    def _next_batch(self) -> tuple[Tensor, int]:
        """Instances for all ranks in equal parts, and how many of them are the batch.

        The rest only fill it up, so that batch norm and the collectives always see the same size.
        """
        epoch, place = divmod(self.steps_done, self.steps_per_epoch)
        total, batch = len(self.canvases), min(self.recipe.batch, len(self.canvases))
        if self._order[0] != epoch:
            self._order = (
                epoch,
                torch.randperm(total, generator=generator(self.recipe.seed, _ORDER, epoch)),
            )
        size = max(2, math.ceil(batch / self.ranks.size)) * self.ranks.size
        places = (place * batch + torch.arange(size)) % total
        return self._order[1][places], min(batch, total - place * batch)

    def _forward(self, instances: Tensor, own: slice) -> Tensor:
        draws = torch.rand(len(instances), DRAWS, generator=self._generator(_DICE))[own]
        canvases = torch.from_numpy(self.canvases[instances[own].numpy()]).to(self.device)
        images = canvases.permute(0, 3, 1, 2).contiguous().float().div_(255)
        augment, side = _AUGMENTATIONS[self.recipe.augmentation], self.recipe.preparation.side
        images = augment(images, side, RandomParams(draws.to(self.device))) * 255
        self._model.train()
        if self.recipe.freeze_batch_norm:
            for module in self.network.modules():
                if isinstance(module, nn.modules.batchnorm._BatchNorm):
                    module.eval()
        with self._autocast():
            features: Tensor = self._model(images.permute(0, 2, 3, 1).contiguous())
        return features

    def _loss(self, outputs: Tensor, instances: Tensor) -> tuple[Tensor, Tensor]:
        """The batch's loss, and its gradient by the outputs: embeddings beside imitations."""
        features, imitations = outputs.tensor_split([self.recipe.architecture.dimension], dim=1)
        loss, gradient = self._instance_loss(features, instances)
        if self.teacher_targets is None:
            return loss, gradient
        teacher_targets = torch.from_numpy(self.teacher_targets[instances.cpu().numpy()]).to(
            self.device
        )
        pull = self.recipe.imitation / len(teacher_targets) * teacher_targets
        loss = loss + self.recipe.imitation - (pull * imitations).sum()
        return loss, torch.cat([gradient, -pull], dim=1)

    def _instance_loss(self, features: Tensor, instances: Tensor) -> tuple[Tensor, Tensor]:
        temperature = self.recipe.temperature
        if self.recipe.loss == "softmax":
            return softmax(features, instances, self.bank, temperature)
        if self.bank.total < self.recipe.fixed_z_from:
            self.log_z = None
        shape = len(instances), self.recipe.negatives
        noise = torch.randint(
            self.bank.total,
            shape,
            generator=self._generator(_NOISE, self.device),
            device=self.device,
        )
        loss, gradient, self.log_z = nce(
            features, instances, noise, self.bank, temperature, self.log_z
        )
        return loss, gradient

    def _generator(self, stream: int, device: torch.device | str = "cpu") -> torch.Generator:
        return generator(self.recipe.seed, stream, self.steps_done, device=device)

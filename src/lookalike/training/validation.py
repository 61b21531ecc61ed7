"""Measuring a network on labelled images while it trains."""

from dataclasses import dataclass

import numpy as np
import torch
from torch.nn.functional import adaptive_avg_pool2d

from lookalike.arrays import Integers
from lookalike.collections.view_table import ViewTable
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.results import Protocol, QuerySet, Split
from lookalike.projection import Projection
from lookalike.search.gallery import Gallery
from lookalike.search.scoring import view_weights
from lookalike.training.canvases import Canvases
from lookalike.training.trainer import Trainer

_BATCH = 256


@dataclass(frozen=True, eq=False)
class Validation:
    """A gallery of labelled images and distractors.

    Attributes:
        rows: of each of its views, in the file of canvases.
        offsets: of each image among those views.
        images: each item's image.
        trained_on: which views are also instances. Only they fit the projection.
    """

    query_sets: tuple[QuerySet, ...]
    rows: Integers
    views: ViewTable
    offsets: Integers
    images: dict[str, int]
    trained_on: Integers

    def mean_average_precisions(self, trainer: Trainer) -> dict[str, float]:
        recipe, features = trainer.recipe, self._features(trainer)
        projection = Projection.fit(features[self.trained_on], recipe.whitening)
        vectors = projection(features) * view_weights(self.views, recipe.scoring)
        corpus = Corpus.in_memory("", Gallery(vectors, self.offsets), self.images, recipe.scoring)
        return {each.name: evaluate(corpus, each, _protocol(each)).map for each in self.query_sets}

    @torch.inference_mode()
    def _features(self, trainer: Trainer) -> np.ndarray:
        canvases, network, parts = (
            Canvases(trainer.canvases.pixels, self.rows),
            trainer.network.eval(),
            [],
        )
        for start in range(0, len(canvases), _BATCH):
            stored = torch.from_numpy(canvases[start : start + _BATCH]).to(trainer.device)
            images = adaptive_avg_pool2d(
                stored.permute(0, 3, 1, 2).float(), trainer.recipe.preparation.side
            )
            with torch.autocast(
                trainer.device.type, trainer.half, enabled=trainer.half is not None
            ):
                parts.append(network(images.permute(0, 2, 3, 1)).float().cpu())
        return torch.cat(parts).numpy()


def _protocol(query_set: QuerySet) -> Protocol:
    splits = {label.split for label in query_set.labels}
    return Protocol.SPLIT if splits == set(Split) else Protocol.DEFAULT

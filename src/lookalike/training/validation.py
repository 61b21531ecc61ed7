"""Measuring a network on labelled images while it trains."""

from dataclasses import dataclass

from lookalike.arrays import Floats, Integers
from lookalike.encoders.projection import Projection
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.results import Protocol, QuerySet, Split
from lookalike.index.gallery import Gallery
from lookalike.index.view_table import ViewTable
from lookalike.index.weights import shareable, weighted
from lookalike.training.recipe import Recipe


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

    def mean_average_precisions(self, features: Floats, recipe: Recipe) -> dict[str, float]:
        """`features` has a row for each of `rows`."""
        parts = shareable(self.views[self.trained_on], recipe.scoring)
        projection = Projection.fit(
            features[self.trained_on], recipe.whitening_by_block, parts=parts
        )
        vectors = weighted(projection(features), self.views, recipe.scoring, projection)
        corpus = Corpus.in_memory("", Gallery(vectors, self.offsets), self.images, recipe.scoring)
        return {each.name: evaluate(corpus, each, _protocol(each)).map for each in self.query_sets}


def _protocol(query_set: QuerySet) -> Protocol:
    splits = {label.split for label in query_set.labels}
    return Protocol.SPLIT if splits == set(Split) else Protocol.DEFAULT

"""When a collection needs a new space or a longer graph, and building those."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Integers
from lookalike.catalog.catalog import Catalog
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.projection import Projection
from lookalike.encoders.record import fingerprint
from lookalike.errors import InvalidInputError
from lookalike.index.graph import GraphRecord, extend_graph
from lookalike.index.space import Fit, Space
from lookalike.index.weights import shareable
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.snapshot import Snapshot
from lookalike.tasks import IN_PROCESS, Workers

# A fit on more images than this gets no better.
_ENOUGH_IMAGES = 20_000
# A projection is fitted again once the images that have arrived since are this share of those that
# were there. A full sample is slower to go stale.
_OUTGROWN, _OUTGROWN_SAMPLE = 0.25, 1
_MOST_DEAD = 0.5
# Every search scans the rows outside the graph. This many take it a millisecond or two.
_MOST_RECENT = 4096


@dataclass(frozen=True)
class SpaceBuilder:
    """Builds for the distinct `images` of a coming version, whose features must be stored.

    Attributes:
        held_out: gives the images that no projection may be fitted on.
    """

    folder: CollectionFolder
    catalog: Catalog
    images: Integers
    held_out: Callable[[], Integers]
    workers: Workers = IN_PROCESS

    @classmethod
    def of(cls, live: Snapshot, workers: Workers = IN_PROCESS) -> SpaceBuilder:
        """For the images of a version that is already there."""
        return cls(live.folder, live.catalog, live.links.distinct_images(), live.held_out, workers)

    def is_outgrown(self, space: Space) -> bool:
        among, share = space.fit.among, _OUTGROWN
        if among >= _ENOUGH_IMAGES:
            share = _OUTGROWN_SAMPLE
        fitted = space.encoder.record.whitening is not None
        return fitted and len(self.images) > 0 and self._arrivals(space) > share * among

    def is_mostly_dead(self, space: Space) -> bool:
        return len(self.images) < (1 - _MOST_DEAD) * len(space.vectors().images)

    def renewed(self, space: Space, url: str | None = None) -> Space | None:
        """A new space if this one no longer serves, or is to move to the server at `url`."""
        server = GraphRecord.load(space.folder).server
        own_url = server.url if server else None
        if self.is_outgrown(space):
            return self.fitted(space.encoder, url or own_url)
        if not self.is_mostly_dead(space) and url in (None, own_url):
            return None
        # Keeping the projection keeps the embeddings that clients hold valid.
        fit = space.fit.model_copy(update={"settled": len(self.images) - self._arrivals(space)})
        return self._build(space.encoder, space.projection, fit, url or own_url)

    def fitted(self, encoder: Encoder, url: str | None) -> Space:
        record, projection = encoder.record, Projection({})
        fittable = np.setdiff1d(self.images, self.held_out(), assume_unique=True)
        if record.whitening and len(self.images):
            if not len(fittable):
                raise InvalidInputError(
                    "Every image is held out, so none is left to fit the projection on."
                )
            sample = self.catalog.digests(self.catalog.fair_sample(fittable, _ENOUGH_IMAGES))
            views, features = self.folder.features(encoder).gather(sample)
            words, parts = record.siglip is not None, shareable(views, record.scoring)
            projection = Projection.fit(features, record.whitening, words, parts)
        name = f"{fingerprint(record)}-{projection.fingerprint}"
        fit = Fit(fingerprint=name, among=len(fittable), settled=len(self.images))
        return self._build(encoder, projection, fit, url)

    def fill(self, space: Space) -> None:
        features = self.folder.features(space.encoder)
        space.add(self.images, self.catalog.digests, features, self.workers.here)

    def merge_recent(self, space: Space, url: str | None = None) -> None:
        extend_graph(space.folder, self.folder.settings, url, self.workers)

    def _build(self, encoder: Encoder, projection: Projection, fit: Fit, url: str | None) -> Space:
        space = Space.create(self.folder.spaces, self.folder.settings, encoder, projection, fit)
        self.fill(space)
        self.merge_recent(space, url)
        return space

    def _arrivals(self, space: Space) -> int:
        vectors = space.vectors()
        coming = int(np.count_nonzero(vectors.positions(self.images) < 0))
        return len(vectors.images) + coming - space.fit.settled


def graph_is_behind(space: Space) -> bool:
    """Whether many rows are outside it, or it is on loan from the collection that was copied."""
    graph = GraphRecord.load(space.folder)
    borrowed = graph.server is not None and not graph.server.belongs_to(space.folder)
    return borrowed or len(space.vectors().views) - graph.rows > _MOST_RECENT

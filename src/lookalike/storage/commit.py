"""The one way in which a collection gets a new version."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Integers
from lookalike.catalog.draft import Draft
from lookalike.catalog.links import Links
from lookalike.catalog.version import Indexed, Version
from lookalike.encoders.record import Scoring
from lookalike.index.space import Space
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.names import names_are_behind
from lookalike.storage.snapshot import Snapshot
from lookalike.storage.spaces import SpaceBuilder, graph_is_behind

# The settings of scoring that change no stored vector.
RANKING = {"neighbours", "power", "turned_weight", "regions", "reading"}
# Up to this many images a new space takes seconds, so a change builds the one that it calls for.
_FEW_IMAGES = 2048


class Committed[T](NamedTuple):
    """What the edit returned, the live version, and whether a compaction would find work."""

    result: T
    version: Version
    untidy: bool = False


def commit[T](
    folder: CollectionFolder,
    edit: Callable[[Draft], T],
    *,
    space: Space | None = None,
    scoring: Scoring | None = None,
    known: Snapshot | None = None,
    history: bool = True,
) -> Committed[T]:
    """Apply a change atomically. One that changes nothing makes no version.

    Args:
        edit: writes the marks, and sees to it that their images' features are stored.
        space: one that was built aside, to switch to. It gets the images that it still lacks.
        scoring: its ranking takes the place of the live one.
        known: an earlier version, which spares reading the whole of this one.
        history: false to keep no earlier version.
    """
    with folder.committing():
        if not (space or folder.exists()):
            raise folder.not_found()
        with folder.draft() as draft:
            result, index = edit(draft), draft.base.index
            ranking = scoring.model_dump(include=RANKING) if scoring else index.ranking
            if not (draft.changed or space or ranking != index.ranking):
                return Committed(result, draft.base)
            version = draft.finish()
            links = Links.of(draft.catalog, version, known.links if known else None)
            images = links.distinct_images()
            builder = SpaceBuilder(
                folder, draft.catalog, images, lambda: links.held_out(draft.catalog)
            )
            if not space:
                reusable = known and known.space.name == index.space
                space = known.space if known and reusable else folder.space(index.space)
                if len(images) <= _FEW_IMAGES or not space.fit.among:
                    space = builder.renewed(space) or space
            builder.fill(space)
            version.index = describe(space, images, ranking)
            draft.publish(history)
        folder.announce()
        stale = builder.is_outgrown(space) or builder.is_mostly_dead(space)
        behind = graph_is_behind(space) or names_are_behind(folder, version)
        return Committed(result, version, stale or behind)


def describe(space: Space, images: Integers, ranking: dict[str, bool | int | float]) -> Indexed:
    vectors = space.vectors()
    return Indexed(
        space=space.name,
        fingerprint=space.fit.fingerprint,
        encoder=space.encoder.record.name,
        ranking=ranking,
        dimension=vectors.gallery.vectors.shape[1],
        images=len(images),
        views=int(np.diff(vectors.gallery.offsets)[vectors.positions(images)].sum()),
    )

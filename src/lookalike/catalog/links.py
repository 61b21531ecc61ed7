"""Which marks a version holds, and their images, as arrays."""

from typing import NamedTuple

import numpy as np

from lookalike.arrays import Flags, Integers
from lookalike.catalog.catalog import Catalog
from lookalike.catalog.version import Version

_LINKS = "SELECT group_concat(revision), group_concat(image) FROM links"
_REVISIONS = "revision > ? AND revision <= ?"


class Links(NamedTuple):
    """`alive` is by revision. The mark `revisions[i]` has the image `images[i]`."""

    version: int
    alive: Flags
    revisions: Integers
    images: Integers

    @classmethod
    def of(cls, catalog: Catalog, version: Version, earlier: Links | None = None) -> Links:
        """If `earlier` is of a kept version before this one, only the changes since are read."""
        kept = "SELECT 1 FROM versions WHERE number = ? AND number <= ?"
        if not (earlier and catalog.run(kept, earlier.version, version.number)):
            earlier = cls(0, np.zeros(1, bool), np.empty(0, np.int64), np.empty(0, np.int64))
        new = len(earlier.alive) - 1, version.last_revision
        alive = np.concatenate([earlier.alive, np.zeros(new[1] - new[0], bool)])
        alive[catalog.revisions(*new)] = True
        [dead] = catalog.numbers(
            "SELECT group_concat(revision) FROM marks WHERE died > ? AND died <= ?",
            earlier.version,
            version.number,
        )
        alive[dead] = False
        added = catalog.numbers(f"{_LINKS} WHERE {_REVISIONS}", *new)
        revisions, images = map(np.concatenate, zip(earlier[2:], added, strict=True))
        held = alive[revisions]
        return cls(version.number, alive, revisions[held], images[held])

    def distinct_images(self) -> Integers:
        return np.flatnonzero(np.bincount(self.images))

    def held_out(self, catalog: Catalog) -> Integers:
        last = len(self.alive) - 1
        revisions, images = catalog.numbers(f"{_LINKS} WHERE held_out AND {_REVISIONS}", 0, last)
        return np.unique(images[self.alive[revisions]])

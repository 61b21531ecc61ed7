"""What an evaluation ranks: a collection's version, or vectors held in memory."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lookalike.arrays import Integers
from lookalike.encoders.record import Scoring
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.index.gallery import Gallery
from lookalike.storage.snapshot import Snapshot
from lookalike.text.ids import spellings

type Bundle = tuple[int, ...]


class Names(Protocol):
    def find(self, id: str) -> tuple[str, int] | None:
        """The stored spelling of an id, and its column."""

    def ids(self, column: int) -> list[str]: ...


@dataclass(frozen=True, eq=False)
class Corpus:
    """A ranking has a column for each image, and then one for each of `bundles`.

    Attributes:
        copies: how many items each column stands for.
        fitted_on: whether a projection may have learned from an item.
        bundles: the images of the marks that have several. Such a mark scores as its best one.
    """

    version: str
    gallery: Gallery
    copies: Integers
    scoring: Scoring
    names: Names
    fitted_on: Callable[[str], bool]
    bundles: Sequence[Bundle] = ()

    @classmethod
    def of(cls, snapshot: Snapshot) -> Corpus:
        record, revisions = snapshot.encoder.record, snapshot.links.revisions
        shared = np.bincount(revisions)[revisions] > 1
        starts = np.flatnonzero(np.diff(revisions[shared], prepend=-1))
        runs = np.split(snapshot.positions[shared], starts)[1:]
        bundles = Counter(tuple(sorted(run.tolist())) for run in runs)
        alone = np.bincount(snapshot.positions[~shared], minlength=len(snapshot.gallery))

        def fitted_on(id: str) -> bool:
            held_out = all(file.held_out for file in snapshot.mark(id).images)
            return record.whitening is not None and not held_out

        return cls(
            snapshot.version.name,
            snapshot.gallery,
            np.concatenate([alone, np.array(list(bundles.values()), alone.dtype)]),
            record.scoring,
            _StoredNames(snapshot, list(bundles)),
            fitted_on,
            list(bundles),
        )

    @classmethod
    def in_memory(
        cls, name: str, gallery: Gallery, images: Mapping[str, int], scoring: Scoring
    ) -> Corpus:
        """`images` gives each item's place in `gallery`."""
        copies = np.bincount(list(images.values()), minlength=len(gallery))
        return cls(name, gallery, copies, scoring, _NamesInMemory(images), lambda _: False)

    def images(self, column: int) -> Bundle:
        return (column,) if column < len(self.gallery) else self.bundles[column - len(self.gallery)]


class _StoredNames:
    def __init__(self, snapshot: Snapshot, bundles: Sequence[Bundle]) -> None:
        self._snapshot, self._bundles = snapshot, dict(enumerate(bundles, len(snapshot.gallery)))
        self._columns = {bundle: column for column, bundle in self._bundles.items()}

    def find(self, id: str) -> tuple[str, int] | None:
        try:
            stored, images = self._snapshot.locate(id)
        except NotFoundError, InvalidInputError:
            return None
        return stored, self._columns.get(tuple(images), images[0])

    def ids(self, column: int) -> list[str]:
        image = self._bundles.get(column, (column,))[0]
        marks = self._snapshot.marks_with(image, self._snapshot.select())
        return [mark.id for mark, _ in marks if self.find(mark.id) == (mark.id, column)]


class _NamesInMemory:
    def __init__(self, images: Mapping[str, int]) -> None:
        self._images = images

    def find(self, id: str) -> tuple[str, int] | None:
        return next(((s, self._images[s]) for s in spellings(id) if s in self._images), None)

    def ids(self, column: int) -> list[str]:
        return self._by_image[column]

    @functools.cached_property
    def _by_image(self) -> dict[int, list[str]]:
        ids = defaultdict(list)
        for id, image in sorted(self._images.items()):
            ids[image].append(id)
        return ids

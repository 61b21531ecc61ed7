"""What an evaluation ranks: a collection's version, or vectors held in memory."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.encoders.record import Scoring
from lookalike.index.gallery import Gallery, rows_with
from lookalike.limits import MAX_QUERY_NAMES
from lookalike.records import By
from lookalike.search.calibration import backgrounds
from lookalike.search.fusion import fuse
from lookalike.search.name_retrieval import NameRetrieval
from lookalike.search.question import asks_with_wording
from lookalike.storage.snapshot import Snapshot
from lookalike.text.ids import spellings

# Up to this many wordings are all scored for a query. Of more, those beyond it count as unlike.
_NAME_DEPTH = 20_000


class Items(Protocol):
    """An item has a column in each ranking."""

    def find(self, id: str) -> tuple[str, int] | None:
        """The stored spelling of an id, and its column."""

    def ids(self, columns: Integers) -> list[str]: ...

    def was_fitted_on(self, id: str) -> bool:
        """Whether a projection may have learned from it."""


# From a query's column, its vectors, every column's picture score and those ranked, to the scores.
type Rescore = Callable[[int, Floats, Floats, Flags], Floats]


@dataclass(frozen=True, eq=False)
class Corpus:
    """The item `columns[i]` has the image `images[i]`, and scores as its best one. They rise.

    Attributes:
        ranked: by column.
        rescore: adds the wording, if that counts.
    """

    version: str
    gallery: Gallery
    columns: Integers
    images: Integers
    ranked: Flags
    scoring: Scoring
    items: Items
    rescore: Rescore | None = None

    @classmethod
    def of(cls, snapshot: Snapshot, by: By | None = None) -> Corpus:
        """Its columns are the revisions."""
        links, ranked = snapshot.links, np.zeros_like(snapshot.links.alive)
        ranked[links.revisions] = True
        marks = _StoredItems(snapshot, by)
        worded = by is not By.PICTURE and (
            asks_with_wording(snapshot, by) or snapshot.version.counts.word_marks > 0
        )
        if worded:
            ranked[snapshot.names.borne_by(links.alive).revisions] = True
        shown = snapshot.gallery, links.revisions, snapshot.positions
        scoring, rescore = snapshot.encoder.record.scoring, marks.rescore if worded else None
        return cls(snapshot.version.name, *shown, ranked, scoring, marks, rescore)

    @classmethod
    def in_memory(
        cls, name: str, gallery: Gallery, images: Mapping[str, int], scoring: Scoring
    ) -> Corpus:
        """`images` gives each item's place in `gallery`."""
        shown = gallery, np.arange(len(images)), np.array(list(images.values()))
        return cls(name, *shown, np.ones(len(images), bool), scoring, _ItemsInMemory(list(images)))

    def images_of(self, column: int) -> Integers:
        return np.sort(self.images[rows_with(self.columns, np.array([column]))])


@dataclass(frozen=True)
class _StoredItems:
    snapshot: Snapshot
    by: By | None

    def find(self, id: str) -> tuple[str, int] | None:
        marks = self.snapshot.marks
        mark = marks.find(id)
        revision = marks.revision_of(mark.id) if mark and mark.is_item else None
        return (mark.id, revision) if mark and revision and (mark.images or mark.names) else None

    def ids(self, columns: Integers) -> list[str]:
        return self.snapshot.catalog.ids(columns)

    def was_fitted_on(self, id: str) -> bool:
        held_out = all(file.held_out for file in self.snapshot.mark(id).images)
        return self.snapshot.encoder.record.whitening is not None and not held_out

    def rescore(self, column: int, vectors: Floats, pictures: Floats, ranked: Flags) -> Floats:
        """As a search by that item's id ranks."""
        snapshot, mark = self.snapshot, self.snapshot.marks.revision(column)
        wordings = mark.wordings()[:MAX_QUERY_NAMES]
        if not wordings or (mark.images and not asks_with_wording(snapshot, self.by)):
            return np.zeros_like(pictures) if self.by is By.NAME else pictures
        retrieval = NameRetrieval(snapshot, snapshot.select(), wordings)
        scored, _ = retrieval.to_depth(_NAME_DEPTH)
        worded = retrieval.by_mark(scored, snapshot.names.bearers_of(scored.wordings, ranked))
        names = np.zeros(len(pictures))
        names[worded.bearers.revisions] = worded.scores
        if self.by is By.NAME or not mark.images:
            return names
        [background] = backgrounds(Gallery.of([vectors]), snapshot.sample)
        scores = np.full(len(pictures), -np.inf)
        scores[ranked] = fuse(pictures[ranked], names[ranked], background)
        return scores


class _ItemsInMemory:
    def __init__(self, ids: list[str]) -> None:
        self._ids, self._columns = ids, {id: column for column, id in enumerate(ids)}

    def find(self, id: str) -> tuple[str, int] | None:
        return next(((s, self._columns[s]) for s in spellings(id) if s in self._columns), None)

    def ids(self, columns: Integers) -> list[str]:
        return [self._ids[column] for column in columns.tolist()]

    def was_fitted_on(self, id: str) -> bool:
        return False

"""One version of a collection, as searches, watches and evaluations read it."""

import threading
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.catalog.catalog import Catalog, Marks
from lookalike.catalog.filters import parse_filters
from lookalike.catalog.links import Links
from lookalike.catalog.marks import StoredMark
from lookalike.catalog.matching import Matcher, Matches
from lookalike.catalog.version import Version
from lookalike.encoders.encoder import Encoder
from lookalike.errors import DamagedError, InvalidInputError, NotFoundError
from lookalike.index.gallery import Gallery, gather_runs, rows_with
from lookalike.index.graph import Graph
from lookalike.index.names.name_index import NameIndex
from lookalike.index.space import Space
from lookalike.index.view_table import to_views
from lookalike.records import Embedding
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.names import OpenNames

# How many images stand for the collection when false matches are estimated.
SAMPLE = 4096
_FILTERS_KEPT = 16


class Selection:
    """The marks that pass some filters, by revision, and their images, by position."""

    def __init__(self, matches: Matches, images: Flags, gallery: Gallery) -> None:
        self.marks, self.lacking, self.fields, self.unmatched = matches
        self.images = images
        self.view_flags: Flags = np.repeat(images, np.diff(gallery.offsets))
        self.views = int(np.count_nonzero(self.view_flags))

    @cached_property
    def rows(self) -> Integers:
        return np.flatnonzero(self.view_flags)


class NameSelection(NamedTuple):
    """Each wording's weight among selected marks, and how many word marks lack a filtered field."""

    weights: Floats
    wordings: int
    lacking: int


class Snapshot:
    """An image goes by its position in the space. Marks with the same bytes share one.

    Args:
        earlier: an earlier version, which spares reading all of this one.
    """

    def __init__(
        self,
        folder: CollectionFolder,
        catalog: Catalog,
        version: Version,
        space: Space,
        earlier: Snapshot | None = None,
    ) -> None:
        self.folder, self.catalog, self.version, self.space = folder, catalog, version, space
        self.marks = Marks(catalog, version.number, version.last_revision)
        self.encoder = ranking_applied(space.encoder, version)
        self.links: Links = Links.of(catalog, version, earlier.links if earlier else None)
        vectors = space.vectors()
        self.numbers, self.views, self.gallery = vectors
        self._position_of = vectors.position_table(int(self.links.images.max(initial=0)))
        # Of each link's image, and how many marks each image has. One with none is never a hit.
        self.positions: Integers = self._position_of[self.links.images]
        if (self.positions < 0).any():
            raise DamagedError(f"{space.folder} lacks vectors. Run `lookalike index --rebuild`.")
        self.copies: Integers = np.bincount(self.positions, minlength=len(self.gallery))
        self._selections: dict[tuple[str, ...], Selection] = {}
        self._name_selections = weakref.WeakKeyDictionary[Selection, NameSelection]()
        self._open_names: OpenNames | None = earlier._open_names if earlier else None
        self._names: NameIndex | None = None
        self._opening = threading.Lock()

    def mark(self, id: str) -> StoredMark:
        mark = self.marks.find(id)
        if mark and mark.is_item:
            return mark
        raise NotFoundError(
            f"There is no item {id!r}. An id is a key, or a path relative to the indexed folder."
        )

    def locate(self, id: str) -> tuple[str, list[int]]:
        """An item's id as it is stored, and its images."""
        mark = self.mark(id)
        if images := self.positions_of(file.digest for file in mark.images):
            return mark.id, images
        raise InvalidInputError(f"The mark {mark.id!r} has no image to search by.")

    def positions_of(self, digests: Iterable[bytes]) -> list[int]:
        return sorted({image for image in map(self.image_with, digests) if image is not None})

    def image_with(self, digest: bytes) -> int | None:
        number = self.catalog.image(digest) or 0
        position = int(self._position_of[number]) if number < len(self._position_of) else -1
        return position if position >= 0 and self.copies[position] else None

    def marks_with(self, image: int, selection: Selection) -> Iterator[tuple[StoredMark, bytes]]:
        """Those that are selected, by id, each with the image's digest."""
        rows = self.marks.showing(int(self.numbers[image])) if selection.images[image] else ()
        return ((self.marks.unpack(row[:-1]), row[-1]) for row in rows if selection.marks[row[0]])

    def held_out(self) -> Integers:
        return self.links.held_out(self.catalog)

    def vectors(self, image: int) -> Floats:
        return self.gallery.vectors[self.gallery.rows(image)].astype(np.float32)

    def embedding(self, *images: int) -> Embedding:
        rows = (
            self.gallery.rows(images[0])
            if len(images) == 1
            else gather_runs(self.gallery.offsets, np.array(images, np.int64))[0]
        )
        vectors = self.gallery.vectors[rows].astype(np.float32)
        return Embedding(self.space.fit.fingerprint, to_views(self.views[rows]), vectors)

    def thumbnail(self, digest: bytes) -> bytes:
        if self.image_with(digest) is None:
            raise NotFoundError(f"No mark has the image {digest.hex()[:64]}.")
        for jpeg in self.folder.thumbnails.get([digest]).values():
            return jpeg
        raise DamagedError(
            f"{self.folder.thumbnails.path} has lost a thumbnail. `lookalike index --rebuild` "
            "draws it again."
        )

    def select(self, where: tuple[str, ...] = ()) -> Selection:
        if not where:
            return self._everything
        if not (selection := self._selections.get(where)):
            conditions = parse_filters(where, self.version.fields)
            matcher = Matcher(self.marks, self.links)
            matches = matcher.match(conditions, self.version.counts.searchable)
            images = np.zeros(len(self.gallery), bool)
            images[self.positions[matches.passing[self.links.revisions]]] = True
            selection = Selection(matches, images, self.gallery)
            recent = list(self._selections.items())[-_FILTERS_KEPT:]
            self._selections = dict(recent) | {where: selection}
        return selection

    def select_names(self, selection: Selection) -> NameSelection:
        if not (known := self._name_selections.get(selection)):
            names, links, total = self.names, self.links, self.version.counts.word_marks
            weights = names.weights_among(selection.marks) if selection.fields else names.weights
            lacking = Matcher(self.marks, links).lacking(
                [(field, total - field.word_marks) for field in selection.fields],
                lambda: np.setdiff1d(names.borne_by(links.alive).revisions, links.revisions),
            )
            known = NameSelection(weights, int(np.count_nonzero(weights)), lacking)
            self._name_selections[selection] = known
        return known

    def images_of(self, revisions: Integers) -> Integers:
        return self.positions[rows_with(self.links.revisions, revisions)]

    @property
    def names(self) -> NameIndex:
        """Opened on first use."""
        with self._opening:
            if self._names is None:
                opened = OpenNames.load(self.folder, self.space.quick, self._open_names)
                self._open_names = opened.up_to(self.catalog, self.version)
                self._names = self._open_names.among(self.links)
            return self._names

    @cached_property
    def graph(self) -> Graph:
        return self.space.graph()

    @cached_property
    def recent(self) -> tuple[Integers, Floats]:
        """The live rows that the graph does not hold yet, and their vectors."""
        first = self.graph.record.rows
        rows = first + np.flatnonzero(self._everything.view_flags[first:])
        return rows, self.gallery.single(rows)

    @cached_property
    def sample(self) -> Gallery:
        numbers = self.catalog.fair_sample(self.numbers[self.copies > 0], SAMPLE)
        return self.gallery.take(np.sort(self._position_of[numbers]))

    @cached_property
    def _everything(self) -> Selection:
        return Selection(Matches(self.links.alive, 0, [], ()), self.copies > 0, self.gallery)


def read_digest(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError as error:
        raise InvalidInputError(f"{text[:80]!r} is no digest, which is hexadecimal.") from error


def ranking_applied(encoder: Encoder, version: Version) -> Encoder:
    scoring = encoder.record.scoring.model_copy(update=version.index.ranking)
    return Encoder(encoder.record.model_copy(update={"scoring": scoring}), encoder.weights)

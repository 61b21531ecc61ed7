"""One version of a collection, as searches, watches and evaluations read it."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from lookalike.arrays import Flags, Floats, Integers
from lookalike.catalog.catalog import Catalog, Marks
from lookalike.catalog.filters import parse_filters
from lookalike.catalog.links import Links
from lookalike.catalog.marks import StoredMark
from lookalike.catalog.matching import Matcher
from lookalike.catalog.version import Version
from lookalike.encoders.encoder import Encoder
from lookalike.errors import DamagedError, InvalidInputError, NotFoundError
from lookalike.index.gallery import Gallery, gather_runs
from lookalike.index.graph import Graph
from lookalike.index.space import Space
from lookalike.index.view_table import to_views
from lookalike.records import Embedding
from lookalike.storage.folder import CollectionFolder

# How many images stand for the collection when false matches are estimated.
SAMPLE = 4096
_FILTERS_KEPT = 16


class Selection:
    """The marks that pass some filters, by revision, and their images, by position."""

    def __init__(
        self,
        marks: Flags,
        images: Flags,
        gallery: Gallery,
        lacking: int = 0,
        unmatched: tuple[str, ...] = (),
    ) -> None:
        self.marks, self.images, self.lacking, self.unmatched = marks, images, lacking, unmatched
        self.view_flags: Flags = np.repeat(images, np.diff(gallery.offsets))
        self.views = int(np.count_nonzero(self.view_flags))

    @cached_property
    def rows(self) -> Integers:
        return np.flatnonzero(self.view_flags)


class Snapshot:
    """An image goes by its position in the space. Marks with the same bytes share one.

    Args:
        earlier: the links of an earlier version, which spare reading all of this one's.
    """

    def __init__(
        self,
        folder: CollectionFolder,
        catalog: Catalog,
        version: Version,
        space: Space,
        earlier: Links | None = None,
    ) -> None:
        self.folder, self.catalog, self.version, self.space = folder, catalog, version, space
        self.marks = Marks(catalog, version.number, version.last_revision)
        self.encoder = ranking_applied(space.encoder, version)
        self.links = Links.of(catalog, version, earlier)
        vectors = space.vectors()
        self.numbers, self.views, self.gallery = vectors
        self._position_of = vectors.position_table(int(self.links.images.max(initial=0)))
        # Of each link's image, and how many marks each image has. One with none is never a hit.
        self.positions: Integers = self._position_of[self.links.images]
        if (self.positions < 0).any():
            raise DamagedError(f"{space.folder} lacks vectors. Run `lookalike index --rebuild`.")
        self.copies: Integers = np.bincount(self.positions, minlength=len(self.gallery))
        self._selections: dict[tuple[str, ...], Selection] = {}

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
            passing, lacking, unmatched = matcher.match(conditions, self.version.counts.searchable)
            images = np.zeros(len(self.gallery), bool)
            images[self.positions[passing[self.links.revisions]]] = True
            selection = Selection(passing, images, self.gallery, lacking, unmatched)
            recent = list(self._selections.items())[-_FILTERS_KEPT:]
            self._selections = dict(recent) | {where: selection}
        return selection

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
        return Selection(self.links.alive, self.copies > 0, self.gallery)


def read_digest(text: str) -> bytes:
    try:
        return bytes.fromhex(text)
    except ValueError as error:
        raise InvalidInputError(f"{text[:80]!r} is no digest, which is hexadecimal.") from error


def ranking_applied(encoder: Encoder, version: Version) -> Encoder:
    scoring = encoder.record.scoring.model_copy(update=version.index.ranking)
    return Encoder(encoder.record.model_copy(update={"scoring": scoring}), encoder.weights)

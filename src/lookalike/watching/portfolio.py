"""A portfolio as a watch compares it: each mark's images and wordings, and whom it concerns."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.images.files import readable_images
from lookalike.records import By, Embedding, Mark, Name, Role
from lookalike.search.criteria import Criteria
from lookalike.search.question import Asker, asks_with_wording
from lookalike.text.cells import as_cells, as_names
from lookalike.text.names import caseless
from lookalike.text.roles import cell_with, classes_in, owners_in
from lookalike.watching.ledger import Ledger

_MARKS_PER_BATCH = 16

# Each text, and whether it was read in an image.
type Wordings = list[tuple[str, bool]]


class Terms(NamedTuple):
    """A mark's own classes and owners. Without any, every item concerns it."""

    classes: frozenset[int]
    owners: frozenset[str]

    def spelled(self) -> tuple[str, str]:
        return " ".join(map(str, sorted(self.classes))), " ".join(sorted(self.owners))

    def is_own(self, record: Mapping[str, str]) -> bool:
        return bool(self.owners and self.owners & owners_in(cell_with(Role.OWNER, record)))

    def is_elsewhere(self, record: Mapping[str, str]) -> bool:
        """An item whose classes are missing or unclear may be in any."""
        theirs = self.classes and classes_in(cell_with(Role.CLASS, record))
        return bool(theirs) and self.classes.isdisjoint(theirs or ())


@dataclass(frozen=True)
class WatchedMark:
    """Each image, name and image's reading is a probe, which goes by a hash of its content.

    Attributes:
        probes: all of them, with those that this run does not compare.
        names: those of them that are names.
    """

    label: str
    terms: Terms
    probes: tuple[bytes, ...]
    names: frozenset[bytes]
    pictures: Mapping[bytes, Embedding]
    wordings: Mapping[bytes, Wordings]


def name_probe(name: str) -> bytes:
    return hashlib.sha256(b"name\0" + caseless(name).encode()).digest()


def reading_probe(image: bytes) -> bytes:
    return hashlib.sha256(b"read\0" + image).digest()


def probes_of(marks: Iterable[Mark]) -> set[bytes]:
    """Those that take no encoding."""
    probes: set[bytes] = set()
    for mark in marks:
        probes.update(_images(mark, {}), map(name_probe, as_names(mark.names)))
    return probes


@dataclass
class Preparer:
    """Encodes and reads only the images that the ledger does not know.

    Attributes:
        failed: why a mark, or one of its images, cannot be screened.
        unclear: the marks whose classes cannot be read, each with its cell.
    """

    ledger: Ledger
    criteria: Criteria
    by: By | None
    failed: dict[str, str] = field(default_factory=dict)
    unclear: list[str] = field(default_factory=list)

    def __call__(self, marks: Iterable[Mark]) -> list[WatchedMark]:
        """Marks that differ only in what they are called count as one."""
        snapshot, distinct = self.criteria.snapshot, dict[object, WatchedMark]()
        reads = snapshot.encoder.record.reads and asks_with_wording(snapshot, self.by)
        vectors = self.ledger.embeddings(snapshot.space.fit.fingerprint)
        readings = self.ledger.readings() if reads else None
        for batch in itertools.batched(marks, _MARKS_PER_BATCH, strict=False):
            images = [_images(mark, self.failed) for mark in batch]
            new = {
                digest: data
                for its in images
                for digest, data in its.items()
                if digest not in vectors or (readings is not None and digest not in readings)
            }
            errors = self._encode(new, vectors, readings)
            for mark, its in zip(batch, images, strict=True):
                for digest in its.keys() & errors:
                    self.failed[mark.image_label] = errors[digest]
                    del its[digest]
                for each in self._watched(mark, {d: vectors[d] for d in its}, readings or {}):
                    distinct.setdefault((each.probes, each.terms), each)
        if not distinct:
            causes = [f", such as {label}: {why}" for label, why in self.failed.items()]
            raise InvalidInputError(
                f"The portfolio has no mark that can be read{''.join(causes[:1])}."
            )
        return list(distinct.values())

    def _encode(
        self,
        images: Mapping[bytes, bytes],
        vectors: dict[bytes, Embedding],
        readings: dict[bytes, Wordings] | None,
    ) -> dict[bytes, str]:
        """Adds to `vectors` and `readings`, and returns why some images are in neither."""
        ask, errors = Asker(self.criteria, By.PICTURE if readings is None else By.BOTH), {}
        for digest, question in zip(images, ask(list(images.values())), strict=True):
            if isinstance(question, LookalikeError):
                errors[digest] = str(question)
            elif question.picture:
                vectors[digest] = question.picture.embedding
                if readings is not None:
                    readings[digest] = list(question.wordings)
                    self.ledger.remember_reading(digest, readings[digest])
        return errors

    def _watched(
        self, mark: Mark, pictures: Mapping[bytes, Embedding], readings: Mapping[bytes, Wordings]
    ) -> Iterator[WatchedMark]:
        """As in a search, a name replaces the words in the images."""
        try:
            names = Name(names).texts if (names := list(as_names(mark.names))) else []
            terms = self._terms(mark)
        except LookalikeError as error:
            self.failed[mark.id] = str(error).rstrip(".")
            return
        named = {name_probe(name): [(name, False)] for name in names}
        read = {reading_probe(digest): readings.get(digest, []) for digest in pictures}
        probes = *pictures, *named, *read
        wordings = {probe: texts for probe, texts in (named or read).items() if texts}
        pictures = {} if self.by is By.NAME else pictures
        wordings = {} if self.by is By.PICTURE else wordings
        if pictures or wordings:
            yield WatchedMark(mark.id, terms, probes, frozenset(named), pictures, wordings)
        else:
            lacks = f"no {self.by}" if self.by in (By.NAME, By.PICTURE) else "no name and no image"
            self.failed.setdefault(mark.id, f"it has {lacks}")

    def _terms(self, mark: Mark) -> Terms:
        cells = as_cells(mark.id, mark.metadata)
        if (classes := classes_in(typed := cell_with(Role.CLASS, cells))) is None:
            self.unclear.append(f"{mark.id} ({typed[:40]!r})")
        return Terms(classes or frozenset(), owners_in(cell_with(Role.OWNER, cells)))


def _images(mark: Mark, failed: dict[str, str]) -> dict[bytes, bytes]:
    return {hashlib.sha256(data).digest(): data for data in readable_images(mark, failed)}

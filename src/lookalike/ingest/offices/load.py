"""Reading the offices' files among some sources, as a stream of pieces for the workers."""

import logging
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lookalike.errors import InvalidInputError
from lookalike.ingest.offices.documents import (
    PIECE_BYTES,
    BadFileError,
    ForeignFileError,
    Piece,
    cut,
    parse,
)
from lookalike.ingest.offices.record import OfficeRecord
from lookalike.ingest.sources import archives
from lookalike.ingest.sources.files import Failure, SourceFile, is_xml_name
from lookalike.ingest.sources.read import Reader
from lookalike.ingest.spool import Spool
from lookalike.progress import Progress
from lookalike.tasks import Map

_log = logging.getLogger(__name__)


@dataclass
class OfficeFiles:
    """The newest record of each mark in a run's files, by id.

    Attributes:
        failures: the records that could not be read.
        broken: the files that could not be read to their end.
        numbers: for each folder with a single record's file, that mark's number.
    """

    records: Spool[str, OfficeRecord] = field(default_factory=Spool)
    failures: list[Failure] = field(default_factory=list)
    broken: list[Failure] = field(default_factory=list)
    numbers: dict[str, str | None] = field(default_factory=dict)

    def load(
        self, files: Iterable[SourceFile], has_images: bool, progress: Progress, workers: Map
    ) -> list[SourceFile]:
        """Read one source's XML files and zip archives. Returns the archives that had records.

        Beside images alone, files of other kinds are only logged.
        """
        self.numbers.clear()
        reading, count = _Reading(self.broken), 0
        for parsed in workers(parse, _tasks(reading.pieces(files))):
            self.failures += parsed.failures
            self.broken += parsed.broken
            for name, record in parsed.records:
                self._keep(name, record)
            progress("Reading records", count := count + len(parsed.records), None)
        self.broken += reading.foreign if count or not has_images else ()
        self.broken += () if count or has_images else reading.unopened
        if passed := reading.unopened if count else has_images and reading.foreign:
            _log.info("Files that were passed over: %d, such as %s: %s.", len(passed), *passed[0])
        return reading.opened

    def _keep(self, name: str, record: OfficeRecord) -> None:
        folder, number = posixpath.dirname(name), record.id.partition("/")[2]
        self.numbers[folder] = number if self.numbers.get(folder, number) == number else None
        if not (old := self.records.get(record.id)) or old.stamp < record.stamp:
            self.records[record.id] = record


@dataclass
class _Reading:
    """One source's files, by what became of them."""

    broken: list[Failure]
    foreign: list[Failure] = field(default_factory=list)
    unopened: list[Failure] = field(default_factory=list)
    opened: list[SourceFile] = field(default_factory=list)

    def pieces(self, files: Iterable[SourceFile]) -> Iterator[Piece]:
        with Reader() as reader:
            for file in files:
                if is_xml_name(file.id):
                    yield from self._cut(reader, file.id, file.location)
                else:
                    yield from self._unpack(reader, file)

    def _unpack(self, reader: Reader, archive: SourceFile) -> Iterator[Piece]:
        """Only a zip in a folder or a bucket tells quickly what it holds."""
        quick = archive.id.lower().endswith(".zip") and "\0" not in archive.location
        try:
            members = list(reader.scan(archive.location)) if quick else []
        except InvalidInputError as error:
            self.broken.append(Failure(archive.id, str(error).rstrip(".")))
            return
        documents = (m for m in members if isinstance(m, SourceFile) and is_xml_name(m.id))
        for member in documents:
            for piece in self._cut(reader, f"{archive.id}/{member.id}", member.location):
                self.opened += [archive] * (archive not in self.opened[-1:])
                yield piece
        if archive not in self.opened[-1:]:
            reason = "it is an archive within a source. Name it as a source of its own"
            self.unopened.append(Failure(archive.id, reason))

    def _cut(self, reader: Reader, name: str, location: str) -> Iterator[Piece]:
        try:
            with reader.open(location) as stream:
                yield from cut(name, stream)
        except BadFileError as error:
            failures = self.foreign if isinstance(error, ForeignFileError) else self.broken
            failures.append(Failure(name, str(error)))
        except archives.ERRORS as error:
            self.broken.append(Failure(name, f"it is damaged or cut off ({error})"))


def _tasks(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    task, size = [], 0
    for piece in pieces:
        task.append(piece)
        if (size := size + len(piece.data)) >= PIECE_BYTES // 2:
            yield task
            task, size = [], 0
    if task:
        yield task

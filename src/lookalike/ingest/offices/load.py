"""Reading the offices' files among some sources, as a stream of pieces for the workers."""

import logging
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from lookalike.errors import InvalidInputError
from lookalike.ingest.offices.documents import PIECE_BYTES, BadFileError, Piece, cut, parse
from lookalike.ingest.offices.record import OfficeRecord
from lookalike.ingest.sources import archives
from lookalike.ingest.sources.files import Failure, SourceFile, is_xml_name
from lookalike.ingest.sources.read import Reader, is_archive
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

        Beside images alone, what cannot be read is taken for no office's, and is only logged.
        """
        opened: dict[str, SourceFile] = {}
        broken: list[Failure] = []
        self.numbers.clear()
        count = 0
        for parsed in workers(parse, _tasks(_pieces(files, opened, broken))):
            self.failures += parsed.failures
            for name, record in parsed.records:
                self._keep(name, record)
            progress("Reading records", count := count + len(parsed.records), None)
        if count or not has_images:
            self.broken += broken
        elif broken:
            _log.info("Passed over %d XML or zip files, such as %s: %s.", len(broken), *broken[0])
        return list(opened.values())

    def _keep(self, name: str, record: OfficeRecord) -> None:
        folder, number = posixpath.dirname(name), record.id.partition("/")[2]
        self.numbers[folder] = number if self.numbers.get(folder, number) == number else None
        if not (old := self.records.get(record.id)) or old.stamp < record.stamp:
            self.records[record.id] = record


def _pieces(
    files: Iterable[SourceFile], opened: dict[str, SourceFile], broken: list[Failure]
) -> Iterator[Piece]:
    with Reader() as reader:
        for file in files:
            try:
                members: list[SourceFile | Failure] = [file]
                if is_archive(file.location) and not is_xml_name(file.id):
                    members = list(reader.scan(file.location))
            except InvalidInputError as error:
                broken.append(Failure(file.id, str(error).rstrip(".")))
                continue
            for member in members:
                if isinstance(member, SourceFile) and is_xml_name(member.id):
                    name = file.id if member is file else f"{file.id}/{member.id}"
                    for piece in _cut(reader, name, member.location, broken):
                        opened.update({} if member is file else {file.id: file})
                        yield piece


def _cut(reader: Reader, name: str, location: str, broken: list[Failure]) -> Iterator[Piece]:
    try:
        with reader.open(location) as stream:
            yield from cut(name, stream)
    except BadFileError as error:
        broken.append(Failure(name, str(error)))
    except archives.ERRORS as error:
        broken.append(Failure(name, f"it is damaged or cut off ({error})"))


def _tasks(pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    task, size = [], 0
    for piece in pieces:
        task.append(piece)
        if (size := size + len(piece.data)) >= PIECE_BYTES // 2:
            yield task
            task, size = [], 0
    if task:
        yield task

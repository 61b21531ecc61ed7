"""Listing and hashing the files of some sources."""

import functools
import hashlib
import itertools
import os
import posixpath
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple

from lookalike.catalog.marks import File
from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.images.decode import looks_like_picture
from lookalike.ingest.offices.load import OfficeFiles
from lookalike.ingest.sources.buckets import is_url
from lookalike.ingest.sources.files import Failure, Gap, SourceFile, may_hold_records
from lookalike.ingest.sources.read import Reader, canonical, is_archive
from lookalike.ingest.spool import Spool
from lookalike.progress import Progress, unwatched
from lookalike.tasks import IMAGES_PER_TASK, Map
from lookalike.text.ids import is_bare

type Source = str | os.PathLike[str]

_DOWNLOADS_AT_ONCE = 32
_TSDR_IMAGE = re.compile(r"\bmark(Thumbnail)?Image\.\w+$")


class Listing(NamedTuple):
    files: list[File]
    failures: list[Failure]


def list_files(
    sources: Sequence[Source], progress: Progress = unwatched, id_prefix: str = ""
) -> Listing:
    """`scan`, for a job that holds all its files in memory."""
    found: list[File] = []
    scan(sources, found.append, progress, id_prefix)
    failures = [Failure(file.id, file.error) for file in found if file.error]
    return Listing([file for file in found if not file.error], failures)


def scan(
    sources: Sequence[Source],
    take: Callable[[File], None],
    progress: Progress,
    id_prefix: str = "",
    known: Callable[[str], File | None] = lambda id: None,
    workers: Map = map,
    offices: OfficeFiles | None = None,
) -> list[Gap]:
    """Hand over each image, with its digest or its error. Returns what could not be listed.

    A `known` file that is where it was, with the stamp that it had, is not read again. Offices'
    records go into `offices`.
    """
    scanner = _Scanner(take, progress, id_prefix, known, workers)
    for source in map(canonical, sources):
        before = scanner.taken
        documents, nameless = scanner.scan(source, source)
        if offices is not None and len(documents):
            has_images = scanner.taken > before
            for archive in offices.load(documents.values(), has_images, progress, workers):
                nameless += scanner.scan(archive.location, source, f"{archive.id}/")[1]
        for file in nameless:
            scanner.count(_numbered(file, offices.numbers if offices and len(documents) else {}))
    found_any = offices and (len(offices.records) or offices.failures or offices.broken)
    if sources and not (scanner.taken or found_any):
        raise InvalidInputError(f"There are no image files in {', '.join(map(str, sources))}.")
    return scanner.gaps


@dataclass
class _Scanner:
    take: Callable[[File], None]
    progress: Progress
    id_prefix: str
    known: Callable[[str], File | None]
    workers: Map
    gaps: list[Gap] = field(default_factory=list)
    taken: int = 0

    def scan(
        self, container: str, source: str, within: str = ""
    ) -> tuple[Spool[str, SourceFile], list[File]]:
        """Returns the files that may hold records, and the images that only a record can name."""
        documents, nameless = Spool[str, SourceFile](), []
        self.progress("Scanning", 0, None)
        with Reader() as reader:
            files = self._unread(reader.scan(container), source, within, documents)
            hashed: Iterator[File | None]
            if is_archive(container):  # A compressed one is read forwards, as it is listed.
                hashed = map(functools.partial(_hashed, reader), files)
            else:
                batches = itertools.batched(files, IMAGES_PER_TASK, strict=False)
                hashed = itertools.chain.from_iterable(self.workers(_hash_batch, batches))
            for file in filter(None, hashed):
                if _TSDR_IMAGE.search(file.id):
                    nameless.append(file)
                else:
                    self.count(file)
        return documents, nameless

    def count(self, file: File) -> None:
        self.take(file)
        self.taken += 1
        if self.taken % 1024 == 0:
            self.progress("Scanning", self.taken, None)

    def _unread(
        self,
        listed: Iterable[SourceFile | Failure],
        source: str,
        within: str,
        documents: Spool[str, SourceFile],
    ) -> Iterator[File]:
        for found in listed:
            file = File(self.id_prefix + within + found.id, source=source, prefix=self.id_prefix)
            if isinstance(found, Failure):
                self.gaps.extend([found] if isinstance(found, Gap) else ())
                self.count(file._replace(error=found.reason))
            elif may_hold_records(found.id):
                documents[found.location] = found
            else:
                file = file._replace(location=found.location, stamp=found.stamp)
                old = self.known(file.id) if file.stamp else None
                if old and old.digest and not old.error and old[2:5] == file[2:5]:
                    self.count(old._replace(prefix=self.id_prefix))
                else:
                    yield file


def _numbered(file: File, numbers: Mapping[str, str | None]) -> File:
    """Every TSDR download has an image of one name. It goes into a folder of its mark's number."""
    folder, name = posixpath.split(file.id.removeprefix(file.prefix))
    number = numbers.get(folder)
    return file._replace(id=f"{file.prefix}{number}/{name}") if number else file


def _hash_batch(files: Sequence[File]) -> list[File | None]:
    with Reader() as reader, ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        each = pool.map if is_url(files[0].source) else map
        return list(each(functools.partial(_hashed, reader), files))


def _hashed(reader: Reader, file: File) -> File | None:
    """None for a file that has no suffix and is no picture."""
    try:
        data = reader.read(file.location)
    except UnreadableImageError as error:
        return file._replace(error=str(error))
    bare = is_bare(file.id.removeprefix(file.prefix))
    if bare and file.location != file.source and not looks_like_picture(data):
        return None
    return file._replace(digest=hashlib.sha256(data).digest())

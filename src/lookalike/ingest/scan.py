"""Listing and hashing the files of some sources."""

import functools
import hashlib
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from lookalike.catalog.marks import File
from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.images.decode import looks_like_picture
from lookalike.ingest.sources.buckets import is_url
from lookalike.ingest.sources.files import Failure, Gap
from lookalike.ingest.sources.read import Reader, canonical, is_archive
from lookalike.progress import Progress, unwatched
from lookalike.tasks import IMAGES_PER_TASK, Map
from lookalike.text.ids import is_bare

type Source = str | os.PathLike[str]

_DOWNLOADS_AT_ONCE = 32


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
) -> list[Gap]:
    """Hand over each file, with its digest or its error. Returns what could not be listed.

    A `known` file that is where it was, with the stamp that it had, is not read again.
    """
    gaps: list[Gap] = []
    taken = 0

    def count(file: File | None) -> None:
        nonlocal taken
        if file:
            take(file)
            if (taken := taken + 1) % 1024 == 0:
                progress("Scanning", taken, None)

    def unread(reader: Reader, source: str) -> Iterator[File]:
        for found in reader.scan(source):
            file = File(id_prefix + found.id, source=source, prefix=id_prefix)
            if isinstance(found, Failure):
                gaps.extend([found] if isinstance(found, Gap) else ())
                count(file._replace(error=found.reason))
                continue
            file = file._replace(location=found.location, stamp=found.stamp)
            old = known(file.id) if file.stamp else None
            if old and old.digest and not old.error and old[2:5] == file[2:5]:
                count(old._replace(prefix=id_prefix))
            else:
                yield file

    for source in map(canonical, sources):
        progress("Scanning", 0, None)
        with Reader() as reader:
            files = unread(reader, source)
            hashed: Iterator[File | None]
            if is_archive(source):  # A compressed one can only be read forwards, as it is listed.
                hashed = map(functools.partial(_hashed, reader), files)
            else:
                batches = itertools.batched(files, IMAGES_PER_TASK, strict=False)
                hashed = itertools.chain.from_iterable(workers(_hash_batch, batches))
            for file in hashed:
                count(file)
    if sources and not taken:
        raise InvalidInputError(f"There are no image files in {', '.join(map(str, sources))}.")
    return gaps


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

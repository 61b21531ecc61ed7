"""Listing and hashing the files of a run's sources."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from lookalike.collections.items import Entry
from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.images.decode import looks_like_picture
from lookalike.ingest.sources.buckets import is_url
from lookalike.ingest.sources.files import Failure, SourceFile, is_bare
from lookalike.ingest.sources.read import Reader, canonical, is_archive
from lookalike_workers.progress import Progress

_DOWNLOADS_AT_ONCE = 32


class Survey(NamedTuple):
    """`origins` gives the source of each failure."""

    entries: list[Entry]
    failures: list[Failure]
    origins: dict[str, str]


def survey(
    sources: Sequence[str | os.PathLike[str]],
    progress: Progress,
    id_prefix: str = "",
    known: Mapping[str, Entry] | None = None,
) -> Survey:
    """A file of `known` that is where it was, with the stamp that it had, is not read again."""
    found = Survey([], [], {})
    for source in map(canonical, sources):
        progress("Scanning", 0, None)
        for done, outcome in enumerate(_hashed(source, id_prefix, known or {}), 1):
            if isinstance(outcome, Failure):
                found.failures.append(outcome._replace(id=id_prefix + outcome.id))
                found.origins[id_prefix + outcome.id] = source
            elif outcome:
                found.entries.append(outcome)
            if done % 1024 == 0:
                progress("Scanning", done, None)
    if sources and not found.entries and not found.failures:
        raise InvalidInputError(f"There are no image files in {', '.join(map(str, sources))}.")
    return found


def _hashed(
    source: str, id_prefix: str, known: Mapping[str, Entry]
) -> Iterator[Entry | Failure | None]:
    def entry(file: SourceFile | Failure) -> Entry | Failure | None:
        if isinstance(file, Failure):
            return file
        old = known.get(id_prefix + file.id)
        if old and file.stamp and (old.source, old.location, old.stamp) == (source, *file[1:]):
            return old
        try:
            data = reader.read(file.location)
        except UnreadableImageError as error:
            return Failure(file.id, str(error))
        if is_bare(file.id) and file.location != source and not looks_like_picture(data):
            return None
        digest = hashlib.sha256(data).digest()
        return Entry(id_prefix + file.id, digest, source, file.location, file.stamp)

    with Reader() as reader:
        files: Iterable[SourceFile | Failure] = reader.scan(source)
        if is_url(source) and not is_archive(source):
            with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
                yield from pool.map(entry, files, buffersize=32 * _DOWNLOADS_AT_ONCE)
        else:
            yield from map(entry, files)

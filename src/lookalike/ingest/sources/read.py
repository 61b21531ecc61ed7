"""Scanning and reading any kind of source.

A location is a path or a URL. For a member of an archive, a NUL and the member's key follow it.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Self
from urllib.parse import urlsplit

from lookalike.blobs import BlobStore
from lookalike.errors import InvalidInputError, NotFoundError, UnreadableImageError
from lookalike.images.files import check_size, read_image
from lookalike.ingest.sources import archives
from lookalike.ingest.sources.buckets import is_url, open_object, require_reachable, scan_bucket
from lookalike.ingest.sources.files import Failure, SourceFile, Wanted, is_listed
from lookalike.ingest.sources.folders import local_file, scan_folder
from lookalike.text.ids import to_id

# The images that were `put` are members of this file, by their hashes.
ORIGINALS = "originals.sqlite"


def canonical(source: str | os.PathLike[str]) -> str:
    """The one spelling by which items remember their source."""
    text = os.fspath(source)
    if not is_url(text):
        return os.path.abspath(text)  # Unresolved, so that a link can be pointed elsewhere.
    parts = urlsplit(text)
    if parts.password:
        raise InvalidInputError(
            "A source's address is stored with its items, so it may hold no password. Give "
            "credentials in the environment, such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    return parts._replace(path=parts.path.rstrip("/")).geturl()


def container_of(location: str) -> str:
    """The file or URL: a member's archive, or else the location itself."""
    return location.partition("\0")[0]


def is_there(location: str) -> bool:
    """Whether a source or file still exists. A URL is taken to."""
    return is_url(location) or os.path.exists(container_of(location))


def is_archive(source: str) -> bool:
    return archives.is_archive(_path_of(source)) and not os.path.isdir(source)


def describe_location(location: str) -> str:
    container, member, _ = location.partition("\0")
    return f"a member of {container}" if member else container


class Reader:
    """Keeps the last archive open. Threads may share it only for what is in no archive."""

    def __init__(self) -> None:
        self._open: tuple[str, archives.Archive] | None = None
        self._files = ExitStack()

    def scan(self, source: str, wanted: Wanted = is_listed) -> Iterator[SourceFile | Failure]:
        if not is_url(source) and not os.path.exists(source):
            raise NotFoundError(f"There is no folder or file at {source}.")
        if is_archive(source):
            try:
                for name, key in self._archive(source).members():
                    if wanted(name):
                        yield SourceFile(to_id(name), f"{source}\0{key}")
            except archives.ERRORS as error:
                raise InvalidInputError(f"The archive {source} cannot be read: {error}") from error
        elif is_url(source):
            yield from scan_bucket(source, wanted)
        elif os.path.isdir(source):
            yield from scan_folder(source, wanted)
        else:
            yield local_file(source, os.path.basename(source))

    def read(self, location: str) -> bytes:
        container, _, key = location.partition("\0")
        try:
            if container.endswith(ORIGINALS) and key:
                digest = bytes.fromhex(key)
                return BlobStore(Path(container)).get([digest])[digest]
            if key:
                return self._archive(container).read(key)
            if not is_url(container):
                return read_image(container)
            with open_object(container) as file:
                check_size(file.seek(0, os.SEEK_END))
                file.seek(0)
                return file.read()
        except UnreadableImageError:
            raise
        except archives.ERRORS as error:
            if is_url(container) and not isinstance(error, FileNotFoundError):
                require_reachable(container)
            raise UnreadableImageError(f"the file cannot be read: {error}") from error

    def open(self, location: str) -> IO[bytes]:
        container, _, key = location.partition("\0")
        return self._archive(container).open(key) if key else _open(container)

    def read_unchanged(self, location: str, digest: bytes) -> bytes:
        data = self.read(location)
        if hashlib.sha256(data).digest() != digest:
            raise UnreadableImageError("the file has changed since it was scanned")
        return data

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open = None
        self._files.close()

    def _archive(self, container: str) -> archives.Archive:
        if self._open is None or self._open[0] != container:
            self.__exit__()
            file = self._files.enter_context(_open(container))
            self._open = container, archives.open_archive(_path_of(container), file)
        return self._open[1]


def _open(container: str) -> IO[bytes]:
    return open_object(container) if is_url(container) else open(container, "rb")


def _path_of(source: str) -> str:
    return urlsplit(source).path if is_url(source) else source

"""Object storage, through pyarrow's file systems."""

import functools
import io
from collections.abc import Iterator
from typing import IO
from urllib.parse import parse_qs, quote, unquote, urlsplit

from pyarrow import ArrowException, fs

from lookalike.errors import NotFoundError, UnavailableError
from lookalike.ingest.sources.files import SourceFile, Wanted, stamp
from lookalike.text.ids import to_id

_BUFFER_BYTES = 2**20
# pyarrow would keep trying Google Cloud Storage for 15 minutes, without a word.
_GCS_RETRY_SECONDS = 10


def is_url(source: str) -> bool:
    scheme, separator, _ = source.partition("://")
    return bool(separator) and scheme.isalnum()


def open_object(url: str) -> IO[bytes]:
    """pyarrow's files make a request for every read, and an archive's reader makes many."""
    system, path = _resolve(url)
    return io.BufferedReader(system.open_input_file(path), _BUFFER_BYTES)


def require_reachable(url: str) -> None:
    """Tell an outage, which should end a run, from one bad object, which should not."""
    system, bucket = _resolve(urlsplit(url)._replace(path="").geturl())
    try:
        system.get_file_info(bucket)
    except (OSError, ArrowException) as error:
        raise UnavailableError(f"The bucket {bucket} is out of reach: {error}") from error


def scan_bucket(url: str, wanted: Wanted) -> Iterator[SourceFile]:
    """Yield the files below a prefix, or the one object that `url` names."""
    parts = urlsplit(url)
    try:
        system, root = _resolve(url)
        top = system.get_file_info(root)
        if top.type == fs.FileType.NotFound:
            raise NotFoundError(f"There is nothing at {url}.")
        listed = (
            [top] if top.is_file else system.get_file_info(fs.FileSelector(root, recursive=True))
        )
    except (OSError, ArrowException) as error:
        raise UnavailableError(f"{url} cannot be listed: {error}") from error
    for info in sorted(listed, key=lambda info: info.path):
        below = info.path.removeprefix(root)
        name = below.lstrip("/") or info.base_name
        if info.is_file and wanted(name):
            location = parts._replace(path=parts.path.rstrip("/") + quote(below)).geturl()
            yield SourceFile(to_id(name), location, stamp(info.mtime_ns / 1e9, info.size))


def _resolve(url: str) -> tuple[fs.FileSystem, str]:
    parts = urlsplit(url)
    system, bucket = _file_system(parts._replace(path="/").geturl())
    return system, (bucket.rstrip("/") + unquote(parts.path)).rstrip("/")


@functools.lru_cache(maxsize=8)
def _file_system(url: str) -> tuple[fs.FileSystem, str]:
    parts = urlsplit(url)
    if parts.scheme in ("gs", "gcs") and "retry_limit_seconds" not in parse_qs(parts.query):
        url += f"{'&' if parts.query else '?'}retry_limit_seconds={_GCS_RETRY_SECONDS}"
    system, path = fs.FileSystem.from_uri(url)
    return system, path

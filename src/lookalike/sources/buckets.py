"""Object storage, through pyarrow's file systems."""

import functools
from collections.abc import Iterator
from typing import IO
from urllib.parse import quote, unquote, urlsplit

from pyarrow import ArrowException, fs

from lookalike.errors import NotFoundError, UnavailableError
from lookalike.sources.files import SourceFile, is_image_name, stamp, to_id


def is_url(source: str) -> bool:
    scheme, separator, _ = source.partition("://")
    return bool(separator) and scheme.isalnum()


def open_object(url: str) -> IO[bytes]:
    system, path = _resolve(url)
    file: IO[bytes] = system.open_input_file(path)
    return file


def scan_bucket(url: str) -> Iterator[SourceFile]:
    """Yield the images below a prefix, or the one object that `url` names."""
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
        if info.is_file and is_image_name(name):
            location = parts._replace(path=parts.path.rstrip("/") + quote(below)).geturl()
            yield SourceFile(to_id(name), location, stamp(info.mtime_ns / 1e9, info.size))


def _resolve(url: str) -> tuple[fs.FileSystem, str]:
    parts = urlsplit(url)
    system, bucket = _file_system(parts._replace(path="/").geturl())
    return system, (bucket.rstrip("/") + unquote(parts.path)).rstrip("/")


@functools.lru_cache(maxsize=8)
def _file_system(url: str) -> tuple[fs.FileSystem, str]:
    system, path = fs.FileSystem.from_uri(url)
    return system, path

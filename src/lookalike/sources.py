"""Finding the image files in the folders that a user names."""

import os
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lookalike.errors import NotFoundError

# Pictures that the decoder refuses are listed too, so that they are reported and not overlooked.
SUFFIXES = frozenset(
    [
        ".jpg",
        ".jpeg",
        ".jpe",
        ".jfif",
        ".png",
        ".apng",
        ".tif",
        ".tiff",
        ".gif",
        ".bmp",
        ".webp",
        ".avif",
        ".heic",
        ".heif",
        ".svg",
        ".svgz",
        ".eps",
        ".ps",
        ".pdf",
        ".ai",
        ".psd",
        ".cdr",
        ".wmf",
        ".emf",
        ".jp2",
        ".jxl",
        ".ico",
        ".tga",
        ".pcx",
        ".pbm",
        ".pgm",
        ".ppm",
    ]
)


class SourceFile(NamedTuple):
    id: str
    source: str
    path: str


class Failure(NamedTuple):
    id: str
    reason: str


def to_id(relative_path: str) -> str:
    """Spell a path the same on every system: in NFC, with bytes that are not UTF-8 escaped."""
    text = os.fsencode(relative_path).decode("utf-8", "backslashreplace")
    return unicodedata.normalize("NFC", text)


def spellings(typed: str) -> tuple[str, str]:
    """The ids that a typed path may mean: itself, or itself with slashes for backslashes."""
    return to_id(typed), to_id(typed).replace("\\", "/").removeprefix("./")


def scan(source: Path, id_prefix: str = "") -> Iterator[SourceFile | Failure]:
    """Yield the images below a folder in name order, or the one file that `source` is."""
    root = source.resolve()
    if root.is_dir():
        yield from _walk(str(root), str(root), id_prefix, frozenset())
    elif root.is_file():
        yield SourceFile(to_id(id_prefix + source.name), str(root), str(root))
    else:
        raise NotFoundError(f"There is no folder or file at {source}.")


def _walk(
    folder: str, root: str, prefix: str, ancestors: frozenset[str]
) -> Iterator[SourceFile | Failure]:
    real = os.path.realpath(folder)
    if real in ancestors:  # A symbolic link leads back up.
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Failure(to_id(prefix or "."), f"the folder cannot be read: {error.strerror}")
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            yield from _walk(entry.path, root, f"{prefix}{entry.name}/", ancestors | {real})
        elif os.path.splitext(entry.name)[1].lower() in SUFFIXES:
            yield SourceFile(to_id(prefix + entry.name), root, entry.path)

"""What a scan finds, and how a file gets its id."""

import os
import time
import unicodedata
from typing import NamedTuple

# Pictures that the decoder refuses are listed too, so that they are reported and not overlooked.
_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".apng", ".tif", ".tiff", ".gif", ".bmp", ".webp"),
    *(".avif", ".heic", ".heif", ".svg", ".svgz", ".eps", ".ps", ".pdf", ".ai", ".psd", ".cdr"),
    *(".wmf", ".emf", ".jp2", ".jxl", ".ico", ".tga", ".pcx", ".pbm", ".pgm", ".ppm"),
    *(
        ".hif",
        ".dib",
        ".pnm",
        ".j2k",
        ".jpx",
        ".jxr",
        ".psb",
        ".xcf",
        ".pict",
        ".pct",
        ".emz",
        ".dxf",
    ),
    *(".dng", ".cr2", ".cr3", ".nef", ".arw", ".raf", ".orf", ".rw2", ".indd", ".sketch", ".odg"),
)
# A file that changed this recently may change again within its file system's clock tick.
_SETTLED_SECONDS = 2


class SourceFile(NamedTuple):
    """An image file.

    Attributes:
        id: its path within its source.
        location: what `Reader.read` takes, in any process.
        stamp: changes whenever the bytes do. Empty if that is not sure.
    """

    id: str
    location: str
    stamp: str = ""


class Failure(NamedTuple):
    id: str
    reason: str


class Gap(Failure):
    """A part of a source that could not be listed, so that nobody knows what it holds."""


def is_image_name(relative_path: str) -> bool:
    hidden = relative_path.startswith(".") or "/." in relative_path
    return not hidden and (relative_path.lower().endswith(_SUFFIXES) or is_bare(relative_path))


def is_bare(name: str) -> bool:
    """A name such as `0012345` or `12.345` does not say what its file is. Only the bytes do."""
    _, dot, suffix = name.rpartition("/")[2].rpartition(".")
    return not dot or suffix.isdigit()


def stamp(changed_at: float, *facts: object) -> str:
    settled = changed_at < time.time() - _SETTLED_SECONDS
    return ":".join(map(str, (changed_at, *facts))) if settled else ""


def to_id(relative_path: str) -> str:
    """Spell a path the same on every system: in NFC, with bytes that are not UTF-8 escaped."""
    text = os.fsencode(relative_path).decode("utf-8", "backslashreplace")
    return unicodedata.normalize("NFC", text)


def spellings(typed: str) -> tuple[str, str]:
    """The ids that a typed path may mean: itself, or itself with slashes for backslashes."""
    return to_id(typed), to_id(typed).replace("\\", "/").removeprefix("./")

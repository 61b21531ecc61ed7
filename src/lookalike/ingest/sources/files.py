"""What listing a source finds."""

import time
from collections.abc import Callable
from typing import NamedTuple

from lookalike.text.ids import is_bare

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
ARCHIVE_SUFFIXES = (
    *(".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz", ".tar.zst"),
)
# A file that changed this recently may change again within its file system's clock tick.
_SETTLED_SECONDS = 2


class SourceFile(NamedTuple):
    """An image, or a file that may hold an office's records.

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


type Wanted = Callable[[str], bool]


def is_visible(relative_path: str) -> bool:
    return not (relative_path.startswith(".") or "/." in relative_path)


def is_listed(relative_path: str) -> bool:
    known = is_image(relative_path) or may_hold_records(relative_path)
    return is_visible(relative_path) and (known or is_bare(relative_path))


def is_image(name: str) -> bool:
    return name.lower().endswith(_SUFFIXES)


def may_hold_records(name: str) -> bool:
    return name.lower().endswith((".xml", *ARCHIVE_SUFFIXES))


def is_xml_name(name: str) -> bool:
    return name.lower().endswith(".xml")


def is_html(start: bytes) -> bool:
    """A download that fails often leaves a web page under the file's name."""
    return any(sign in start[:1024].lower() for sign in (b"<html", b"<!doctype html"))


def stamp(changed_at: float, *facts: object) -> str:
    settled = changed_at < time.time() - _SETTLED_SECONDS
    return ":".join(map(str, (changed_at, *facts))) if settled else ""

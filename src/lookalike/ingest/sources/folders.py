"""Listing a local folder."""

import os
import stat
from collections.abc import Iterator

from lookalike.ingest.sources.files import Failure, Gap, SourceFile, Wanted, stamp
from lookalike.text.ids import is_bare, to_id


def scan_folder(
    folder: str, wanted: Wanted, prefix: str = "", ancestors: frozenset[str] = frozenset()
) -> Iterator[SourceFile | Failure]:
    real = os.path.realpath(folder)
    if real in ancestors:  # A symbolic link leads back up.
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield Gap(to_id(prefix or "."), f"the folder cannot be read: {error.strerror}")
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        if os.path.isdir(entry) if entry.is_symlink() else entry.is_dir():
            yield from scan_folder(entry.path, wanted, f"{prefix}{entry.name}/", ancestors | {real})
        elif wanted(entry.name) and (not is_bare(entry.name) or os.path.isfile(entry)):
            yield local_file(entry.path, prefix + entry.name)
        elif entry.is_symlink() and not os.path.exists(entry):  # Perhaps to an unmounted folder.
            yield Gap(to_id(prefix + entry.name), "the link leads nowhere")


def local_file(path: str, name: str) -> SourceFile | Failure:
    try:
        status = os.stat(path)
    except OSError as error:
        return Failure(to_id(name), f"the file cannot be read: {error.strerror}")
    if not stat.S_ISREG(status.st_mode):  # Reading a pipe would wait for ever.
        return Failure(to_id(name), "it is no regular file")
    return SourceFile(
        to_id(name), path, stamp(max(status.st_mtime, status.st_ctime), status.st_size)
    )

"""Keeping stored files whole, through crashes, concurrent readers and failing disks."""

import os
import shutil
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tenacity
from safetensors import SafetensorError

from lookalike.errors import UnavailableError

_FAILURES = OSError, sqlite3.Error, SafetensorError
_HOLE = bytes(2**16)

# Windows refuses to replace a file while it is read, and to read one while it is replaced.
despite_sharing = tenacity.retry(
    retry=tenacity.retry_if_exception_type(PermissionError),
    wait=tenacity.wait_fixed(0.02),
    stop=tenacity.stop_after_delay(1),
    reraise=True,
)


def exists(path: Path) -> bool:
    """`Path.exists` takes a failing disk for a missing file, whose data would then be discarded."""
    try:
        path.stat()
    except FileNotFoundError, NotADirectoryError:
        return False
    except OSError as error:
        raise UnavailableError(f"Cannot read {path} ({error.strerror}).") from error
    return True


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends without an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        if durable:
            sync(scratch)
        despite_sharing(scratch.replace)(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def storing(folder: Path, failures: tuple[type[Exception], ...] = _FAILURES) -> Iterator[None]:
    """Turn the ways in which libraries report a full or failing disk into one sentence."""
    try:
        yield
    except failures as error:
        cause = getattr(error, "strerror", None) or error
        raise UnavailableError(
            f"Cannot write to {folder} ({cause}). What was published is unharmed."
        ) from error


def require_room(folder: Path, needed: float) -> None:
    """For writes through a memory map, where a full disk would kill the process without a word."""
    if (free := shutil.disk_usage(folder).free) < needed:
        raise UnavailableError(
            f"Cannot write to {folder}: the disk has {free / 1e6:,.0f} MB free, and Qdrant needs "
            f"{needed / 1e6:,.0f}. What was published is unharmed."
        )


def copy_sparsely(source: str, target: str) -> None:
    """Qdrant's files are mostly holes, which `shutil` would fill with zeros."""
    with open(source, "rb") as given, open(target, "wb") as copy:
        while block := given.read(len(_HOLE)):
            if block == _HOLE:
                copy.seek(len(block), os.SEEK_CUR)
            else:
                copy.write(block)
        copy.truncate()


def sync(path: Path) -> None:
    """Wait until the file is on the disk."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())

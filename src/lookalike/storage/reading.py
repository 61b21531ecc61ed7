"""Opening a collection's live version, and following it as it changes."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lookalike.catalog.catalog import Catalog
from lookalike.catalog.version import Version
from lookalike.index.graph import GraphRecord
from lookalike.index.space import Space
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.migration import migrate
from lookalike.storage.names import newest_segment
from lookalike.storage.snapshot import Snapshot

# Calls wait this long after one has begun to open a new version. From then on the old one answers.
_PATIENCE_SECONDS = 1


def open_catalog(folder: CollectionFolder) -> Catalog:
    migrate(folder)
    return folder.catalog()


def live_version(catalog: Catalog) -> Version:
    if version := catalog.live():
        return version
    raise catalog.damaged("it holds no version")


def live_snapshot(folder: CollectionFolder) -> Snapshot:
    catalog = open_catalog(folder)
    version = live_version(catalog)
    return Snapshot(folder, catalog, version, folder.space(version.index.space))


class _Known(NamedTuple):
    """`stamp` is the collection's identity, the version's number, and the state of its indexes."""

    snapshot: Snapshot
    stamp: tuple[object, ...]


class Follower:
    """Gives the live version, and reads only what has changed since the last one.

    Args:
        quick: check large files by their size alone.
        prepare: gets each new version before any call does, and whether its space is new too.
    """

    def __init__(
        self,
        folder: CollectionFolder,
        quick: bool,
        prepare: Callable[[Snapshot, bool], None] | None,
    ) -> None:
        self._folder, self._quick, self._prepare = folder, quick, prepare
        self._opening, self._began = threading.Lock(), math.inf
        self._known: _Known | None = None

    def live(self, patient: bool = False) -> Snapshot:
        """Unless `patient`, the old version answers if another thread is slow to open the new."""
        known = self._known
        if known and self._stamp(known.snapshot) == known.stamp:
            return known.snapshot
        outdated = known if known and _identity(self._folder) == known.stamp[0] else None
        if outdated and not patient:
            if not self._opening.acquire(timeout=self._patience()):
                return outdated.snapshot
        else:
            self._opening.acquire()
        try:
            known = self._known
            if not (known and self._stamp(known.snapshot) == known.stamp):
                self._began = time.monotonic()
                known = self._known = self._open(known)
            return known.snapshot
        finally:
            self._began = math.inf
            self._opening.release()

    def close(self) -> None:
        if self._known:
            self._known.snapshot.catalog.close()
        self._known = None

    def _patience(self) -> float:
        return max(0, _PATIENCE_SECONDS - max(0, time.monotonic() - self._began))

    def _open(self, known: _Known | None) -> _Known:
        folder = self._folder
        earlier = known.snapshot if known and _identity(folder) == known.stamp[0] else None
        catalog = earlier.catalog if earlier else open_catalog(folder)
        identity, version = _identity(folder), live_version(catalog)
        same = earlier.space if earlier and earlier.space.name == version.index.space else None
        space = same or folder.space(version.index.space, self._quick)
        stamp = identity, version.number, *self._indexes(space)
        snapshot = Snapshot(folder, catalog, version, space, earlier)
        if self._prepare:
            self._prepare(snapshot, not same)
        return _Known(snapshot, stamp)

    def _stamp(self, snapshot: Snapshot) -> tuple[object, ...]:
        """It reads the files, since a network folder may give stale times and sizes."""
        [(number,)] = snapshot.catalog.run("SELECT max(number) FROM versions")
        return _identity(self._folder), number, *self._indexes(snapshot.space)

    def _indexes(self, space: Space) -> tuple[object, ...]:
        return _read(space.folder / GraphRecord.FILE), newest_segment(self._folder)


def _identity(folder: CollectionFolder) -> tuple[bytes, int | None]:
    """It changes if the collection is made anew, or restored from a backup."""
    with suppress(OSError):
        return _read(folder.marker), folder.catalog_path.stat().st_ino
    return b"", None


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError:  # Opening the collection again names the cause.
        return b""

"""Keeping a collection's index of names. All of it follows from the catalogue."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lookalike.catalog.catalog import Catalog, Marks
from lookalike.catalog.links import Links
from lookalike.catalog.version import Version
from lookalike.errors import DamagedError
from lookalike.files import exists, storing
from lookalike.index.names.keys import SCHEME
from lookalike.index.names.name_index import NameIndex, Naming, Recent, merged
from lookalike.index.names.segment import Segment
from lookalike.storage.folder import CollectionFolder

# Each process reads the revisions since the stored segment. This many take it a fifth of a second.
_MOST_RECENT = 4096


class OpenNames(NamedTuple):
    """The segment in `folder`, and the revisions after it up to `last_revision`."""

    folder: Path | None
    stored: Segment
    recent: Recent
    last_revision: int

    @classmethod
    def none(cls) -> OpenNames:
        return cls(None, Segment.of((), Recent.none().bearers), Recent.none(), 0)

    @classmethod
    def load(
        cls, folder: CollectionFolder, quick: bool, earlier: OpenNames | None = None
    ) -> OpenNames:
        while (newest := newest_segment(folder)) and not (earlier and earlier.folder == newest):
            try:
                return cls(newest, Segment.load(newest, quick), Recent.none(), _reach(newest))
            except DamagedError, FileNotFoundError:
                if newest_segment(folder) == newest:  # Otherwise a merge has just replaced it.
                    raise
        return earlier if earlier and earlier.folder == newest else cls.none()

    def up_to(self, catalog: Catalog, version: Version) -> OpenNames:
        """No revision's number is used twice, so what was read stays true after a rollback."""
        if version.last_revision <= self.last_revision:
            return self
        every = Marks(catalog, 0, version.last_revision)  # None had died by version 0.
        recent = self.recent.extended(_namings(every, self.last_revision), self.stored)
        return self._replace(recent=recent, last_revision=version.last_revision)

    def among(self, links: Links) -> NameIndex:
        return NameIndex(self.stored, self.recent, links.alive)


def names_are_behind(folder: CollectionFolder, version: Version) -> bool:
    return version.last_revision - _reach(newest_segment(folder)) > _MOST_RECENT


def merge_names(
    folder: CollectionFolder, catalog: Catalog, version: Version, anew: bool = False
) -> None:
    """Call it while `building`, with the live version. `anew` reads every mark again."""
    names = OpenNames.none()
    with suppress(DamagedError):
        names = names if anew else OpenNames.load(folder, quick=False)
    names = names.up_to(catalog, version)
    kept = np.zeros(names.last_revision + 1, bool)
    kept[catalog.revisions(0, names.last_revision)] = True
    segment = merged(names.stored, names.recent, kept)
    scratch, unique = folder.names / "partial", uuid.uuid4().hex[:8]
    serial = int(newest.name.split("-")[1]) + 1 if (newest := newest_segment(folder)) else 0
    with storing(folder.names):
        shutil.rmtree(scratch, ignore_errors=True)
        segment.save(scratch)
        new = scratch.rename(folder.names / f"{SCHEME}-{serial:012}-{unique}-{names.last_revision}")
    for old in set(folder.names.iterdir()) - {new}:
        shutil.rmtree(old, ignore_errors=True)  # Windows refuses while a server has it open.


def names_are_damaged(folder: CollectionFolder) -> bool:
    try:
        OpenNames.load(folder, quick=False)
    except DamagedError:
        return True
    return False


def _namings(marks: Marks, after: int) -> Iterator[Naming]:
    for revision, mark in marks.revisions(after):
        yield from (Naming(revision, text, read) for text, read in mark.wordings())


def newest_segment(folder: CollectionFolder) -> Path | None:
    return max(folder.names.glob(f"{SCHEME}-*"), default=None) if exists(folder.names) else None


def _reach(segment: Path | None) -> int:
    return int(segment.name.rpartition("-")[2]) if segment else 0

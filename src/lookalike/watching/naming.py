"""The watch of a portfolio that was given no name. It is found again if the portfolio moves."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lookalike.files import exists
from lookalike.ingest.sources.read import canonical, is_there
from lookalike.records import Mark
from lookalike.storage.folder import CollectionFolder
from lookalike.watching.ledger import Ledger, ledger_path
from lookalike.watching.portfolio import probes_of

_DIGITS = 16


class _Earlier(NamedTuple):
    """Another watch, how many of the portfolio's probes it knows, and where its own portfolio was.

    Attributes:
        is_same: those are most of them, and its portfolio is not known to be still there.
    """

    is_same: bool
    shared: int
    used: float
    name: str
    origin: str


def name_of(source: str) -> str:
    return hashlib.sha256(os.fsencode(canonical(source))).hexdigest()[:_DIGITS]


def recognise(
    folder: CollectionFolder, source: str, marks: Iterable[Mark], from_now: bool
) -> list[str]:
    """Give a path that has no watch the memory of its marks' earlier one, and say so.

    Under `from_now` a new watch would report nothing, so any that knows a mark is a better start.
    """
    name, notes = name_of(source), []
    if not exists(ledger_path(folder, name)):
        best = max(_earlier(folder, probes_of(marks)), default=None)
        if best and (best.is_same or from_now):
            with folder.lock(f"watch-{best.name}"):
                with Ledger.of(folder, best.name, create=False) as ledger:
                    ledger.copy_to(ledger_path(folder, name))
                if best.is_same and best.origin:  # Or moving back would find a stale memory.
                    ledger_path(folder, best.name).unlink()
            notes.append(f"This carries on the watch of {best.origin or 'an earlier path'}.")
    with Ledger.of(folder, name, create=True) as ledger:
        ledger.set_origin(canonical(source))
    return notes


def _earlier(folder: CollectionFolder, probes: set[bytes]) -> Iterator[_Earlier]:
    for path in ledger_path(folder, "any").parent.glob(f"{'[0-9a-f]' * _DIGITS}.sqlite"):
        used = path.stat().st_mtime
        with Ledger.of(folder, path.stem, create=False) as ledger:
            known, origin = ledger.probes(), ledger.origin()
        if shared := len(probes & known):
            is_same = 2 * shared > len(probes) and not (origin and is_there(origin))
            yield _Earlier(is_same, shared, used, path.stem, origin)

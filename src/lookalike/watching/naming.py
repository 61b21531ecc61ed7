"""The watch of a portfolio that was given no name. It is found again if the portfolio moves."""

import hashlib
import math
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lookalike.ingest.sources.read import canonical, is_there
from lookalike.records import Mark
from lookalike.storage.folder import CollectionFolder
from lookalike.watching.ledger import Ledger, ledger_path, watch_names
from lookalike.watching.portfolio import probes_of, reading_probe

_DIGITS = 16
_UNNAMED = re.compile(f"[0-9a-f]{{{_DIGITS}}}")


class _Earlier(NamedTuple):
    """Another watch, how many of the portfolio's probes it knows, and where its own portfolio was.

    Attributes:
        is_same: those are most of either's, and its portfolio is not known to be still there.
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
) -> str | None:
    """Give a path that has no watch the memory of its marks' earlier one. Returns that one's path.

    Under `from_now` a new watch would report nothing, so any that knows a mark is a better start.
    """
    name = name_of(source)
    with Ledger.of(folder, name, create=True) as ledger:
        ledger.set_origin(canonical(source))
        if ledger.reaches():
            return None
    best = max(_earlier(folder, probes_of(marks)), default=None)
    if not (best and (best.is_same or from_now)):
        return None
    with folder.lock(f"watch-{best.name}"), Ledger.of(folder, name, create=True) as ledger:
        with Ledger.of(folder, best.name, create=False) as earlier:
            earlier.copy_to(ledger)
        ledger.set_origin(canonical(source))
        if best.is_same and best.origin:  # Or moving back would find a stale memory.
            ledger_path(folder, best.name).unlink()
    return best.origin or "an earlier path"


def _earlier(folder: CollectionFolder, probes: set[bytes]) -> Iterator[_Earlier]:
    for name in filter(_UNNAMED.fullmatch, watch_names(folder)):
        used = ledger_path(folder, name).stat().st_mtime
        with Ledger.of(folder, name, create=False) as ledger:
            reaches, origin = ledger.reaches(), ledger.origin()
            probe_of = {claim.digest: claim.probe for claim in ledger.claims()}
        last = {probe_of.get(x, x) for x, reach in reaches.items() if math.isfinite(reach.floor)}
        last -= set(map(reading_probe, last))
        if shared := len(probes & reaches.keys()):
            is_gone = not (origin and is_there(origin))
            is_same = is_gone and 2 * shared > max(len(probes), len(last))
            yield _Earlier(is_same, shared, used, name, origin)

"""The images that own the views nearest to some probes: from Qdrant, or by a scan."""

import math
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.index.stores.store import Store, search_breadth
from lookalike.storage.snapshot import Selection, Snapshot

_ENOUGH_SELECTED = 0.7
# A step through the graph takes as long as scanning this many rows. Qdrant's own scan, in eight
# bits, takes this share of the time.
_ROWS_PER_STEP, _EXACT_SHARE = 12, 0.15
# So many rows stay in the processor's cache while they are widened and multiplied.
_ROWS_AT_A_TIME = 512


class Candidates(NamedTuple):
    """`exhausted` says that there are no more."""

    images: Integers
    exhausted: bool


def nearest_images(
    snapshot: Snapshot, selection: Selection, probes: Floats, depth: int, exact: bool
) -> Candidates:
    """The owners of each probe's `depth` nearest views among the selected.

    Qdrant knows nothing of marks, so it is asked for more, and the others are dropped. Where that
    would take longer, the selected rows are scanned.
    """
    record, store = snapshot.graph
    share = selection.views / (len(snapshot.views) or 1)
    limit = depth if share >= _ENOUGH_SELECTED else math.ceil(depth / (share or 1e-9))
    while store:
        steps = _EXACT_SHARE * record.rows if exact else _ROWS_PER_STEP * search_breadth(limit)
        if limit > depth and selection.views <= len(probes) * steps:
            break
        if found := _from_graph(snapshot, store, selection, probes, depth, limit, exact):
            return found
        limit *= 2
    rows, gallery = selection.rows, snapshot.gallery
    scores = np.empty((len(probes), len(rows)), np.float32)
    for start in range(0, len(rows), _ROWS_AT_A_TIME):
        run = slice(start, start + _ROWS_AT_A_TIME)
        scores[:, run] = (gallery.single(rows[run]) @ probes.T).T
    best = [rows[_highest(row, depth)] for row in scores]
    return Candidates(np.unique(gallery.owners(np.concatenate(best))), len(rows) <= depth)


def _from_graph(
    snapshot: Snapshot,
    store: Store,
    selection: Selection,
    probes: Floats,
    depth: int,
    limit: int,
    exact: bool,
) -> Candidates | None:
    """None if too few of the `limit` nearest are selected."""
    gallery, selected = snapshot.gallery, selection.view_flags
    lists = store.nearest(probes, limit, exact)
    exhausted = all(len(rows) < limit for rows in lists)
    # A server may also hold the points of later versions.
    known = [rows[rows < min(snapshot.graph.record.rows, len(selected))] for rows in lists]
    found = [rows[selected[rows]] for rows in known]
    if not exhausted and any(len(rows) < _ENOUGH_SELECTED * depth for rows in found):
        return None
    rows, vectors = snapshot.recent
    if len(rows):
        wanted = selected[rows]
        for probe, scores, theirs in zip(probes, (vectors @ probes.T).T, known, strict=True):
            # A recent row counts if the graph would have given it.
            floor = -np.inf if exhausted else (gallery.single(theirs[-8:]) @ probe).min()
            near = np.flatnonzero(wanted & (scores >= floor))
            found.append(rows[near[_highest(scores[near], depth)]])
            exhausted &= len(near) <= depth
    return Candidates(np.unique(gallery.owners(np.concatenate(found))), exhausted)


def _highest(scores: Floats, count: int) -> Integers:
    if len(scores) <= count:
        return np.arange(len(scores))
    return np.argpartition(scores, -count)[-count:]

"""The images that own the views nearest to some probes: from Qdrant, or by a scan."""

import math
import os
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from lookalike.arrays import Floats, Integers
from lookalike.index.gallery import Gallery
from lookalike.index.stores.store import Store
from lookalike.storage.snapshot import Selection, Snapshot

_ENOUGH_SELECTED = 0.7
# Under a filter the graph loses two neighbours in a hundred. Up to this many views are scanned
# instead, which loses none.
_MOST_SCANNED = 1_000_000
# So many rows stay in the processor's cache while they are widened and multiplied.
_ROWS_AT_A_TIME, _ROWS_PER_THREAD = 512, 16_384


class Candidates(NamedTuple):
    """`exhausted` says that there are no more."""

    images: Integers
    exhausted: bool


def nearest_images(
    snapshot: Snapshot, selection: Selection, probes: Floats, depth: int, exact: bool
) -> Candidates:
    """The owners of each probe's `depth` nearest views among the selected.

    Qdrant knows nothing of marks, so it is asked for more, and the others are dropped.
    """
    store, share = snapshot.graph.store, selection.views / (len(snapshot.views) or 1)
    limit = depth if share >= _ENOUGH_SELECTED else math.ceil(depth / (share or 1e-9))
    filtered = selection is not snapshot.select()
    while store and not ((filtered or limit > 4 * depth) and selection.views <= _MOST_SCANNED):
        if found := _from_graph(snapshot, store, selection, probes, depth, limit, exact):
            return found
        limit *= 2
    return _scanned(snapshot.gallery, selection.rows, probes, depth)


def _scanned(gallery: Gallery, rows: Integers, probes: Floats, depth: int) -> Candidates:
    scores = np.empty((len(probes), len(rows)), np.float32)

    def fill(first: int) -> None:
        for start in range(first, min(first + _ROWS_PER_THREAD, len(rows)), _ROWS_AT_A_TIME):
            run = slice(start, start + _ROWS_AT_A_TIME)
            scores[:, run] = (gallery.single(rows[run]) @ probes.T).T

    with ThreadPoolExecutor(os.process_cpu_count()) as threads:
        list(threads.map(fill, range(0, len(rows), _ROWS_PER_THREAD)))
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

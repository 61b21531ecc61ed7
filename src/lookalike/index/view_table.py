"""Views as rows of a NumPy record array, the form in which they are stored."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lookalike.arrays import Integers
from lookalike.records import Box, View, ViewKind

if TYPE_CHECKING:
    import pyarrow as pa

type ViewTable = NDArray[np.void]

VIEW = np.dtype([("kind", "u1"), ("box", "<f4", 4)])
KINDS = tuple(ViewKind)


def to_table(views: Sequence[View]) -> ViewTable:
    return np.array([(KINDS.index(view.kind), view.box) for view in views], VIEW)


def to_views(table: ViewTable) -> tuple[View, ...]:
    rows = zip(table["kind"].tolist(), table["box"].tolist(), strict=True)
    return tuple(View(KINDS[kind], Box(*box)) for kind, box in rows)


def of_kinds(table: ViewTable, *kinds: ViewKind) -> Integers:
    """The rows that have one of these kinds."""
    return np.flatnonzero(np.isin(table["kind"], [KINDS.index(kind) for kind in kinds]))


def view_table_of(table: pa.Table) -> tuple[ViewTable, Integers]:
    """The views in the columns `kinds` and `boxes`, and how many each image has."""
    kinds = flat(table["kinds"])
    views = np.empty(len(kinds), VIEW)
    views["kind"], views["box"] = kinds, flat(table["boxes"]).reshape(-1, 4)
    return views, table["kinds"].combine_chunks().value_lengths().to_numpy()


def flat(lists: pa.ChunkedArray) -> np.ndarray:
    """Join a column of lists end to end."""
    return np.asarray(lists.combine_chunks().flatten())

"""Retrieval metrics of one query, from the ranks of its relevant items (rising, from 1)."""

import numpy as np

from lookalike.arrays import Flags, Floats, Integers


def worst_ranks(scores: Floats, copies: Integers | Flags, relevant: Integers) -> Integers:
    """Rank the relevant items among all. In a tie they come after every item that is not relevant.

    Args:
        scores: one for each column.
        copies: how many ranked items each column stands for.
        relevant: the column of each relevant item.
    """
    thresholds = np.sort(scores[relevant])
    contenders = np.flatnonzero(scores >= thresholds[0])
    reached = np.searchsorted(thresholds, scores[contenders], side="right")
    counts = np.bincount(reached, copies[contenders], len(thresholds) + 1)
    last_of_tie = np.cumsum(counts[:0:-1]).astype(np.int64)
    # Relevant items that tie with each other fill the last places, one each.
    ties_behind = np.arange(len(thresholds)) - np.searchsorted(thresholds, thresholds)
    return last_of_tie - ties_behind[::-1]


def average_precision(ranks: Integers, cutoff: int | None = None) -> float:
    """Terms past `cutoff` are dropped, and the sum is still divided by all relevant items."""
    precisions = np.arange(1, len(ranks) + 1) / ranks
    return float(precisions[ranks <= (cutoff or np.inf)].sum() / len(ranks))


def normalised_average_rank(ranks: Integers, ranked: int) -> float:
    """0 when the relevant items come first among `ranked` items, and about 0.5 by chance."""
    n = len(ranks)
    return float((ranks.sum() - n * (n + 1) / 2) / (ranked * n))

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from lookalike.evaluation.metrics import average_precision, normalised_average_rank, worst_ranks


def test_a_worked_example():
    ranks = np.array([1, 3, 6])
    assert average_precision(ranks) == pytest.approx((1 + 2 / 3 + 3 / 6) / 3)
    assert average_precision(ranks, cutoff=3) == pytest.approx((1 + 2 / 3) / 3)
    assert normalised_average_rank(ranks, 10) == pytest.approx((10 - 6) / 30)


def test_ties_and_copies_count_against_the_relevant():
    scores, copies = np.array([0.9, 0.5, 0.5, 0.5, 0.1]), np.array([2, 1, 3, 1, 1])
    assert worst_ranks(scores, copies, np.array([4, 1, 0, 3])).tolist() == [2, 6, 7, 8]


@given(st.integers(0, 2**32), st.integers(1, 20), st.integers(1, 200))
def test_metrics_agree_with_scikit_learn(seed, relevant, others):
    total = relevant + others
    scores, truth = np.random.default_rng(seed).permutation(total), np.arange(total) < relevant
    ranks = worst_ranks(scores, np.ones(total, int), np.arange(relevant))
    assert average_precision(ranks) == pytest.approx(average_precision_score(truth, scores))
    # NAR and the area under the ROC curve both count the pairs that are in the wrong order.
    expected = (1 - roc_auc_score(truth, scores)) * others / total
    assert normalised_average_rank(ranks, total) == pytest.approx(expected)


@given(st.lists(st.tuples(st.integers(0, 4), st.booleans()), min_size=1))
def test_ranks_are_those_of_a_sort_that_puts_the_relevant_last(items):
    items = [*items, (2, True)]
    order = sorted(items, key=lambda item: (-item[0], item[1]))
    scores, truth = np.array(items).T
    ranks = worst_ranks(scores, np.ones(len(items), int), np.flatnonzero(truth))
    assert ranks.tolist() == [rank for rank, item in enumerate(order, 1) if item[1]]

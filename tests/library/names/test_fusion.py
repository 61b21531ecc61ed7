import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from lookalike.search.fusion import fuse

SCORES = st.floats(0, 0.999)
MARKS = st.lists(st.tuples(SCORES | st.just(-np.inf), SCORES), min_size=1, max_size=60)


@given(MARKS)
def test_a_score_is_at_least_each_share_and_at_most_one(marks):
    pictures, names = np.array(marks).T
    scores = fuse(pictures, names, None)
    assert (scores >= np.maximum(pictures, names) - 1e-12).all()
    assert (scores <= 1).all()


@given(st.floats(0.8, 0.95), st.integers(5, 500), st.booleans())
def test_a_crowd_of_one_kind_buries_no_strong_match_of_the_other(strong, crowd, is_picture):
    ones, many = np.append(np.zeros(crowd), strong), np.append(np.full(crowd, 0.999), 0)
    scores = fuse(*((ones, many) if is_picture else (many, ones)), None)
    assert (scores >= scores[-1]).sum() <= 3


def test_only_an_identical_file_scores_one():
    scores = fuse(np.array([1, 1, -np.inf, 0.3]), np.array([0.3, 0.3, 0.9, 0]), None)
    assert scores.tolist() == [1, 1, 0.9, 0.3]

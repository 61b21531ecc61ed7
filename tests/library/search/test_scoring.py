import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike.arrays import unit
from lookalike.encoders.record import Scoring
from lookalike.index.gallery import Gallery
from lookalike.search.scoring import score


def images(seed, count, width=48):
    rng = np.random.default_rng(seed)
    return [unit(rng.normal(size=(rng.integers(1, 4), width))).astype("f4") for _ in range(count)]


def literal(query, gallery, own, scoring):
    def direct(views):
        return np.array([max(a @ b for a in views for b in image) for image in gallery])

    scores = direct(query)
    best = [i for i in np.argsort(-scores) if i != own and scores[i] > 0][: scoring.neighbours]
    lists = [scores, *(direct(gallery[i]) for i in best)]
    expanded = 0.999 * np.average(lists, axis=0, weights=[1, *scores[best] ** scoring.power])
    expanded[own] = 1
    return expanded


@given(st.integers(0, 2**32), st.integers(1, 30), st.integers(0, 4))
def test_scores_follow_the_literal_formula(seed, count, neighbours):
    gallery, scoring = images(seed, count), Scoring(neighbours=neighbours)
    own = list(range(min(count, 3)))
    scores = score(Gallery.of(gallery[:3]), own, Gallery.of(gallery), scoring)
    expected = [literal(gallery[i], gallery, i, scoring) for i in own]
    assert scores == pytest.approx(np.array(expected), abs=1e-5)


def test_a_pass_in_chunks_equals_one_product():
    gallery = images(0, 9000, width=8)
    scores = Gallery.of(gallery[:1]).best_pairs(Gallery.of(gallery))[0]
    assert scores == pytest.approx([(gallery[0] @ image.T).max() for image in gallery], abs=1e-5)


def test_a_crowd_does_not_outvote_a_copy():
    angles = np.array([0, -0.1, 0.2, 0.21, 0.22])  # The query, its original, and three others.
    query, *gallery = np.stack([np.cos(angles), np.sin(angles)], axis=1)[:, None].astype("f4")
    scores = score(Gallery.of([query]), [None], Gallery.of(gallery), Scoring(neighbours=3))
    assert scores.argmax() == 0
    assert scores.max() < 1


def test_an_absent_image_neither_scores_nor_expands():
    gallery, scoring = images(1, 12), Scoring(neighbours=3)
    query = Gallery.of([gallery[0]])
    scores = score(query, [0], Gallery.of(gallery), scoring, absent=np.array([0]))[0]
    assert scores[0] == -np.inf
    assert scores[1:] == pytest.approx(score(query, [None], Gallery.of(gallery[1:]), scoring)[0])

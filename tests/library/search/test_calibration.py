import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from lookalike import ItemId
from lookalike.limits import DEFAULT_FALSE_MATCHES
from lookalike.search.calibration import Background
from lookalike.storage.snapshot import SAMPLE
from tests.pictures import logo, saved


def sample(seed, size=SAMPLE):
    """The best of many pairs of views has Gumbel's distribution."""
    return stats.gumbel_r(0.1, 0.04).rvs(size, random_state=seed)


@pytest.mark.parametrize("count", [1, 10, 100, 3000])
def test_the_count_is_that_of_the_distribution(count):
    score = stats.gumbel_r(0.1, 0.04).isf(count / 10_000)
    counts = [Background.of(sample(seed)).false_matches(score) for seed in range(50)]
    assert np.median(counts) == pytest.approx(count, rel=0.2)


@given(st.integers(0, 2**31), st.integers(50, 3000), st.floats(0.2, 3), st.floats(-0.3, 0.3))
def test_the_count_does_not_depend_on_the_scale_of_scores(seed, size, factor, shift):
    scores = sample(seed, size)
    moved = Background.of(factor * scores + shift).false_matches(factor * 0.3 + shift)
    assert moved == pytest.approx(Background.of(scores).false_matches(0.3), rel=0.02)


@given(st.integers(0, 2**31), st.integers(20, 3000), st.floats(0.01, 9000))
def test_the_least_score_is_the_inverse(seed, size, count):
    background = Background.of(sample(seed, size))
    assert background.false_matches(background.least_score(count)) == pytest.approx(count, rel=0.01)


def test_a_few_true_matches_in_the_sample_stay_rare():
    assert Background.of(np.append(sample(0, 500), [0.9] * 6)).false_matches(0.9) < 0.01


@pytest.mark.parametrize(("size", "family"), [(100, 8), (500, 10), (1000, 12), (4096, 42)])
def test_a_family_of_true_matches_does_not_hide_the_next(size, family):
    rng = np.random.default_rng(0)
    scores = np.append(rng.normal(0, 0.05, size - family), rng.uniform(0.55, 0.75, family))
    assert Background.of(scores).false_matches(0.65) < DEFAULT_FALSE_MATCHES


def test_too_small_a_sample_tells_nothing():
    assert Background.of(sample(0, 19)) is None


def test_a_hit_has_about_the_share_of_the_collection_that_scores_as_high(searcher):
    hits = searcher.search(saved(logo("tesla", "green")), 81, min_score=0).hits
    assert hits[0].false_matches < 100
    assert [hit.false_matches for hit in hits] == sorted(hit.false_matches for hit in hits)
    assert hits[39].false_matches == pytest.approx(5000, abs=500)


def test_a_filter_leaves_the_count_alone(examiner):
    query = ItemId("red/apple.png")
    counts = {hit.id: hit.false_matches for hit in examiner.search(query, 81).hits}
    for hit in examiner.search(query, 3, where="class=9").hits:
        assert hit.false_matches == counts[hit.id]

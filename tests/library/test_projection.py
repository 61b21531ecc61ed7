import numpy as np
import pytest
from sklearn.decomposition import PCA

from lookalike.arrays import unit
from lookalike.encoders.projection import Projection
from lookalike.encoders.record import Scoring, Whitening
from lookalike.encoders.styles import Styles
from lookalike.images.crop import WHOLE
from lookalike.index.view_table import to_table
from lookalike.index.weights import weighted
from lookalike.records import View, ViewKind


def features(count, width=24):
    rng = np.random.default_rng(0)
    return (5 + rng.normal(size=(count, width)) * np.geomspace(3, 0.5, width)).astype(np.float32)


def test_a_large_fit_is_pca_whitening():
    rows = features(20_000)
    ours = Projection.fit(rows, Whitening(dimension=8, power=0.5))(rows[:50])
    centred = unit(rows - rows.mean(axis=0))
    theirs = unit(PCA(8, whiten=True).fit(centred).transform(centred[:50]))
    assert ours @ ours.T == pytest.approx(theirs @ theirs.T, abs=0.03)


def test_a_few_images_are_not_pushed_equally_far_apart():
    rows = features(10, 300)
    rows[1] = rows[0] + 0.3 * (rows[1] - 5)
    vectors = Projection.fit(rows, Whitening(dimension=256, power=0.5))(rows)
    assert vectors[0] @ vectors[1] > 0.8
    assert (vectors[2:] @ vectors[0]).max() < 0.2


def test_styles_are_suppressed_along_their_axes_alone():
    styles = Styles.load()
    rows = np.random.default_rng(0).normal(size=(3, len(styles.centre) + 5)).astype(np.float32)
    axes = np.pad(styles.axes, ((0, 5), (0, 0)))
    suppressed, rest = styles.suppress(rows), np.eye(len(axes)) - axes @ axes.T
    assert suppressed @ axes == pytest.approx(rows @ axes * styles.gains, abs=0.01)
    assert suppressed @ rest == pytest.approx(rows @ rest, abs=0.01)


def test_a_part_that_many_marks_share_counts_for_less():
    rows = features(200, 300)
    rows[:32] = rows[0]
    fitted = Projection.fit(rows, Whitening(dimension=999, power=0), parts=np.arange(100))
    kinds = ViewKind.WHOLE, ViewKind.WORD, ViewKind.WORD
    views, scoring = to_table([View(kind, WHOLE) for kind in kinds]), Scoring(rarity=0.2)
    vectors = weighted(fitted(rows[[0, 0, 50]]), views, scoring, fitted)
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0.5, 1])


def test_identical_views_can_be_fitted():
    rows = features(1).repeat(40, axis=0)
    vectors = Projection.fit(rows, Whitening(dimension=8, power=0.5))(rows)
    assert vectors @ vectors[0] == pytest.approx(1)


def test_a_block_counts_by_its_weight_whatever_its_width_and_scale():
    rows, whitening = features(30), Whitening(dimension=99, power=0, blocks=(3, 4), cuts=(5,))
    vectors = Projection.fit(rows, whitening)(rows)
    assert np.linalg.norm(vectors[:, :5], axis=1) == pytest.approx(0.6)


def test_a_direction_in_the_first_block_brings_what_goes_with_it():
    first = np.random.default_rng(0).normal(size=(500, 12)).astype(np.float32)
    rows = np.hstack([first, first[:, ::-1]])
    fitted = Projection.fit(rows, Whitening(dimension=999, power=0, blocks=(1, 1)), words=True)
    assert (fitted.direction(first, 24) * fitted(rows)).sum(axis=1).min() > 0.98


def test_one_image_keeps_a_direction():
    row = features(1)
    vector = Projection.fit(row, Whitening(dimension=8, power=0.5))(row)
    assert np.linalg.norm(vector) == pytest.approx(1)


@pytest.mark.parametrize("whitening", [None, Whitening(dimension=4, power=0.5, blocks=(1, 0.5))])
def test_a_saved_projection_is_the_same(tmp_path, whitening):
    rows = features(100)
    fitted = Projection.fit(rows, whitening)
    fitted.save(tmp_path / "projection")
    loaded = Projection.load(tmp_path / "projection")
    assert loaded.fingerprint == fitted.fingerprint
    assert np.array_equal(loaded(rows), fitted(rows))

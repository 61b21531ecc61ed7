import numpy as np
import pytest
from sklearn.decomposition import PCA

from lookalike.encoders.record import Whitening
from lookalike.projection import Projection, unit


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

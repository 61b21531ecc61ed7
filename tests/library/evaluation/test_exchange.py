import numpy as np
import pyarrow.parquet as pq
import pytest

from lookalike.errors import InvalidInputError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.exchange import read_vectors, write_rankings, write_vectors
from lookalike.evaluation.results import Label, Protocol, QuerySet, Split


@pytest.fixture
def fan(tmp_path):
    """A test query, then seven training items ever further from it, and a test item in between."""
    angles = np.array([0, 1, 2, 3, 4, 5, 6, 7, 0.5]) / 10
    ids = ["q", *"1234567", "other"]
    np.savez(
        tmp_path / "fan.npz", ids=ids, vectors=np.stack([np.cos(angles), np.sin(angles)], 1) * 3
    )
    train = [Label(id, "a" if id in "247" else "b", Split.TRAIN) for id in "1234567"]
    labels = Label("q", "a", Split.TEST), Label("other", "c", Split.TEST), *train
    return read_vectors(tmp_path / "fan.npz"), QuerySet("fan", labels)


def test_a_worked_example_of_the_split_protocol(fan):
    result = evaluate(*fan, Protocol.SPLIT)
    assert (result.queries, result.skipped, result.per_query[0].ranks) == (1, 1, (2, 4, 7))
    assert result.map == pytest.approx((1 / 2 + 2 / 4 + 3 / 7) / 3)
    assert (result.scda_map_at_1, result.scda_map_at_5) == (0, (1 / 2 + 2 / 4) / 2)
    assert result.nar == pytest.approx((13 - 6) / (7 * 3))


def test_metu_counts_ranks_below_100_and_the_default_up_to_it(tmp_path):
    angles = np.arange(101) / 100
    np.savez(
        tmp_path / "v.npz",
        ids=np.arange(101),
        vectors=np.stack([np.cos(angles), np.sin(angles)], 1),
    )
    corpus = read_vectors(tmp_path / "v.npz")
    for protocol, last, expected in (
        (Protocol.METU, "99", 1 / 2),
        (Protocol.DEFAULT, "100", 1 / 100),
    ):
        query = evaluate(
            corpus, QuerySet("x", (Label("0", "a"), Label(last, "a"))), protocol
        ).per_query[0]
        assert (query.ranks[-1], query.ap_at_100) == (100, expected)


def test_rankings_hold_only_what_the_protocol_ranks(fan, tmp_path):
    write_rankings(fan[0], [fan[1]], Protocol.SPLIT, 3, tmp_path / "r.parquet")
    rows = pq.read_table(tmp_path / "r.parquet").to_pylist()
    assert [(r["rank"], r["id"], r["relevant"]) for r in rows] == [
        (1, "1", False),
        (2, "2", True),
        (3, "3", False),
    ]


def test_rankings_agree_with_the_evaluation(searcher, brands, tmp_path):
    write_rankings(
        Corpus.of(searcher.snapshot()), [brands], Protocol.DEFAULT, 80, tmp_path / "r.parquet"
    )
    rows = pq.read_table(tmp_path / "r.parquet").to_pylist()
    for query in searcher.evaluate(brands).per_query:
        assert (
            tuple(r["rank"] for r in rows if r["query"] == query.id and r["relevant"])
            == query.ranks
        )


def test_exported_vectors_can_be_evaluated(searcher, brands, tmp_path):
    write_vectors(searcher.snapshot(), tmp_path / "v.parquet")
    rows = [
        r for r in pq.read_table(tmp_path / "v.parquet").to_pylist() if r["id"] == "named/nike.png"
    ]
    assert [row["view"] for row in rows] == ["whole", "figure", "word"]
    assert rows[0]["vector"] == pytest.approx(
        searcher.item("named/nike.png").embedding.vectors[0], abs=1e-3
    )
    plain = evaluate(read_vectors(tmp_path / "v.parquet"), brands)
    assert plain.map == pytest.approx(searcher.evaluate(brands).map, abs=0.1)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"vectors": [[1.0]]}, "neither"),
        ({"ids": np.array([{}]), "vectors": [[1.0]]}, "pickle"),
        ({"ids": [["a"]], "vectors": [[1.0]]}, "one text or number"),
        ({"ids": ["a", "b"], "vectors": [[1.0]]}, "2 ids"),
        ({"ids": ["a", "b"], "vectors": [[1.0], [np.nan]]}, "'b'.*not finite"),
    ],
)
def test_a_bad_file_of_vectors(tmp_path, arrays, cause):
    np.savez(tmp_path / "bad.npz", **arrays)
    with pytest.raises(InvalidInputError, match=cause):
        read_vectors(tmp_path / "bad.npz")

import numpy as np
import pytest

from lookalike import ItemId
from lookalike.errors import InvalidInputError
from lookalike.evaluation import run
from lookalike.evaluation.results import Label, QuerySet


@pytest.mark.parametrize("protocol", ["default", "metu"])
def test_ranks_are_those_that_search_serves(searcher, brands, protocol):
    groups = {label.id: label.group for label in brands.labels}
    for query in searcher.evaluate(brands, protocol).per_query:
        hits = searcher.search(ItemId(query.id), 1000).hits
        hits = [hit for hit in hits if protocol == "metu" or hit.id != query.id]
        hits.sort(key=lambda hit: (-hit.score, groups.get(hit.id) == query.group))
        ranks = [rank for rank, hit in enumerate(hits, 1) if groups.get(hit.id) == query.group]
        assert list(query.ranks) == ranks
        assert query.nar == pytest.approx((np.mean(ranks) - (len(ranks) + 1) / 2) / len(hits))


def test_the_means_are_those_of_the_queries(searcher, brands):
    result = searcher.evaluate(brands)
    nars, best = np.array([(query.nar, query.ranks[0]) for query in result.per_query]).T
    assert (result.queries, result.skipped) == (80, 0)
    assert (result.nar, result.nar_std) == pytest.approx((nars.mean(), nars.std()))
    assert (result.recall_at_1, result.recall_at_10) == (np.mean(best == 1), np.mean(best <= 10))
    assert result.map > 0.7


def test_the_block_size_changes_nothing(searcher, brands, monkeypatch):
    whole = searcher.evaluate(brands)
    monkeypatch.setattr(run, "_BLOCK_QUERIES", 7)
    assert searcher.evaluate(brands) == whole


def test_an_item_alone_in_its_group_is_skipped(searcher):
    labels = Label("twin.png", "a"), Label("plain/apple.png", "a"), Label("red/nike.png", "b")
    result = searcher.evaluate(QuerySet("few", labels))
    assert (result.queries, result.skipped, result.map, result.nar) == (2, 1, 1, 0)


def test_a_label_without_an_item_is_an_error(searcher, brands):
    with pytest.raises(InvalidInputError, match=r"1 of the 81 labels.*'gone\.png'"):
        searcher.evaluate(QuerySet("more", (*brands.labels, Label("gone.png", "apple"))))

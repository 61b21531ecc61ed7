"""Filters, crops, parts, words, a minimum score and folded copies."""

import pytest

from lookalike import Crop, ItemId, Part, Text
from lookalike.errors import InvalidInputError
from tests.pictures import logo, named, saved
from tests.programs import opened

APPLE = ItemId("red/apple.png")


def ids(result):
    return [hit.id for hit in result.hits]


@pytest.mark.parametrize(
    ("where", "passes"),
    [
        (["class=9"], lambda r: "9" in r["class"].split("; ")),
        (["class!=9"], lambda r: "9" not in r["class"].split("; ")),
        (["filed>=2010", "status=live"], lambda r: r["filed"] >= "2010" and r["status"] == "live"),
        (["vienna=03.01"], lambda r: r.get("vienna", "").startswith("03.01.")),
        (["owner~NIKE"], lambda r: "Nike" in r["owner"]),
        (["owner~nobody"], lambda r: False),
    ],
)
def test_a_filter_leaves_the_order_and_scores_of_what_passes(examiner, where, passes):
    everything = examiner.search(APPLE, 1000).hits
    expected = [hit for hit in everything if hit.metadata and passes(hit.metadata)][:5]
    hits = examiner.search(APPLE, 5, where=where).hits
    assert [(h.id, pytest.approx(h.score, abs=1e-5)) for h in hits] == [
        (h.id, h.score) for h in expected
    ]


def test_the_records_of_one_image_are_judged_one_by_one(examiner):
    assert ids(examiner.search(APPLE, 1, where="owner~twin")) == ["twin.png"]
    assert not examiner.search(APPLE, where=["owner~twin", "owner~apple"]).hits


def test_a_result_counts_what_it_could_not_search(examiner):
    scope = examiner.search(APPLE, where="vienna=03").scope
    assert scope.caveat() == (
        "23 records could not be searched: 2 without an image, 21 lacking a filtered field."
    )
    assert examiner.search(APPLE).scope.lacking_field == 0
    assert examiner.search(APPLE, where="filed>=1900").scope.lacking_field == 1


def test_folded_copies_list_every_record(examiner):
    first, second = examiner.search(ItemId("twin.png"), 2, fold=True).hits
    assert [(copy.id, copy.metadata["serial"]) for copy in first.copies] == [
        ("plain/apple.png", "00000"),
        ("twin.png", "09999"),
    ]
    assert second.digest != first.digest


def test_a_minimum_score_cuts_at_the_direct_score(searcher):
    direct = {hit.id: hit.direct_score for hit in searcher.search(APPLE, 1000).hits}
    hits = searcher.search(APPLE, 1000, min_score=0.3).hits
    assert 1 < len(hits) < 40
    expected = {id: score for id, score in direct.items() if score >= 0.3}
    assert {hit.id: hit.score for hit in hits} == pytest.approx(expected, abs=1e-5)
    with pytest.raises(InvalidInputError, match="from 0 to 1"):
        searcher.search(APPLE, min_score=float("nan"))


@pytest.mark.parametrize("box", [(200, 0, 400, 200), (0.5, 0, 1, 1)])
def test_a_crop_finds_what_it_holds_and_is_placed_in_the_whole(searcher, box):
    pair = logo("nike", page=(400, 200))
    pair.paste(logo("github"), (200, 0))
    [hit] = searcher.search(Crop(saved(pair), box), 1).hits
    assert hit.id == "plain/github.png"
    assert hit.query_view.box[::2] == pytest.approx((220 / 400, 380 / 400), abs=0.01)


def test_a_stored_item_can_be_cropped(searcher):
    result = searcher.search(Crop(ItemId("named/github.png"), (0, 0, 0.33, 1)), 1)
    assert ids(result)[0].endswith("github.png")


def test_only_the_figure_or_only_the_word(searcher):
    mark = saved(named("github", "Spotify"))
    figure, word = (searcher.search(Part(mark, kind), 1) for kind in ("figure", "word"))
    assert (ids(figure), ids(word)) == (["plain/github.png"], ["named/spotify.png"])
    assert [view.kind for view in word.views] == ["word"]
    assert searcher.search(Part(APPLE, "word")).views[0].kind == "whole"


def test_words_find_what_they_describe(by_default, searcher):
    with opened(by_default) as marks:
        found = marks.search_many(map(Text, ["a penguin", "a whale", "a leaping cat"]), 1)
        assert list(map(ids, found)) == [["linux.png"], ["docker.png"], ["puma.png"]]
        for words in ("?!", "lion " * 100):
            with pytest.raises(InvalidInputError, match="Describe the mark"):
                marks.search(Text(words))
    with pytest.raises(InvalidInputError, match="reads no words"):
        searcher.search(Text("a penguin"))

"""Searching word marks by name. No image is encoded."""

import fnmatch
import random
import re

import numpy as np
import pytest
import simple_icons_pack
from hypothesis import given
from hypothesis import strategies as st

from lookalike import ItemId, Mark, Name, open_collection
from lookalike.errors import InvalidInputError
from lookalike.evaluation.results import Label, QuerySet
from lookalike.search.name_retrieval import NameRetrieval

TITLES = sorted(
    {x.title for x in vars(simple_icons_pack).values() if isinstance(x, simple_icons_pack.Icon)}
)
CONFLICTS = [
    ("KWIK", "QUICK", "sounds the same"),
    ("FOTO KLEEN", "Photo Clean", "sounds the same"),
    ("JUST 4U", "Just For You", "sounds the same"),
    ("SK8 CITY", "Skate City", "sounds the same"),
    ("SUN FLOWER", "Sunflower", "the same but for spaces, accents or signs"),
    ("cafe muller", "Café Müller", "the same but for spaces, accents or signs"),
    ("Z.Q.X.", "ZQX", "the same but for spaces, accents or signs"),
    ("HERON BLUE", "Blue Heron", "the same words in another order"),
    ("WALRUSES", "Walrus", "the same but for a plural"),
    ("Кока-Кола", "Coca-Cola®", "sounds the same"),
    ("DELPHI", "Δελφι", "sounds the same"),
    ("SPUTNIK", "Спутник", "the same in Latin letters"),
    ("QVW", "Quality Valve Works", "one is the initials of the other"),
    ("Jolly Yak Xylophones", "JYX", "one is the initials of the other"),
    ("HANA VIP", "Hanahoneymoon", "HANAHONEYMOON begins with HANA"),
    ("QUOKKA", "Superquokka", "SUPERQUOKKA ends in QUOKKA"),
    ("WOMBAT", "Grupowombatpolis", "GRUPOWOMBATPOLIS contains WOMBAT"),
    ("ZEBINOX", "Zebinix", "differs by one letter"),
    ("LA ROCCA serving coffee since 1985", "Rocca", "shares the word ROCCA"),
    ("HM", "H&M", "the same but for spaces, accents or signs"),
    ("PIER 50", "Pier Fifty", "sounds the same"),
    ("GR8 EZ", "Great Easy", "sounds the same"),
    ("QJW", "QXW", "differs by one letter"),
    ("MYTAPIRSHOP", "Tapir", "MYTAPIRSHOP contains TAPIR"),
    ("!!!", "!!!", "identical"),
]
GROUPS = [f"{name} GROUP" for name in TITLES[:300]]


@pytest.fixture(scope="module")
def register(tmp_path_factory, tiny_folder, cache):
    names = [*TITLES, *GROUPS, *(found for _, found, _ in CONFLICTS), "Muller", "MÜLLER", "Müller"]
    home = tmp_path_factory.mktemp("names")
    with open_collection(create=True, encoder=str(tiny_folder), home=home, cache=cache) as opened:
        opened.put(Mark(name, name, metadata={"class": len(name) % 5}) for name in names)
        opened.put([Mark("two names", ["Okapi", "Forest Giraffe"]), Mark("nameless")])
        yield opened


def ids(result):
    return [hit.id for hit in result.hits]


@pytest.mark.parametrize(("asked", "found", "reason"), CONFLICTS)
def test_each_kind_of_likeness_is_found_and_named(register, asked, found, reason):
    hits = register.search(Name(asked), 3).hits
    assert (found, f"name: {reason}") in [(hit.matched_name, hit.reason) for hit in hits]


def test_an_identical_name_ranks_first(register):
    hits = register.search(Name("müller")).hits
    assert {hit.id for hit in hits[:2]} == {"MÜLLER", "Müller"}
    assert hits[2].id == "Muller"
    assert hits[1].score > hits[2].score
    assert (hits[0].digest, hits[0].item_view, hits[0].picture_score) == ("", None, None)
    assert hits[0].false_matches < 1 < hits[-1].false_matches


@given(st.sampled_from(TITLES))
def test_every_name_finds_itself(register, title):
    assert register.search(Name(title), 1).hits[0].id.casefold() == title.casefold()


def test_a_rare_word_counts_for_more_than_a_common_one(register):
    assert ids(register.search(Name("GROUP WALRUS"), 1)) == ["Walrus"]


def test_a_mark_is_one_hit_by_its_best_name(register):
    hits = register.search(Name(["okapis", "forest giraffe"])).hits
    assert [(h.id, h.matched_name) for h in hits if h.names[1:]] == [
        ("two names", "Forest Giraffe")
    ]
    assert ids(register.search(ItemId("Muller"), 3))[0] == "Muller"


def test_the_candidates_hold_the_best_of_exhaustive_scoring(register):
    snapshot, shares = register.snapshot(), []
    for title in random.Random(0).sample(TITLES, 40):
        retrieval = NameRetrieval(snapshot, snapshot.select(), [(title[1:] + "a", False)])
        exact = np.sort(retrieval.best(retrieval.to_depth(10**6)[0]))
        hits = register.search(Name(title[1:] + "a")).hits
        shares += [hit.score >= exact[-10] for hit in hits]
    assert len(shares) > 390
    assert np.mean(shares) > 0.98


@given(
    st.sampled_from(["exact", "starts-with", "contains", "wildcard"]),
    st.sampled_from([title for title in TITLES if title.isascii() and title.isalpha()]),
    st.integers(2, 5),
)
def test_the_modes_agree_with_fnmatch(register, match, title, cut):
    asked = {"exact": title, "wildcard": f"{title[0]}?{title[2:cut]}*"}.get(match, title[:cut])
    pattern = {"starts-with": f"{asked}*", "contains": f"*{asked}*"}.get(match, asked).lower()
    simple = {
        name
        for name in [*TITLES, *GROUPS]
        if " and " not in name.lower() and re.fullmatch("[A-Za-z0-9 .-]+", name)
    }
    wanted = {n for n in simple if fnmatch.fnmatch(re.sub("[ .-]", "", n.lower()), pattern)}
    assert set(ids(register.search(Name(asked, match=match), 1000))) & simple == wanted


def test_a_pattern_is_no_regular_expression(register):
    assert ids(register.search(Name("(.*", match="contains"))) == []
    assert ids(register.search(Name("a*" * 200 + "b", match="wildcard"))) == []
    assert ids(register.search(Name("СПУТ*", match="wildcard"))) == ["Спутник"]
    for asked in ("HM", "H&M", "h and m"):
        assert "H&M" in ids(register.search(Name(asked, match="exact")))
    with pytest.raises(InvalidInputError, match="too long"):
        register.search(Name(["😀" * 990 + str(n) for n in range(32)], match="contains"))


def test_filters_change_no_score_and_count_what_lacks_the_field(register):
    every = register.search(Name("Google"), 300)
    some = register.search(Name("Google"), 10, where="class=2")
    passing = [hit.score for hit in every.hits if hit.metadata["class"] == "2"]
    assert [hit.score for hit in some.hits] == passing[:10]
    assert some.scope.caveat() == (
        "2 records could not be searched: 1 without an image, 1 lacking a filtered field."
    )
    least = every.hits[5].score
    assert register.search(Name("Google"), 300, min_score=least).hits[-1].score == least


def test_filters_alone_list_marks_by_id(register):
    listed = register.search(None, 1000, where="class=0")
    assert set(ids(listed)) >= {title for title in TITLES if len(title) % 5 == 0}
    assert ids(listed) == sorted(ids(listed))
    assert {hit.metadata["class"] for hit in listed.hits} == {"0"}


def test_evaluation_takes_labels_for_word_marks_and_ranks_as_search_does(register):
    labels = QuerySet("names", (Label("Rocca", "m"), Label("Coca-Cola®", "m")))
    for query in register.evaluate(labels).per_query:
        others = [id for id in ids(register.search(ItemId(query.id), 1000)) if id != query.id]
        [relevant] = {"Rocca", "Coca-Cola®"} - {query.id}
        assert query.ranks == (others.index(relevant) + 1,)
    with pytest.raises(InvalidInputError, match="word marks"):
        register.evaluate(labels, by="picture")


@pytest.mark.parametrize(
    ("query", "options", "cause"),
    [
        (lambda: Name(" "), {}, "is no name"),
        (lambda: Name("x" * 1001), {}, "1,000 characters"),
        (lambda: Name(7), {}, "is no name"),
        (lambda: Name([]), {}, "has 0 names"),
        (lambda: Name("a", match="fuzzy"), {}, "no way to match"),
        (lambda: Name("**", match="wildcard"), {}, "needs a letter"),
        (lambda: Name("a"), {"by": "picture"}, "cannot be searched by picture"),
        (lambda: Name("a"), {"by": "smell"}, "cannot go by"),
        (lambda: None, {}, "or a filter"),
    ],
)
def test_bad_queries_name_their_cause(register, query, options, cause):
    with pytest.raises(InvalidInputError, match=cause):
        register.search(query(), **options)


@given(st.text(min_size=1, max_size=40).filter(str.strip))
def test_any_text_is_a_name(register, text):
    assert all(0 < hit.score < 1 and hit.reason for hit in register.search(Name(text)).hits)

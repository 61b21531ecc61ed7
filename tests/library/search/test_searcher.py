import dataclasses
import hashlib
import io

import numpy as np
import pytest
from PIL import Image

from lookalike import ItemId, open_collection
from lookalike.errors import IncompatibleError, InvalidInputError, NotFoundError
from lookalike.records import SearchResult
from tests.pictures import BRANDS, logo, named, saved


def ids(result):
    return [hit.id for hit in result.hits]


def test_identical_files_come_first_and_alone_score_one(searcher, register):
    hits = searcher.search(register / "twin.png", 3).hits
    assert [(hit.id, hit.score) for hit in hits[:2]] == [("plain/apple.png", 1), ("twin.png", 1)]
    assert hits[2].score < 1


@pytest.mark.parametrize("guise", ["plain", "named", "plated"])
def test_a_copy_saved_again_ranks_its_original_first(searcher, register, guise):
    copies = [saved(Image.open(register / guise / f"{b}.png"), "JPEG", quality=95) for b in BRANDS]
    firsts = [ids(result)[0] for result in searcher.search_many(copies, 1)]
    assert firsts == [f"{guise}/{brand}.png" for brand in BRANDS]


def test_a_hit_says_which_views_matched(searcher):
    hits = {hit.id: hit for hit in searcher.search(saved(named("tesla", "Elsewhere")), 81).hits}
    match = hits["plain/tesla.png"]
    assert (match.query_view.kind, match.item_view.kind) == ("figure", "whole")
    assert match.query_view.box.right == pytest.approx(180 / 600, abs=0.01)


def test_an_embedding_searches_as_its_image_does(searcher):
    image = saved(logo("puma", "green"))
    embedding = searcher.embed(image)
    scaled = dataclasses.replace(embedding, vectors=embedding.vectors * 1e30)
    assert ids(searcher.search(scaled)) == ids(searcher.search(image))


def test_k_past_the_collection_gives_every_item_once(searcher):
    result = searcher.search(ItemId("red\\nike.png"), 1000)
    scores = [hit.score for hit in result.hits]
    assert len(set(ids(result))) == len(scores) == 81
    assert scores == sorted(scores, reverse=True)


def test_a_bad_query_costs_only_itself(searcher, register):
    queries = [b"junk", register / "twin.png", ItemId("nothing"), saved(logo("puma", "green"))]
    bad, good, missing, other = searcher.search_many(queries)
    assert isinstance(bad, InvalidInputError)
    assert isinstance(missing, NotFoundError)
    assert isinstance(good, SearchResult)
    assert ids(other)[0].endswith("puma.png")


@pytest.mark.parametrize(
    ("change", "error"),
    [
        (lambda e: {"space": "older"}, IncompatibleError),
        (lambda e: {"vectors": e.vectors[:, :-1]}, InvalidInputError),
        (lambda e: {"vectors": e.vectors * np.nan}, InvalidInputError),
        (lambda e: {"vectors": e.vectors * 0}, InvalidInputError),
        (lambda e: {"views": (), "vectors": e.vectors[:0]}, InvalidInputError),
    ],
)
def test_an_unfit_embedding_is_refused(searcher, change, error):
    embedding = searcher.item("twin.png").embedding
    with pytest.raises(error):
        searcher.search(dataclasses.replace(embedding, **change(embedding)))


@pytest.mark.parametrize("k", [0, 1001])
def test_k_has_limits(searcher, k):
    with pytest.raises(InvalidInputError, match="1 to 1,000"):
        searcher.search(ItemId("twin.png"), k)


def test_an_item_has_its_hash_views_and_thumbnail(searcher, register):
    item = searcher.item("named/nike.png")
    assert item.digest == hashlib.sha256((register / item.id).read_bytes()).hexdigest()
    assert [view.kind for view in item.embedding.views] == ["whole", "figure", "word"]
    assert Image.open(io.BytesIO(item.thumbnail)).size == (192, 64)


def test_an_unknown_collection_lists_the_known(indexed):
    with pytest.raises(NotFoundError, match="There are: default"):
        open_collection("other", home=indexed.home)


@pytest.mark.parametrize("name", ["..", "../x", "a/b", "a\\b", "/tmp", ".", "x" * 65, "a\n"])
def test_a_collection_name_is_no_path(indexed, name):
    with pytest.raises(InvalidInputError, match="no collection name"):
        open_collection(name, home=indexed.home)

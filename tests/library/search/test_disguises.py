"""The default encoder finds a mark that is turned, or lies somewhere in a larger picture."""

import random

import numpy as np
import pytest
from PIL import Image, ImageOps
from sklearn.datasets import load_sample_image

from benchmarks.disguises import DISGUISES, disguised
from lookalike_workers.indexing.job import index
from tests.pictures import cutout, logo, put, saved
from tests.programs import opened


@pytest.fixture(scope="module")
def marks(by_default):
    with opened(by_default) as searcher:
        yield searcher


@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_mark_is_found(marks, disguise):
    dice = random.Random(0)
    for brand in ("docker", "puma", "twitch"):
        [hit] = marks.search(disguised(saved(logo(brand)), disguise, dice), 1).hits
        assert hit.id == f"{brand}.png"


def test_a_hit_shows_where_in_a_photograph_the_mark_is(marks):
    photograph, mark = Image.fromarray(load_sample_image("china.jpg")), cutout("github", side=110)
    photograph.paste(mark, (480, 30), mark)
    [hit] = marks.search(saved(photograph, "JPEG"), 1).hits
    assert (hit.id, hit.query_view.kind) == ("github.png", "region")
    left, top, right, bottom = np.multiply(hit.query_view.box, photograph.size * 2)
    assert left < 535 < right <= left + 320
    assert top < 85 < bottom <= top + 214


@pytest.mark.parametrize("indexed_too", [False, True])
def test_mirrored_and_turned_marks_rank_after_the_upright_one(filled, tmp_path, indexed_too):
    upright = logo("docker", "navy")
    others = {"mirrored": ImageOps.mirror(upright), "turned": upright.rotate(180)}
    index([put(tmp_path / "new", upright=upright, **others)], filled)
    with opened(filled) as searcher:
        query = tmp_path / "new/upright.png" if indexed_too else saved(upright, "BMP")
        hits = searcher.search(query, 1000, min_score=0.8).hits
    kinds = {hit.id: hit.query_view.kind for hit in hits}
    assert hits[0].id == "upright.png"
    assert "mirrored.png" in kinds
    assert kinds["turned.png"] == "turned"

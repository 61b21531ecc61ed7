import shutil

import pytest

from lookalike import ItemId
from lookalike.encoders.encoder import Encoder
from lookalike.errors import IncompatibleError, InvalidInputError, NotFoundError
from lookalike_workers.indexing.job import index
from tests.pictures import BRANDS, logo, named, plated, put, saved
from tests.programs import opened, versions

pytestmark = pytest.mark.usefixtures("shared_ray")


def counts(report):
    return report.added, report.updated, report.unchanged, report.total


def test_one_image_is_a_collection(settings, tiny, tmp_path):
    report = index([put(tmp_path / "one", nike=logo("nike"))], settings, encoder=tiny)
    assert counts(report) == (1, 0, 0, 1)
    with opened(settings) as searcher:
        [hit] = searcher.search(saved(logo("nike", "red"))).hits
    assert hit.id == "nike.png"


def test_twenty_images_rank_sensibly_with_the_default_encoder(by_default):
    with opened(by_default) as searcher:
        for guise in (named, plated):
            results = searcher.search_many([saved(guise(brand)) for brand in BRANDS], 1)
            assert [result.hits[0].id for result in results] == [f"{b}.png" for b in BRANDS]


def test_the_pipeline_of_pytorch_gives_the_same_collection(
    settings, tiny, register, searcher, brands
):
    index([register], settings.model_copy(update={"runtime": "torch"}), encoder=tiny)
    with opened(settings) as staged:
        assert staged.evaluate(brands).map == pytest.approx(searcher.evaluate(brands).map, abs=0.01)


def test_a_second_run_adds_and_updates_and_keeps_the_rest(filled, register, tmp_path):
    source = put(tmp_path / "new", a=logo("nike", "green"), b=logo("puma", "green"))
    assert counts(index([source], filled)) == (2, 0, 0, 83)
    put(source, b=logo("linux", "green"))
    (source / "a.png").write_bytes(b"spoilt")
    report = index([source, register], filled)
    assert counts(report) == (0, 1, 81, 83)
    assert [failure.id for failure in report.failed] == ["a.png"]
    with opened(filled) as searcher:
        assert searcher.info().encoder == "tiny"
        for id, brand in (("a.png", "nike"), ("b.png", "linux")):
            assert searcher.search(ItemId(id), 2).hits[1].id.endswith(f"{brand}.png")
    assert versions(filled) == ["v3", "v2", "v1"]


def test_indexing_twice_publishes_nothing(filled, register):
    report = index([register], filled)
    assert (counts(report), report.version) == ((0, 0, 81, 81), "v1")


def test_a_moved_source_is_unchanged(filled, register, tmp_path):
    assert counts(index([shutil.copytree(register, tmp_path / "moved")], filled)) == (0, 0, 81, 81)


def test_another_source_cannot_take_an_id_unasked(filled, tmp_path):
    other = put(tmp_path / "other", twin=logo("nike"))
    with pytest.raises(InvalidInputError, match="--replace"):
        index([other], filled)
    assert counts(index([other], filled, id_prefix="other/")) == (1, 0, 0, 82)
    assert counts(index([other], filled, replace=True)) == (0, 1, 0, 82)


def test_two_sources_of_one_run_cannot_share_an_id(settings, register):
    with pytest.raises(InvalidInputError, match=r"both get the id 'airbnb\.png'"):
        index([register / "plain", register / "red"], settings)


def test_a_new_encoder_needs_every_item_and_outdates_embeddings(settings, tiny, tmp_path):
    first, second = put(tmp_path / "a", a=logo("nike")), put(tmp_path / "b", b=logo("puma"))
    index([first, second], settings, encoder=tiny)
    with opened(settings) as searcher:
        embedding = searcher.embed(first / "a.png")
    preparation = tiny.record.preparation.model_copy(update={"saturation": 1})
    other = Encoder(tiny.record.model_copy(update={"preparation": preparation}))
    moved = first.rename(tmp_path / "moved")
    with pytest.raises(InvalidInputError, match="Nothing was published"):
        index([second], settings, encoder=other)
    assert counts(index([moved], settings, encoder=other)) == (0, 0, 1, 2)
    with opened(settings) as searcher, pytest.raises(IncompatibleError):
        searcher.search(embedding)


def test_a_run_of_only_unreadable_files_publishes_nothing(settings, tiny, tmp_path):
    (tmp_path / "empty.png").touch()
    report = index([tmp_path], settings, encoder=tiny)
    assert (report.read_any, report.version) == (False, None)
    assert report.failed == (("empty.png", "the file is empty"),)


def test_a_missing_source_is_an_error(settings, tmp_path):
    with pytest.raises(NotFoundError, match="nowhere"):
        index([tmp_path / "nowhere"], settings)

import shutil
import unicodedata

import pytest

from lookalike import ItemId, read_metadata
from lookalike.collection import Collection
from lookalike.errors import InvalidInputError
from lookalike_workers.indexing.job import index
from tests.programs import lines, opened, run, versions


def table(folder, text, name="m.csv"):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def found(settings, *where):
    with opened(settings) as searcher:
        return sorted(hit.id for hit in searcher.search(ItemId("twin.png"), 99, where=where).hits)


def scope(settings):
    with opened(settings) as searcher:
        return searcher.search(ItemId("twin.png")).scope


def test_paths_as_people_type_them_find_their_images(filled, register, tmp_path):
    (tmp_path / "new").mkdir()
    for name in ("é.png", "00123.png"):
        shutil.copy(register / "twin.png", tmp_path / "new" / name)
    typed = [
        r"red\nike.png",
        "./red/puma.png",
        "RED/Apple.PNG",
        register / "red/linux.png",
        unicodedata.normalize("NFD", "é.png"),
        "00123",
    ]
    rows = "".join(f"{path},x\n" for path in [*typed, "nike.png", "old/twin.png", ""])
    join = index([tmp_path / "new"], filled, metadata=table(tmp_path, f"path,tag\n{rows}")).metadata
    assert (join.rows, join.rows_without_image, join.images_without_row) == (9, 3, 83 - 6)
    assert found(filled, "tag=x") == [
        "00123.png",
        "red/apple.png",
        "red/linux.png",
        "red/nike.png",
        "red/puma.png",
        "é.png",
    ]


def test_changing_metadata_encodes_nothing_and_can_be_rolled_back(filled, tmp_path):
    first = table(
        tmp_path, "logo,class,status\ntwin.png,9,live\ntwin.png,35,live\nred/nike.png,9,live"
    )
    index([], filled, metadata=read_metadata(first, "logo"))
    assert found(filled, "class=9") == ["red/nike.png", "twin.png"]
    second = table(tmp_path, "path;STATUS\ntwin.png;dead\n", "second.csv")
    done = run(filled, "index", "--metadata", second, "--json", PYTHONPROFILEIMPORTTIME="1")
    assert lines(done)[0]["metadata"]["images_without_row"] == 79
    assert " ray\n" not in done.stderr
    assert found(filled, "status=dead", "class=35") == ["twin.png"]
    assert index([], filled, metadata=second).version == "v3"
    Collection(filled).rollback()
    assert found(filled, "status=live") == ["red/nike.png", "twin.png"]


def test_what_could_not_be_searched_is_counted_until_it_is_mended(filled, register, tmp_path):
    source = shutil.copytree(register / "red", tmp_path / "new")
    (source / "bad.png").touch()
    rows = table(tmp_path, "path,class\nnike.png,1\nbad.png,2\nlate.png,3\n,4")
    for _ in range(2):
        index([source], filled, metadata=rows)
        assert (scope(filled).without_image, scope(filled).unreadable) == (2, 1)
    for name in ("bad.png", "late.png"):
        shutil.copy(register / "twin.png", source / name)
    (source / "nike.png").unlink()
    index([source], filled, prune=True)
    assert (scope(filled).without_image, scope(filled).unreadable) == (1, 0)
    assert found(filled, "class>=1") == ["bad.png", "late.png"]


def test_two_tables_wait_for_one_image(filled, register, tmp_path):
    classes = table(tmp_path, "path,class\n1.png,1\n00123,9", "classes.csv")
    status = table(tmp_path, "path,status\n1.png,dead\n00123,live", "status.csv")
    index([shutil.copy(register / "twin.png", tmp_path / "1.png")], filled, id_prefix="us/")
    for each in (classes, status, status):
        index([], filled, metadata=each, id_prefix="us/")
    index([shutil.copy(register / "twin.png", tmp_path / "00123.png")], filled, id_prefix="us/")
    assert found(filled, "class=9", "status=live") == ["us/00123.png"]


def test_a_rebuild_makes_no_data_younger(filled):
    before = scope(filled).updated
    index([], filled, rebuild=True)
    assert scope(filled).updated == before


def test_a_table_that_fits_nothing_changes_nothing(filled, tmp_path):
    with pytest.raises(InvalidInputError, match=r"No row .* 'C:/x/y\.png'"):
        index([], filled, metadata=table(tmp_path, "path,class\nC:/x/y.png,9"))
    assert versions(filled) == ["v1"]


def test_the_count_of_items_that_lack_a_field_follows_each_change(settings, described, tmp_path):
    shutil.copytree(described.home, settings.home)

    def lacking():
        with opened(settings) as searcher:
            return searcher.search(ItemId("twin.png"), where="vienna=3").scope.lacking_field

    assert lacking() == 21
    Collection(settings).remove(["plated/apple.png", "plain/nike.png"])
    assert lacking() == 20
    codes = "path,vienna\nplated/nike.png,03.01.01\nplated/puma.png,03.01.01\nred/nike.png,\n"
    index([], settings, metadata=table(tmp_path, codes))
    assert lacking() == 19


def test_a_rollback_names_the_records_that_it_undoes(filled, tmp_path):
    index([], filled, metadata=table(tmp_path, "File Name,status\ntwin.png,live"))
    assert Collection(filled).rollback(dry_run=True).redescribed == ("twin.png",)

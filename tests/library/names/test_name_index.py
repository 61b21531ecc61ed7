"""The index of names through changes, merges, rollbacks and damage."""

import random

import pytest

from lookalike import Mark, Name, open_collection
from lookalike.errors import DamagedError
from lookalike.storage import compaction
from lookalike.storage.names import merge_names, newest_segment
from lookalike_workers.indexing.job import index

WORDS = "red fox foxes blue phox sun sunny star starr lite light co".split()  # noqa: SIM905


@pytest.fixture
def opening(settings, tiny_folder):
    def opened(name="default"):
        return open_collection(name, create=True, encoder=str(tiny_folder), home=settings.home)

    return opened


def merge(collection):
    snapshot = collection.snapshot()
    merge_names(collection.folder, snapshot.catalog, snapshot.version)


def scores(collection, name):
    return {hit.id: hit.score for hit in collection.search(Name(name), 1000).hits}


@pytest.mark.parametrize("seed", range(4))
def test_scores_depend_on_the_marks_and_not_on_their_history(opening, seed):
    dice, collection, states = random.Random(seed), opening(), [{}]
    for step in range(25):
        marks, action = dict(states[-1]), dice.random()
        if action < 0.2 and len(states) > 1:
            collection.rollback()
            states.pop()
        elif action < 0.4 and marks:
            collection.remove([gone := dice.choice(sorted(marks))])
            del marks[gone]
            states.append(marks)
        else:
            new = {str(dice.randrange(15)): " ".join(dice.sample(WORDS, 2)) for _ in range(3)}
            collection.put(Mark(id, name, metadata={"step": step}) for id, name in new.items())
            states.append(marks | new)
        if dice.random() < 0.25:
            merge(collection)
        fresh = opening(f"fresh{step}")
        fresh.put(Mark(*each) for each in states[-1].items())
        for reader in (collection, opening()):
            assert scores(reader, "fox star") == pytest.approx(scores(fresh, "fox star"))


def test_many_new_names_are_merged_in_the_background(opening):
    collection = opening()
    collection.put(Mark(str(number), f"mark {number}") for number in range(5000))
    assert collection.search(Name("mark 4321")).hits[0].id == "4321"
    compaction._started[collection.folder.path].join(120)
    names = collection.snapshot().names
    assert (len(names.stored), len(names.recent.new)) == (5000, 0)
    assert collection.search(Name("mark 4321")).hits[0].id == "4321"


def test_erasing_leaves_no_trace_of_a_name(opening):
    collection = opening()
    collection.put([Mark("1", "Secretquagga"), Mark("2", "Public")])
    merge(collection)
    collection.remove(["1"])
    collection.erase()
    files = [path for path in collection.folder.path.rglob("*") if path.is_file()]
    assert not [path for path in files if b"secretquagga" in path.read_bytes().lower()]
    assert list(scores(collection, "Publik")) == ["2"]


def test_damage_is_named_and_then_mended(opening, settings):
    collection = opening()
    collection.put([Mark("1", "Quagga")])
    merge(collection)
    file = newest_segment(collection.folder) / "words.data.npy"
    file.write_bytes(file.read_bytes().replace(b"quagga", b"zebras"))
    with pytest.raises(DamagedError, match="index --rebuild"):
        opening().search(Name("Quagga"))
    index([], settings, rebuild=True)
    assert list(scores(opening(), "Quagga")) == ["1"]

from pathlib import Path

import pytest
from torchvision import datasets

from lookalike import read_labels
from lookalike.errors import InvalidInputError
from lookalike.evaluation.datasets.read import reserved_for_testing
from tests import miniatures


def number(id):
    return int(Path(id).stem.removeprefix("image_").partition("-")[0])


def classes(pairs):
    pairs = list(pairs)
    return {frozenset(number(id) for id, g in pairs if g == group) for _, group in pairs}


@pytest.mark.parametrize(
    "name", ["cub", "dogs", "flowers", "aircraft", "cars", "cars_in_one_folder", "split_folders"]
)
def test_a_split_data_set(tmp_path, name):
    getattr(miniatures, name)(tmp_path)
    labels = read_labels(tmp_path).labels
    assert all((tmp_path / label.id).is_file() for label in labels)
    assert classes((x.id, x.group) for x in labels) == {
        frozenset(range(n, n + 4)) for n in (1, 5, 9)
    }
    assert {number(x.id) for x in labels if x.split == "train"} == {1, 2, 5, 6, 9, 10}
    assert {number(x.id) for x in reserved_for_testing(tmp_path)} == {3, 4, 7, 8, 11, 12}


@pytest.mark.parametrize(
    ("name", "reader"), [("aircraft", datasets.FGVCAircraft), ("cars", datasets.StanfordCars)]
)
def test_torchvision_reads_the_same_test_split(tmp_path, name, reader):
    getattr(miniatures, name)(tmp_path)
    theirs = reader(tmp_path, split="test", loader=str)
    ours = [(x.id, x.group) for x in read_labels(tmp_path).labels if x.split == "test"]
    assert classes(ours) == classes(theirs[n] for n in range(len(theirs)))


def test_metu_labels_its_queries_and_keeps_them_from_training(tmp_path):
    miniatures.metu(tmp_path)
    labels = read_labels(tmp_path).labels
    assert classes((x.id, x.group) for x in labels) == {frozenset({n, n + 1}) for n in (3, 7, 11)}
    assert tuple(reserved_for_testing(tmp_path)) == labels


def test_a_subfolder_is_a_class(tmp_path):
    miniatures.class_folders(tmp_path)
    assert {(x.group, x.split) for x in read_labels(tmp_path).labels} == {
        ("apple", None),
        ("nike", None),
        ("github", None),
    }
    assert reserved_for_testing(tmp_path) == []


def test_a_missing_list_is_named(tmp_path):
    miniatures.dogs(tmp_path)
    (tmp_path / "test_list.mat").unlink()
    with pytest.raises(InvalidInputError, match=r"'dogs'.*test_list\.mat"):
        read_labels(tmp_path)


@pytest.mark.parametrize(
    ("name", "lists"),
    [("cars_in_one_folder", "*.mat"), ("cub", "*.txt"), ("flowers", "*/*.mat"), ("dogs", "*.mat")],
)
def test_a_data_set_without_its_lists_is_not_taken_for_one_class(tmp_path, name, lists):
    getattr(miniatures, name)(tmp_path)
    for path in list(tmp_path.glob(lists)):
        path.unlink()
    with pytest.raises(InvalidInputError, match="lists of labels are missing"):
        read_labels(tmp_path)

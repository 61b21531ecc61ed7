"""One reader for each published layout. It yields labels whose ids are relative to `root`."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lookalike.evaluation.results import Label, Split
from lookalike.text.ids import to_id

_METU_QUERIES = ("new_queryset_allinone", "queries")
_METU_POOLS = ("930k_logo_v3", "pool")
_METU_NAME = re.compile(r"\d+-(\d+)\.jpe?g", re.IGNORECASE)


class Layout(NamedTuple):
    """`folder` is the name that the archive unpacks to, so the user may name its parent."""

    name: str
    folder: str
    matches: Callable[[Path], bool]
    read: Callable[[Path], Iterator[Label]]


def _metu(root: Path) -> Iterator[Label]:
    for folder in _METU_QUERIES:
        for path in sorted(root.glob(f"{folder}/*")):
            if name := _METU_NAME.fullmatch(path.name):
                yield Label(f"{folder}/{path.name}", name[1])


def _is_metu(root: Path) -> bool:
    return any((root / pool).is_dir() for pool in _METU_POOLS) and any(_metu(root))


def _cub(root: Path) -> Iterator[Label]:
    classes, train = _pairs(root / "image_class_labels.txt"), _pairs(root / "train_test_split.txt")
    for number, name in _pairs(root / "images.txt").items():
        split = Split.TRAIN if train[number] == "1" else Split.TEST
        yield Label(to_id(f"images/{name}"), classes[number], split)


def _dogs(root: Path) -> Iterator[Label]:
    for split in Split:
        listed = _matlab(root / f"{split}_list.mat")
        for name, group in zip(listed["annotation_list"], listed["labels"], strict=True):
            yield Label(f"Images/{name}.jpg", str(group), split)


def _flowers(root: Path) -> Iterator[Label]:
    groups, sets = _matlab(root / "imagelabels.mat")["labels"], _matlab(root / "setid.mat")
    for name, split in (("trnid", Split.TRAIN), ("valid", Split.TRAIN), ("tstid", Split.TEST)):
        for number in sets[name].tolist():
            yield Label(f"jpg/image_{number:05}.jpg", str(groups[number - 1]), split)


def _aircraft(root: Path) -> Iterator[Label]:
    for name, split in (("trainval", Split.TRAIN), ("test", Split.TEST)):
        for number, variant in _pairs(root / f"data/images_variant_{name}.txt").items():
            yield Label(f"data/images/{number}.jpg", variant, split)


def _cars(root: Path) -> Iterator[Label]:
    lists = "devkit/cars_train_annos.mat", "cars_test_annos_withlabels.mat"
    for split, name in zip(Split, lists, strict=True):
        for car in _matlab(root / name)["annotations"]:
            yield Label(f"cars_{split}/{car['fname']}", str(car["class"]), split)


def _cars_in_one_folder(root: Path) -> Iterator[Label]:
    for car in _matlab(root / "cars_annos.mat")["annotations"]:
        split = Split.TEST if car["test"] else Split.TRAIN
        yield Label(str(car["relative_im_path"]), str(car["class"]), split)


def _pairs(path: Path) -> dict[str, str]:
    lines = filter(str.strip, path.read_text("utf-8-sig").splitlines())
    return dict(line.strip().split(maxsplit=1) for line in lines)


def _matlab(path: Path) -> Any:
    from scipy.io import loadmat

    with path.open("rb") as file:
        return loadmat(file, squeeze_me=True)


def _has(*names: str) -> Callable[[Path], bool]:
    return lambda root: all((root / name).exists() for name in names)


LAYOUTS = (
    Layout("metu", "METU", _is_metu, _metu),
    Layout("cub", "CUB_200_2011", _has("images", "image_class_labels.txt"), _cub),
    Layout("dogs", "stanford_dogs", _has("Images", "train_list.mat"), _dogs),
    Layout("flowers", "flowers-102", _has("jpg", "setid.mat"), _flowers),
    Layout("aircraft", "fgvc-aircraft-2013b", _has("data/images_variant_test.txt"), _aircraft),
    Layout("cars", "stanford_cars", _has("cars_train", "devkit"), _cars),
    Layout("cars", "stanford_cars", _has("car_ims", "cars_annos.mat"), _cars_in_one_folder),
)

"""Finding the labels of a folder."""

import dataclasses
from collections.abc import Iterable
from pathlib import Path

from lookalike.errors import InvalidInputError
from lookalike.evaluation.datasets.layouts import LAYOUTS
from lookalike.evaluation.results import Label, QuerySet, Split
from lookalike.ingest.sources.files import SourceFile, is_listed
from lookalike.ingest.sources.folders import scan_folder

SPLITS = {"train": Split.TRAIN, "val": Split.TRAIN, "valid": Split.TRAIN, "test": Split.TEST}
_TELLTALES = {
    "new_queryset_allinone",
    "cars_test",
    "car_ims",
    *(layout.folder for layout in LAYOUTS),
}


def read_folder(folder: Path) -> QuerySet:
    """A published data set, or else a folder with a subfolder for each class."""
    labelled = _published(folder) or _by_subfolder(folder)
    groups = {label.group for label in labelled.labels}
    if len(groups) < 2 or groups & _TELLTALES:
        names = ", ".join(dict.fromkeys(layout.name for layout in LAYOUTS))
        found = (
            f"images in {', '.join(sorted(groups)[:3])}" if groups else "no images in subfolders"
        )
        raise InvalidInputError(
            f"{folder} is no known data set ({names}), and has no subfolder for each class: there "
            f"are {found}. If it is a data set, its lists of labels are missing."
        )
    return labelled


def reserved_for_testing(source: Path) -> list[Label]:
    """What a data set keeps from training: its test split or, if it has none, its queries."""
    labelled = _published(source) or (_by_subfolder(source) if _is_split(source) else None)
    return [x for x in labelled.labels if x.split is not Split.TRAIN] if labelled else []


def refuse_packed_data_set(source: str, ids: Iterable[str]) -> None:
    """Only in a folder can the lists be read that keep its test images from training."""
    folders = {part for id in ids for part in id.split("/")[:-1]}
    if telltale := folders & _TELLTALES:
        raise InvalidInputError(
            f"{source} holds {min(telltale)}/, so it is a data set with images for testing. "
            "Unpack it into a folder, so that those can be left out."
        )


def _published(folder: Path) -> QuerySet | None:
    for layout in LAYOUTS:
        for prefix in ("", f"{layout.folder}/"):
            if layout.matches(folder / prefix):
                try:
                    labels = [
                        dataclasses.replace(x, id=prefix + x.id)
                        for x in layout.read(folder / prefix)
                    ]
                except Exception as error:  # SciPy's reader raises half a dozen unrelated types.
                    raise InvalidInputError(
                        f"{folder} looks like the data set {layout.name!r}, but its lists cannot "
                        f"be read ({type(error).__name__}: {error})."
                    ) from error
                return QuerySet(layout.name, tuple(labels))
    return None


def _is_split(folder: Path) -> bool:
    return (folder / "train").is_dir() and (folder / "test").is_dir()


def _by_subfolder(folder: Path) -> QuerySet:
    """CLASS/image, or train/CLASS/image and test/CLASS/image."""
    paths = [
        file.id.split("/")
        for file in scan_folder(str(folder), is_listed)
        if isinstance(file, SourceFile)
    ]
    if _is_split(folder):
        labels = [Label("/".join(p), p[1], SPLITS[p[0]]) for p in paths if p[2:] and p[0] in SPLITS]
    else:
        labels = [Label("/".join(path), path[0]) for path in paths if path[1:]]
    return QuerySet(folder.resolve().name, tuple(labels))

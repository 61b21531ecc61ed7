"""What the edges and the styles add, on each half of the groups and on weathered copies."""

import shutil
import tempfile
from pathlib import Path

from benchmarks.common import BUILD, brandmarks, indexed_brandmarks, query_sets, report
from benchmarks.weathered import COPIES, weathered
from lookalike import open_collection
from lookalike.evaluation.results import Label, QuerySet, Split
from lookalike.settings import Settings
from lookalike_workers.cluster import ray_instance
from lookalike_workers.indexing.job import index

VARIANTS = {
    "SigLIP's blocks alone": {"blocks": (1, 0.7, 0), "styles": False},
    "with edges": {"styles": False},
    "with styles too: the default": {},
}


def half(query_set: QuerySet, which: int) -> QuerySet:
    """Every other group. Settings are tuned on half 0."""
    groups = sorted({label.group for label in query_set.labels})[which::2]
    return QuerySet(query_set.name, tuple(x for x in query_set.labels if x.group in groups))


def as_test_split(query_set: QuerySet) -> QuerySet:
    labels = (Label(label.id, label.group, Split.TEST) for label in query_set.labels)
    return QuerySet(query_set.name, tuple(labels))


def figures(
    home: Path, images: Path, rows: dict[str, list[QuerySet]], held_out: bool = False
) -> list[tuple[str, ...]]:
    """A row for each list of query sets, and in it a cell for each variant."""
    tests = [as_test_split(each) for sets in rows.values() for each in sets if held_out]
    columns = []
    for changes in VARIANTS.values():
        index([images], Settings.load(home=home), encoder="marks", changes=changes, hold_out=tests)
        with open_collection(home=home) as collection:
            maps = ([collection.evaluate(each).map for each in sets] for sets in rows.values())
            columns.append([" / ".join(f"{value:.3f}" for value in pair) for pair in maps])
    return list(zip(rows, *columns, strict=True))


def main(scratch: Path) -> None:
    clean, images, sets = indexed_brandmarks("marks"), brandmarks() / "images", query_sets()
    home = shutil.copytree(clean, scratch / "home")
    tuned, other = ([half(each, which) for each in sets] for which in (0, 1))
    fitted = {"Brandmarks": sets, "the half that was tuned on": tuned, "the other half": other}
    rows = figures(home, images, fitted)
    rows += figures(home, images, {"the other half, kept out of the fit": other}, held_out=True)
    with ray_instance(Settings.load()):
        for name in COPIES:
            home, features = BUILD / "weathered" / f"{name}-home", "collections/default/features"
            shutil.copytree(clean / features, home / features, dirs_exist_ok=True)
            rows += figures(home, weathered(name), {name: sets})
            print(*rows[-1], flush=True)
    report(("`redrawn` / `motifs` mAP", *VARIANTS), *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

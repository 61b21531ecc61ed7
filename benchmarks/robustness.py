"""What the edges and the pairs add, on each half of the groups and on weathered copies."""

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
    "SigLIP's blocks alone": {"blocks": (1, 0.7, 0), "partners": 0},
    "with edges": {"partners": 0},
    "with pairs too: the default": {},
}


def half(query_set: QuerySet, which: int) -> QuerySet:
    """Every other group. Settings are tuned on half 0."""
    groups = sorted({label.group for label in query_set.labels})[which::2]
    return QuerySet(query_set.name, tuple(x for x in query_set.labels if x.group in groups))


def as_test_split(query_set: QuerySet) -> QuerySet:
    labels = (Label(label.id, label.group, Split.TEST) for label in query_set.labels)
    return QuerySet(query_set.name, tuple(labels))


def figures(home: Path, images: Path, sets: list[QuerySet], held_out: bool = False) -> list[str]:
    tests = list(map(as_test_split, sets)) if held_out else []
    cells = []
    for changes in VARIANTS.values():
        index([images], Settings.load(home=home), encoder="marks", changes=changes, hold_out=tests)
        with open_collection(home=home) as collection:
            maps = (collection.evaluate(each).map for each in sets)
            cells.append(" / ".join(f"{value:.3f}" for value in maps))
    return cells


def main(scratch: Path) -> None:
    clean, images, sets = indexed_brandmarks("marks"), brandmarks() / "images", query_sets()
    home = shutil.copytree(clean, scratch / "home")
    halves = [[half(each, which) for each in sets] for which in (0, 1)]
    rows = [
        ("Brandmarks", *figures(home, images, sets)),
        ("the half that was tuned on", *figures(home, images, halves[0])),
        ("the other half", *figures(home, images, halves[1])),
        ("the other half, kept out of the fit", *figures(home, images, halves[1], True)),
    ]
    with ray_instance(Settings.load()):
        for name in COPIES:
            home, features = BUILD / "weathered" / f"{name}-home", "collections/default/features"
            shutil.copytree(clean / features, home / features, dirs_exist_ok=True)
            rows.append((name, *figures(home, weathered(name), sets)))
            print(*rows[-1], flush=True)
    report(("`redrawn` / `motifs` mAP", *VARIANTS), *rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))

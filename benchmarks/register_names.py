"""Real names as a collection of word marks."""

import csv
import gzip
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

from benchmarks.common import run_lookalike


def rows(path: Path) -> list[dict[str, str]]:
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def distractors(registers: Path) -> list[str]:
    return list(dict.fromkeys(row["name"] for row in rows(registers / "names.csv.gz")))


def index_names(names: Iterable[str], home: Path) -> float:
    """Returns the seconds that it took."""
    shutil.rmtree(home, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        with Path(scratch, "names.csv").open("w", encoding="utf-8", newline="") as table:
            numbered = ((f"N{number}", name) for number, name in enumerate(names))
            csv.writer(table).writerows([("number", "name"), *numbered])
        return run_lookalike(home, "index", "--metadata", table.name, "--key", "number")[1]

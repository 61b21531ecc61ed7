"""The presets on Brandmarks, trained on `pool/`. Name rows to run only those."""

import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.common import BUILD, EXTRA, brandmarks, report, run_lookalike

PAPER = ("--preset=paper", "--set=attention=eca")
PLAIN = ("--preset=paper", "--set=attention=none")
# One epoch in which no weight moves. It gives batch norm its statistics, which is only fair.
UNTRAINED = ("--epochs=1", "--set=learning_rate=1e-20")
ROWS = {
    "eca-untrained": (*PAPER, *UNTRAINED),
    "eca": (*PAPER, "--epochs=100"),
    "none-untrained": (*PLAIN, *UNTRAINED),
    "none": (*PLAIN, "--epochs=100"),
    "marks": ("--preset=marks",),
    "distilled": ("--preset=distilled",),
}


def measure(name: str, scratch: Path) -> tuple:
    data, home, out = brandmarks(), scratch / "home", BUILD / "trained" / name
    shutil.rmtree(out, ignore_errors=True)
    pool = brandmarks(EXTRA if name == "distilled" else 0) / "images/pool"
    _, training = run_lookalike(home, "train", pool, "--out", out, *ROWS[name])
    [indexed], seconds = run_lookalike(home, "index", data / "images", "--encoder", out)
    sets, _ = run_lookalike(home, "evaluate", data / "redrawn.csv", data / "motifs.csv")
    figures = (each[key] for each in sets for key in ("map", "nar"))
    return name, f"{training / 60:.1f} min", *figures, f"{indexed['total'] / seconds:.0f}"


def main(names: list[str]) -> None:
    rows = []
    for name in names or ROWS:
        with tempfile.TemporaryDirectory() as scratch:
            rows.append(measure(name, Path(scratch)))
        print(*rows[-1], file=sys.stderr)
    sets = (f"`{name}` {key}" for name in ("redrawn", "motifs") for key in ("mAP", "NAR"))
    report(("", "training", *sets, "images indexed a second"), *rows)


if __name__ == "__main__":
    main(sys.argv[1:])

"""A portfolio of 1,000 marks against a week's filings, among real names.

docs/benchmarks.md says what the folder holds.
"""

import argparse
import csv
import random
import shutil
import statistics
from pathlib import Path

from benchmarks import mixed
from benchmarks.common import BUILD, report, run_lookalike
from benchmarks.register_names import distractors, index_names, rows
from lookalike import Mark

HOME, TABLE = BUILD / "watching-home", BUILD / "portfolio.csv"
MARKS, FILINGS = 1000, 15_000
# A smaller collection would be fitted again in that week, and the portfolio encoded again.
EARLIER_IMAGES = 30_000


def main(registers: Path) -> None:
    """One side of each real conflict is watched, and the other is filed in the week."""
    pairs = [(row["later"], row["earlier"]) for row in rows(registers / "name_pairs.csv")]
    ours, theirs = (list(dict.fromkeys(side)) for side in zip(*pairs, strict=True))
    names = sorted(set(distractors(registers)) - {*ours, *theirs})
    random.Random(0).shuffle(names)
    ours += [names.pop() for _ in range(MARKS - len(ours))]
    theirs += [names.pop() for _ in range(FILINGS - len(theirs))]
    folder = (registers / "oppositions/images").resolve()
    opposed = rows(folder.parent / "pairs.csv")
    images, earlier = ([folder / row[side] for row in opposed] for side in ("contested", "earlier"))
    index_names(names, HOME)
    run_lookalike(HOME, "index", *dict.fromkeys(earlier))
    shutil.rmtree(real := BUILD / "watching-real", ignore_errors=True)
    shutil.copytree(HOME, real)
    mixed.add(HOME, real, "earlier", mixed.hashes("earlier", EARLIER_IMAGES))
    with TABLE.open("w", encoding="utf-8", newline="") as table:
        logos = (images[number % len(images)] if number % 2 else "" for number in range(MARKS))
        csv.writer(table).writerows([("name", "image"), *zip(ours, logos, strict=True)])

    _, first = run_lookalike(HOME, "watch", TABLE, "--from-now")
    mixed.opened(HOME).put(Mark(f"W{number}", name) for number, name in enumerate(theirs))
    mixed.add(HOME, real, "week", mixed.hashes("week", FILINGS // 2))
    alerts, week = run_lookalike(HOME, "watch", TABLE)
    _, quiet = run_lookalike(HOME, "watch", TABLE, "--report", BUILD / "quiet.pdf")
    report(
        (f"`lookalike watch` of {MARKS:,} marks, half with an image", "time"),
        (f"a first run among {len(names):,} names, with encoding", f"{first:.0f} s"),
        (f"against {FILINGS:,} new names and {FILINGS // 2:,} new images", f"{week:.1f} s"),
        ("a quiet week, with its PDF", f"{quiet:.1f} s"),
    )
    worded = {(alert["mark"], *alert["names"]) for alert in alerts if alert["names"]}
    found = statistics.fmean(pair in worded for pair in pairs)
    false = 1e4 * len(worded - set(pairs)) / (MARKS * FILINGS)
    print(f"\nBy wording: {found:.1%} of {len(pairs)} conflicts, at {false:.1f} others in 10,000.")
    print(f"The week has {len(alerts):,} alerts.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registers", type=Path)
    main(**vars(parser.parse_args()))

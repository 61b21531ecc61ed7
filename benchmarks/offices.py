"""Loading a USPTO file of 3 GB, beside a plain `iterparse` into SQLite.

The file repeats the records of a real daily file, with new numbers, real names and shuffled goods.
"""

import argparse
import random
import re
import shutil
import sqlite3
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import iterparse
from xml.sax.saxutils import escape

import psutil

from benchmarks.common import BUILD, report, run_lookalike
from benchmarks.register_names import distractors

HOME = BUILD / "offices-home"


def write_annual(registers: Path, path: Path, size: float) -> int:
    with zipfile.ZipFile(registers / "offices" / "uspto-daily.zip") as archive:
        sample = archive.read(archive.namelist()[0]).decode()
    cases = re.findall(r"\s*<case-file>.*?</case-file>", sample, re.DOTALL)
    dice, names, count = random.Random(0), distractors(registers), 0

    def shuffled(match: re.Match) -> str:
        return f"<text>{' '.join(dice.sample(words := match[1].split(), len(words)))}</text>"

    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<trademark-applications-daily>')
        while file.tell() < size:
            for case in cases:
                name = f"<mark-identification>{escape(names[(count := count + 1) % len(names)])}<"
                case = re.sub(r"<serial-number>\d+", f"<serial-number>{70_000_000 + count}", case)
                case = re.sub("<mark-identification>[^<]*<", name.replace("\\", r"\\"), case)
                file.write(re.sub("<text>([^<]*)</text>", shuffled, case))
        file.write("</trademark-applications-daily>")
    return count


def plain_rows(path: Path) -> Iterator[list[str]]:
    """The same fields, with no index of them and no rule about which owner or class counts."""
    paths = (
        "serial-number",
        "transaction-date",
        *(f"case-file-header/{x}" for x in ("mark-identification", "filing-date", "status-code")),
        "classifications/classification/international-code",
        "design-searches/design-search/code",
        "case-file-owners/case-file-owner/party-name",
        "case-file-statements/case-file-statement/text",
    )
    for _, element in iterparse(path):
        if element.tag == "case-file":
            yield ["; ".join(x.text or "" for x in element.iterfind(each)) for each in paths]
            element.clear()


def plain(path: Path, database: Path) -> float:
    start = time.perf_counter()
    with sqlite3.connect(database) as marks:
        marks.execute("CREATE TABLE marks (id PRIMARY KEY, a, b, c, d, e, f, g, h)")
        marks.executemany("REPLACE INTO marks VALUES (?,?,?,?,?,?,?,?,?)", plain_rows(path))
    return time.perf_counter() - start


def watch_memory(peaks: dict[str, float], ended: threading.Event) -> None:
    while not ended.wait(1):
        for process in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):
                kind = "a worker" if process.name().startswith("ray::") else "any other process"
                peaks[kind] = max(peaks.get(kind, 0), process.memory_info().rss / 1e9)


def main(registers: Path, gigabytes: float) -> None:
    shutil.rmtree(HOME, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        count = write_annual(registers, path := Path(scratch, "annual.xml"), gigabytes * 1e9)
        theirs, peaks, ended = plain(path, Path(scratch, "plain.sqlite")), {}, threading.Event()
        threading.Thread(target=watch_memory, args=(peaks, ended), daemon=True).start()
        [done], ours = run_lookalike(HOME, "index", path)
        ended.set()
    assert done["added"] == count
    ratio = theirs / ours
    report(
        (f"{gigabytes:g} GB, {count:,} records", "time", "speed", "for each core"),
        ("Lookalike", f"{ours:.0f} s", f"{ratio:.2f}x", f"{ratio / psutil.cpu_count():.2f}x"),
        ("iterparse into SQLite, on one core", f"{theirs:.0f} s", "", ""),
    )
    print("\nPeak memory:", ", ".join(f"{kind} {peak:.2f} GB" for kind, peak in peaks.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registers", type=Path)
    parser.add_argument("--gigabytes", type=float, default=3)
    main(**vars(parser.parse_args()))

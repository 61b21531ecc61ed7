"""Quality and speed on real marks in one gallery, beside the peer in the same run.

docs/benchmarks.md says what the two folders hold.
"""

import argparse
import csv
import hashlib
import random
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.common import BUILD, mean_ap, report, run_lookalike
from benchmarks.disguises import DISGUISES, disguised
from benchmarks.peer import Peer, fastest_setup, whitener
from lookalike import open_collection, read_labels
from lookalike.arrays import Floats
from lookalike.collection import Collection, warm_up
from lookalike.evaluation.results import Label, QuerySet, Split
from lookalike.images.decode import decode
from lookalike.settings import Settings
from lookalike_workers.indexing.job import index

GALLERY, HOME = BUILD / "real-marks", BUILD / "real-marks-home"
DISGUISED = 60


class Question(NamedTuple):
    """A file that is not indexed, and the ids that it should find."""

    data: bytes
    answers: set[str]


def gather(logos: Path, oppositions: Path) -> dict[str, list[Question]]:
    """Write the gallery, and return the sets of queries from outside it."""
    shutil.rmtree(GALLERY, ignore_errors=True)
    shutil.copytree(logos / "images", GALLERY)
    (GALLERY / "earlier").mkdir()
    sets: dict[str, list[Question]] = {"oppositions": []}
    for pair in csv.DictReader((oppositions / "pairs.csv").read_text("utf-8").splitlines()):
        contested, earlier = (oppositions / "images" / pair[x] for x in ("contested", "earlier"))
        id = f"earlier/{hashlib.sha256(earlier.read_bytes()).hexdigest()[:12]}{earlier.suffix}"
        shutil.copyfile(earlier, GALLERY / id)
        sets["oppositions"].append(Question(contested.read_bytes(), {id}))
    for name in ("boxes", "photos"):
        sets[name] = [
            Question(file.read_bytes(), {f"flat/{file.stem.rpartition('-')[0]}.png"})
            for file in sorted((logos / name).iterdir())
        ]
    return sets


def disguised_sets(ids: Sequence[str], labelled: Iterable[QuerySet]) -> dict[str, list[Question]]:
    groups = {x.id: (each.name, x.group) for each in labelled for x in each.labels}
    dice, sets = random.Random(0), {}
    for name in DISGUISES:
        sets[name] = [
            Question(
                disguised((GALLERY / id).read_bytes(), name, dice),
                {other for other in ids if groups.get(other, other) == groups.get(id, id)},
            )
            for id in dice.sample(ids, DISGUISED)
        ]
    return sets


def embedded(peer: Peer, files: Sequence[bytes], batch: int) -> Floats:
    """Behind Lookalike's decoder, without which transparent logos would be black."""
    batches = (files[first : first + batch] for first in range(0, len(files), batch))
    images = ([Image.fromarray(decode(file)) for file in some] for some in batches)
    return np.concatenate(list(map(peer.embed_images, images)))


def recall_at_1(found: Iterable[str], questions: Sequence[Question]) -> float:
    return statistics.fmean(id in q.answers for id, q in zip(found, questions, strict=True))


def timed(call: Callable, *arguments: object) -> tuple:
    start = time.perf_counter()
    return call(*arguments), time.perf_counter() - start


def row(
    name: str, ours: float, by_picture: float, plain: float, whitened: float, *rest: str
) -> tuple:
    fewest = 1 - max(plain, whitened)
    return (
        name,
        ours,
        by_picture,
        plain,
        whitened,
        f"{(1 - ours) / fewest:.2f}x" if fewest else "",
        *rest,
    )


def outside_row(
    name: str,
    questions: list[Question],
    searcher: Collection,
    peer: Peer,
    ids: list[str],
    gallery: Floats,
) -> tuple:
    """Each query is timed on both sides in turn."""
    ours, theirs = [], []
    for first in range(0, len(questions), 10):
        some = questions[first : first + 10]
        ours += [timed(searcher.search, question.data) for question in some]
        theirs += [timed(embedded, peer, [question.data], 1) for question in some]
    (results, seconds), (vectors, peers) = zip(*ours, strict=True), zip(*theirs, strict=True)
    queries, whiten = np.concatenate(vectors), whitener(gallery)
    best = (queries @ gallery.T).argmax(1), (whiten(queries) @ whiten(gallery).T).argmax(1)
    unread = searcher.search_many([question.data for question in questions], 1, by="picture")
    found = [[result.hits[0].id for result in each] for each in (results, unread)]
    found += [*([ids[n] for n in each] for each in best)]
    times = f"{1000 * statistics.fmean(seconds):.0f} ms, {sum(seconds) / sum(peers):.2f}x"
    return row(f"{name}, recall@1", *(recall_at_1(each, questions) for each in found), times)


def labelled_row(labelled: QuerySet, ids: list[str], gallery: Floats, held_out: bool) -> tuple:
    """`held_out` keeps every other group out of both sides' fits, and asks only for those."""
    labels = labelled.labels
    if held_out:
        groups = sorted({label.group for label in labels})[::2]
        labels = tuple(Label(x.id, x.group, Split.TEST) for x in labels if x.group in groups)
    asked, queries = QuerySet(labelled.name, labels), [ids.index(label.id) for label in labels]
    with tempfile.TemporaryDirectory() as scratch:
        home = shutil.copytree(HOME, Path(scratch, "home"))
        if held_out:
            index([GALLERY], Settings.load(home=home), hold_out=[asked], rebuild=True)
        with open_collection(home=home) as searcher:
            ours = [searcher.evaluate(asked, by=by).map for by in ("both", "picture")]
    whitened = whitener(np.delete(gallery, queries if held_out else [], axis=0))(gallery)
    groups = [label.group for label in labels]
    theirs = (mean_ap(each[queries] @ each.T, queries, groups) for each in (gallery, whitened))
    return row(f"{labelled.name}{', out of the fit' * held_out}, mAP", *ours, *theirs, "")


def watched(searcher: Collection, oppositions: list[Question]) -> str:
    """The contested marks are the portfolio. Every alert but the opposed mark counts as false."""
    answers: dict[bytes, set[str]] = {}
    for question in oppositions:
        answers.setdefault(question.data, set()).update(question.answers)
    marks = {str(number): data for number, data in enumerate(answers)}
    alerts = {(marks[a.mark], a.hit.id) for a in searcher.watch("benchmark", marks).alerts}
    found = statistics.fmean((q.data, *q.answers) in alerts for q in oppositions)
    false = sum(id not in answers[data] for data, id in alerts)
    pairs = len(marks) * searcher.info().items - sum(map(len, answers.values()))
    return f"{found:.1%} of the oppositions, at {1e4 * false / pairs:.1f} false alerts in 10,000"


def main(logos: Path, oppositions: Path) -> None:
    outside = gather(logos, oppositions)
    files = sorted(file for file in GALLERY.rglob("*") if file.is_file())
    ids = [file.relative_to(GALLERY).as_posix() for file in files]
    labelled = [read_labels(logos / f"{name}.csv") for name in ("crests", "channels")]
    outside |= disguised_sets(ids, labelled)
    precision, batch = fastest_setup(sorted((logos / "photos").iterdir()))

    with tempfile.TemporaryDirectory() as warm:
        run_lookalike(Path(warm), "index", files[0])  # Both models are now cached.
    shutil.rmtree(HOME, ignore_errors=True)
    _, seconds = run_lookalike(HOME, "index", GALLERY)
    peer = Peer(precision)
    gallery, peers = timed(embedded, peer, [file.read_bytes() for file in files], batch)

    rows = [labelled_row(each, ids, gallery, out) for out in (False, True) for each in labelled]
    with open_collection(home=HOME) as searcher:
        warm_up(searcher.snapshot(), is_new_space=True)
        rows += [outside_row(*each, searcher, peer, ids, gallery) for each in outside.items()]
        watch = watched(searcher, outside["oppositions"])
    header = "Lookalike", "by picture", f"SigLIP-B/16, {precision}", "whitened", "errors", "a query"
    report((f"{len(ids):,} images", *header), *rows)
    rates = f"{len(ids) / seconds:.1f} images a second, and the peer {len(ids) / peers:.1f}"
    print(f"\nIndexing: {rates}: {peers / seconds:.2f}x.\nThe watch's default: {watch}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logos", type=Path)
    parser.add_argument("oppositions", type=Path)
    main(**vars(parser.parse_args()))

"""The retraining job: train, build aside, compare with the live version, and publish if better."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean

from filelock import Timeout

from lookalike.catalog.draft import Draft
from lookalike.catalog.marks import File
from lookalike.catalog.version import Indexed, now
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.joining import join
from lookalike.errors import InvalidInputError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.datasets.read import reserved_for_testing
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.results import Protocol, QuerySet
from lookalike.evaluation.run import EvaluationRun
from lookalike.index.graph import server_url
from lookalike.ingest.sources.read import container_of, is_there
from lookalike.progress import Progress, unwatched
from lookalike.settings import Settings
from lookalike.storage.commit import commit
from lookalike.storage.folder import CollectionFolder
from lookalike.storage.reading import live_snapshot
from lookalike.storage.snapshot import Snapshot
from lookalike.storage.spaces import SpaceBuilder
from lookalike.storage.sweep import sweep
from lookalike.text.ids import spellings
from lookalike.training.recipe import Recipe
from lookalike_workers.indexing.encode import encode_joined, encode_missing, refuse_losses
from lookalike_workers.labels import by_id
from lookalike_workers.pool import Pool
from lookalike_workers.training.folder import RunFolder
from lookalike_workers.training.job import train_on

LEAST_GAIN = 0.005
_RECORD = "retraining.jsonl"


@dataclass(frozen=True)
class Figures:
    """A version's encoder, and its mAP and NAR by query set."""

    encoder: str
    map: dict[str, float]
    nar: dict[str, float]


@dataclass(frozen=True)
class RetrainReport:
    """`version` is the live one afterwards."""

    finished: str
    promoted: bool
    reason: str
    version: str
    live: Figures
    candidate: Figures


def retrain(
    labels: Sequence[QuerySet],
    recipe: Recipe,
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    progress: Progress = unwatched,
) -> RetrainReport:
    """Other runs may change the collection while this one trains. It then takes them in."""
    folder = CollectionFolder(settings or Settings.load())
    if len({query_set.name for query_set in labels}) < max(1, len(labels)):
        raise InvalidInputError("Retraining needs one or more query sets, with distinct names.")
    try:
        alone = folder.lock("retrain").acquire(blocking=False)
    except Timeout as error:
        raise InvalidInputError(f"The collection {folder.name!r} is being retrained.") from error
    with alone, _recording_failure(folder), Pool(folder.settings) as pool:
        live = live_snapshot(folder)
        for query_set in labels:  # Bad labels should fail now, and not after the training.
            EvaluationRun(Corpus.of(live), query_set, Protocol.DEFAULT)
        files, record = _for_training(_files(live), labels), live.encoder.record
        recipe = recipe.beside(record)
        teacher = recipe.teacher
        known = (record.siglip, record.preparation) == (teacher.siglip, teacher.preparation)
        run = RunFolder(folder.path / "retraining")
        pool.start()
        trained = train_on(
            files,
            recipe,
            run,
            folder.settings,
            workers=workers,
            existing="replace",
            progress=progress,
            on_unreadable=refuse_losses,
            teachers=folder.features(live.encoder) if known else None,
        )
        with folder.building():
            try:
                report = _contest(folder, trained.encoder, labels, pool, progress)
            finally:
                sweep(folder)
        _record(folder, asdict(report))
        shutil.rmtree(run.path, ignore_errors=True)
    return report


@contextmanager
def _recording_failure(folder: CollectionFolder) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        with suppress(OSError):  # There may be no such collection.
            failure = {"finished": now().isoformat(), "promoted": False}
            _record(folder, failure | {"error": str(error) or type(error).__name__})
        raise


def _record(folder: CollectionFolder, run: dict[str, object]) -> None:
    with (folder.path / _RECORD).open("a") as log:
        print(json.dumps(run), file=log)


def verdict(live: dict[str, float], challenger: dict[str, float]) -> tuple[bool, str]:
    if fallen := [name for name in live if challenger[name] < live[name]]:
        return False, f"mAP falls on {', '.join(fallen)}"
    gain = fmean(challenger.values()) - fmean(live.values())
    return gain >= LEAST_GAIN, f"mean mAP rises by {gain:.4f}, and {LEAST_GAIN} is needed"


def _files(live: Snapshot) -> list[File]:
    """Each image under the id of its mark, which is what a label names."""
    marks = live.marks.all()
    return [live.folder.located(f)._replace(id=mark.id) for mark in marks for f in mark.images]


def _for_training(files: Sequence[File], labels: Sequence[QuerySet]) -> list[File]:
    """Hold out what is labelled, and what a data set keeps for testing."""
    gone = {c for c in {container_of(file.location) for file in files} if not is_there(c)}
    refuse_losses([file for file in files if container_of(file.location) in gone])
    images = by_id(files)  # A word mark has none.
    ids = (id for query_set in labels for label in query_set.labels for id in spellings(label.id))
    held = {file.location for id in ids for file in images(id)}
    for source in filter(None, {file.source for file in files}):
        held |= {os.path.join(source, x.id) for x in reserved_for_testing(Path(source))}
    return [file._replace(held_out=True) if file.location in held else file for file in files]


def _contest(
    folder: CollectionFolder,
    trained: Encoder,
    labels: Sequence[QuerySet],
    pool: Pool,
    progress: Progress,
) -> RetrainReport:
    live = live_snapshot(folder)
    files, joined = _files(live), join(live.encoder, trained)
    encoder = joined or trained

    def encode(some: Sequence[File]) -> None:
        if joined:
            reasons = encode_joined(some, joined, live.encoder, folder, pool, progress)
        else:
            reasons = encode_missing(some, trained, folder, pool, progress)
        refuse_losses([file for file in some if file.digest in reasons])

    def catch_up(draft: Draft) -> None:
        encode([file for mark in draft.all(live.version.last_revision) for file in mark.images])

    encode(files)
    progress("Building the index", 0, None)
    url = folder.settings.qdrant or server_url(live.space.folder)
    space = SpaceBuilder.of(live, pool.workers).fitted(encoder, url)
    progress("Evaluating", 0, None)
    challenger = Snapshot(
        folder, live.catalog, live.version.model_copy(update={"index": Indexed()}), space
    )
    old, new = _figures(live, labels), _figures(challenger, labels)
    (promoted, reason), version = verdict(old.map, new.map), live.version
    if promoted:
        version = commit(folder, catch_up, space=space, scoring=encoder.record.scoring).version
    elif encoder.record.features_key != live.encoder.record.features_key:
        folder.features(encoder).blobs.delete()
    finished = now().isoformat()
    return RetrainReport(finished, promoted, reason, version.name, old, new)


def _figures(snapshot: Snapshot, labels: Sequence[QuerySet]) -> Figures:
    results = [evaluate(Corpus.of(snapshot), query_set) for query_set in labels]
    maps, nars = (
        {each.query_set: getattr(each, key) for each in results} for key in ("map", "nar")
    )
    return Figures(snapshot.encoder.record.name, maps, nars)

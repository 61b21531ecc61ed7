"""The retraining job: train, build aside, compare with the live version, and publish if better."""

import json
import os
import shutil
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean

from filelock import Timeout

from lookalike.collections.collection import Collection
from lookalike.collections.contents import Contents
from lookalike.collections.items import Entry
from lookalike.collections.version import Version
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.joining import join
from lookalike.errors import InvalidInputError
from lookalike.evaluation.corpus import Corpus
from lookalike.evaluation.datasets.read import reserved_for_testing
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.results import Protocol, QuerySet
from lookalike.evaluation.run import EvaluationRun
from lookalike.ingest.sources.read import container_of, is_there
from lookalike.settings import Settings
from lookalike.training.recipe import Recipe
from lookalike_workers.cluster import ray_instance
from lookalike_workers.indexing.candidate import candidate
from lookalike_workers.indexing.encode import encode_joined, encode_missing, refuse_losses
from lookalike_workers.indexing.plan import labelled
from lookalike_workers.progress import Progress, unwatched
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
    collection = Collection(settings or Settings.load())
    if len({query_set.name for query_set in labels}) < max(1, len(labels)):
        raise InvalidInputError("Retraining needs one or more query sets, with distinct names.")
    try:
        alone = collection.lock("retrain").acquire(blocking=False)
    except Timeout as error:
        raise InvalidInputError(
            f"The collection {collection.name!r} is being retrained."
        ) from error
    with alone:
        with closing(collection.live()) as live:
            for query_set in labels:  # Bad labels should fail now, and not after the training.
                EvaluationRun(Corpus.of_version(live), query_set, Protocol.DEFAULT)
            entries, record = _for_training(live.items.entries(), labels), live.encoder.record
        recipe = recipe.beside(record)
        teacher = recipe.teacher
        taught = (record.siglip, record.preparation) == (teacher.siglip, teacher.preparation)
        folder = RunFolder(collection.folder / "retraining")
        with ray_instance(collection.settings):
            trained = train_on(
                entries,
                recipe,
                folder,
                collection.settings,
                (),
                workers,
                "replace",
                progress,
                refuse_losses,
                collection.shards(live.encoder) if taught else None,
            )
            report = _contest(collection, trained.encoder, labels, progress)
        with (collection.folder / _RECORD).open("a") as log:
            print(json.dumps(asdict(report)), file=log)
        shutil.rmtree(folder.path)
    return report


def verdict(live: dict[str, float], challenger: dict[str, float]) -> tuple[bool, str]:
    if fallen := [name for name in live if challenger[name] < live[name]]:
        return False, f"mAP falls on {', '.join(fallen)}"
    gain = fmean(challenger.values()) - fmean(live.values())
    return gain >= LEAST_GAIN, f"mean mAP rises by {gain:.4f}, and {LEAST_GAIN} is needed"


def _for_training(entries: dict[str, Entry], labels: Sequence[QuerySet]) -> list[Entry]:
    """Hold out what is labelled, and what a data set keeps for testing."""
    gone = {c for c in {container_of(e.location) for e in entries.values()} if not is_there(c)}
    refuse_losses([entry for entry in entries.values() if container_of(entry.location) in gone])
    held = {entry.location for _, entry in labelled(labels, entries)}
    for source in {entry.source for entry in entries.values()}:
        held |= {os.path.join(source, x.id) for x in reserved_for_testing(Path(source))}
    return [e._replace(held_out=True) if e.location in held else e for e in entries.values()]


def _contest(
    collection: Collection, trained: Encoder, labels: Sequence[QuerySet], progress: Progress
) -> RetrainReport:
    with collection.writing(), closing(collection.live()) as live:
        before = Contents.of(live)
        entries = before.entries.values()
        if encoder := join(live.encoder, trained):
            reasons = encode_joined(entries, encoder, live.encoder, collection, progress)
        else:
            encoder, reasons = trained, encode_missing(entries, trained, collection, progress)
        refuse_losses([entry for entry in entries if entry.digest in reasons])
        contents = replace(before, encoder=encoder)
        with candidate(collection, contents, (live, before), progress) as folder:
            progress("Evaluating", 0, None)
            with closing(Version(folder)) as challenger:
                old, new = _figures(live, labels), _figures(challenger, labels)
            promoted, reason = verdict(old.map, new.map)
            if promoted:
                collection.publish(folder)
        if not promoted and encoder.record.features_key != live.encoder.record.features_key:
            shutil.rmtree(collection.shards(encoder).folder)
        finished = datetime.now(UTC).isoformat(timespec="seconds")
        return RetrainReport(finished, promoted, reason, collection.live_folder().name, old, new)


def _figures(version: Version, labels: Sequence[QuerySet]) -> Figures:
    results = [evaluate(Corpus.of_version(version), query_set) for query_set in labels]
    maps, nars = (
        {each.query_set: getattr(each, key) for each in results} for key in ("map", "nar")
    )
    return Figures(version.manifest.encoder, maps, nars)

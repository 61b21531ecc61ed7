"""The training job."""

import dataclasses
import functools
import heapq
import logging
import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lookalike.catalog.marks import File
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.record import HubWeights
from lookalike.errors import InvalidInputError
from lookalike.evaluation.datasets.read import refuse_packed_data_set, reserved_for_testing
from lookalike.evaluation.results import QuerySet, Split
from lookalike.index.features import FeatureStore
from lookalike.ingest.scan import list_files
from lookalike.ingest.sources.files import Failure
from lookalike.progress import Progress, unwatched
from lookalike.records import several
from lookalike.settings import Settings
from lookalike.training.recipe import Recipe
from lookalike.training.validation import Validation
from lookalike_workers.cluster import ray_instance
from lookalike_workers.labels import by_id, labelled
from lookalike_workers.training.config import TrainConfig
from lookalike_workers.training.dataset import Decoded, decode_all
from lookalike_workers.training.folder import Epoch, Existing, RunFolder
from lookalike_workers.training.launch import launch
from lookalike_workers.training.placement import place
from lookalike_workers.training.teacher import write_teacher_targets

_log = logging.getLogger(__name__)
# Training images that the labelled ones are ranked among after each epoch.
_DISTRACTORS = 5_000


@dataclass(frozen=True)
class TrainReport:
    """`instances` counts the bank's rows: every view of every distinct training image."""

    encoder: Encoder
    images: int
    instances: int
    history: tuple[Epoch, ...]
    failed: tuple[Failure, ...]


def train(
    sources: Sequence[str | os.PathLike[str]],
    recipe: Recipe,
    out: str | os.PathLike[str],
    settings: Settings | None = None,
    *,
    labels: Sequence[QuerySet] = (),
    workers: int | None = None,
    restart: bool = False,
    progress: Progress = unwatched,
) -> TrainReport:
    """Train an encoder into the folder `out`, or go on with the run that it holds.

    Args:
        labels: measured after each epoch. Only their training split, if any, is trained on.
        restart: discard what `out` holds.
    """
    settings = settings or Settings.load()
    with ray_instance(settings):
        place(workers)
        files, failures = [], []
        for source in several(sources):
            found, unreadable = list_files([source], progress)
            if not os.path.isdir(source):
                refuse_packed_data_set(os.fspath(source), (file.id for file in found))
            reserved = {label.id for label in reserved_for_testing(Path(source))}
            files += [file._replace(held_out=file.id in reserved) for file in found]
            failures += unreadable
        existing: Existing = "restart" if restart else "resume"
        folder = RunFolder(Path(out).absolute())
        report = train_on(
            files,
            recipe,
            folder,
            settings,
            labels=labels,
            workers=workers,
            existing=existing,
            progress=progress,
        )
    return dataclasses.replace(report, failed=tuple(sorted([*failures, *report.failed])))


def train_on(
    files: Sequence[File],
    recipe: Recipe,
    folder: RunFolder,
    settings: Settings,
    *,
    labels: Sequence[QuerySet] = (),
    workers: int | None,
    existing: Existing,
    progress: Progress,
    on_unreadable: Callable[[list[File]], None] = lambda _: None,
    teachers: FeatureStore | None = None,
) -> TrainReport:
    """Train on the files that are neither held out nor labelled, nor copies of such.

    `on_unreadable` gets those that cannot be decoded before training starts, and may raise.
    `teachers` holds the teacher's features of all the files, if there are such.
    """
    measured = labelled(labels, by_id(files))
    reserved = {file.digest for file in files if file.held_out}
    reserved |= {file.digest for label, file in measured if label.split is not Split.TRAIN}
    training = {file.digest: file.location for file in files if file.digest not in reserved}
    if recipe.most_images:  # The lowest hashes are a fair sample, whatever the order of the files.
        training = {d: training[d] for d in heapq.nsmallest(recipe.most_images, training)}
    start = _pretrained(recipe.architecture.backbone) if recipe.pretrained else None

    with ray_instance(settings), folder.claim(recipe, training, existing):
        placement = place(workers)
        paths = training | {file.digest: file.location for _, file in measured}
        decoded = decode_all(paths, recipe.stored, folder.scratch, settings, progress)
        unreadable = [file for file in files if file.digest in decoded.reasons]
        on_unreadable(unreadable)
        images = sorted(training.keys() & decoded.places.keys())
        if len(images) < 2:
            raise InvalidInputError(
                f"Training needs two or more distinct images, and {len(images)} are left once the "
                "unreadable, the labelled and those of a test split are set aside."
            )
        rows, _ = decoded.rows_of(images)
        items = {file.id: file.digest for _, file in measured}
        validation = _validation(labels, items, images, decoded) if labels else None
        teacher_targets = None
        if width := recipe.architecture.distill_dim:
            distilled = {digest: training[digest] for digest in images}
            teacher_targets = write_teacher_targets(
                distilled, recipe.teacher, width, folder.scratch, settings, progress, teachers
            )
        task = TrainConfig(
            recipe, folder, decoded.file, rows, teacher_targets, start, validation, placement
        )
        progress("Starting the workers", 0, None)
        launch(task, functools.partial(_show, progress, len(rows) * recipe.epochs))
        shutil.rmtree(folder.scratch, ignore_errors=True)

    failed = (Failure(e.id, decoded.reasons[e.digest]) for e in unreadable)
    return TrainReport(
        Encoder.load(folder.path), len(images), len(rows), folder.history(), tuple(failed)
    )


def _pretrained(backbone: str) -> HubWeights:
    from lookalike.encoders.networks.backbone import find_pretrained  # timm is slow to import.

    return find_pretrained(backbone).weights


def _validation(
    labels: Sequence[QuerySet], items: Mapping[str, bytes], training: list[bytes], decoded: Decoded
) -> Validation:
    if unreadable := [id for id, digest in items.items() if digest in decoded.reasons]:
        reason = decoded.reasons[items[unreadable[0]]]
        raise InvalidInputError(f"The labelled image {unreadable[0]!r} is unreadable: {reason}.")
    known = set(items.values())
    others = {d.hex(): d for d in heapq.nsmallest(_DISTRACTORS, training) if d not in known}
    digests = sorted(known | set(others.values()))
    places = {digest: place for place, digest in enumerate(digests)}
    rows, offsets = decoded.rows_of(digests)
    images = {id: places[digest] for id, digest in {**items, **others}.items()}
    trained_on = np.flatnonzero(np.isin(rows, decoded.rows_of(training)[0]))
    return Validation(tuple(labels), rows, decoded.views[rows], offsets, images, trained_on)


def _show(progress: Progress, samples: int, seen: int, epochs: Sequence[Epoch]) -> None:
    for epoch in epochs:
        maps = "".join(f", {name} mAP {value:.3f}" for name, value in epoch.maps.items())
        _log.info("Epoch %d: loss %.3f%s", epoch.epoch, epoch.loss, maps)
    progress("Training", seen, samples)

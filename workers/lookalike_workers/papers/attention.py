"""Cao et al., "Unsupervised Trademark Retrieval Method Based on Attention Mechanism", 2021."""

from collections.abc import Mapping
from pathlib import Path

from lookalike.encoders.changes import changed
from lookalike.errors import InvalidInputError
from lookalike.evaluation.evaluate import evaluate
from lookalike.evaluation.labels import read_labels
from lookalike.evaluation.results import Protocol
from lookalike.ingest.scan import list_files
from lookalike.progress import Progress
from lookalike.settings import Settings
from lookalike.training.recipe import find_recipe
from lookalike_workers.cluster import ray_instance
from lookalike_workers.papers.common import Table, encode
from lookalike_workers.training.job import train

# Each row's changes to the preset, and the NAR that the paper reports for it on METU.
ROWS: dict[str, tuple[dict[str, object], float | None]] = {
    "none": ({"attention": "none"}, 0.063),
    "se": ({"attention": "se"}, 0.056),
    "se-resnext": ({"attention": "se", "backbone": "resnext50_32x4d"}, 0.055),
    "cbam": ({"attention": "cbam"}, 0.056),
    "sk": ({"attention": "none", "backbone": "skresnet50"}, 0.068),
    "eca": ({}, 0.051),
    **{f"eca-k{k}": ({"kernel": k}, None) for k in (3, 5, 7, 9)},
}
_DEPARTURES = (
    "Departures: the bank keeps half of a row on each update and the augmentation is Wu et al.'s; "
    "crops come from a copy at twice the input size; the stem is ImageNet's unless set; mixed "
    "precision; the queries are not trained on; identical files count once in the bank; SE, CBAM "
    "and SK are timm's; a batch norm follows the linear layer; below 50,000 images every batch "
    "estimates Z."
)


def rerun(
    folder: Path,
    out: Path,
    settings: Settings,
    progress: Progress,
    preset: str = "paper",
    changes: Mapping[str, object] | None = None,
    rows: list[str] | None = None,
    workers: int | None = None,
) -> Table:
    """Train and measure each row. A run that was stopped goes on where it was."""
    if unknown := set(rows or ()) - ROWS.keys():
        raise InvalidInputError(f"There is no row {min(unknown)!r}. Give {', '.join(ROWS)}.")
    base, labels = find_recipe(preset, changes), read_labels(folder)
    entries = list_files([folder], progress).files
    results = []
    with ray_instance(settings):
        for name in rows or ROWS:
            own, published = ROWS[name]
            recipe = changed(base, own)
            trained = train(
                [folder], recipe, out / name, settings, workers=workers, progress=progress
            )
            encoded = encode(entries, trained.encoder, out, settings, progress)
            found = evaluate(encoded.corpus(encoded.values), labels, Protocol.METU)
            nars = found.nar, published, f"{found.nar_variance:.4f}"
            results.append((name, *nars, found.nar_std, found.map))
    changed_here = ", ".join(f"{name}={value}" for name, value in (changes or {}).items())
    return Table(
        f"Instance discrimination on {folder.resolve().name}",
        ("attention", "NAR", "published NAR", "NAR variance", "NAR sd", "mAP"),
        tuple(results),
        (
            f"Protocol: metu, {found.queries:,} queries among {len(encoded.images):,} images "
            f"({encoded.unreadable:,} unreadable). The published figures are for METU v2.",
            f"Seed: {base.seed}. Preset: {preset}, {base.epochs} epochs. "
            f"Set: {changed_here or 'nothing'}.",
            _DEPARTURES,
        ),
    )

"""`lookalike retrain`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument

from lookalike_services.cli import options
from lookalike_services.cli.output import emit, show, show_table


def retrain(
    labels: Annotated[list[Path], Argument(metavar="LABELS", help="The query sets that judge.")],
    preset: options.Preset,
    workers: options.Workers = None,
    epochs: options.Epochs = None,
    changes: options.Changes = None,
    collection: options.CollectionName = None,
    cpus: options.Cpus = None,
    ray: options.Ray = None,
    qdrant: options.Qdrant = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Train on a collection, and publish the result if better."""
    from lookalike.evaluation.labels import read_labels
    from lookalike.settings import Settings
    from lookalike.training.recipe import find_recipe
    from lookalike_services.cli.progress import progress_bar

    settings = Settings.load(
        collection=collection, cpus=cpus, ray=ray, qdrant=qdrant, config=config
    )
    recipe = find_recipe(preset, options.parse_changes(changes, epochs=epochs))
    query_sets = [read_labels(path) for path in labels]
    with progress_bar() as progress:
        from lookalike_workers import retraining

        report = retraining.retrain(
            query_sets, recipe, settings, workers=workers, progress=progress
        )
    if json:
        emit(asdict(report))
        return
    old, new = report.live, report.candidate
    show_table(
        ("query set", f"mAP of {old.encoder}", f"mAP of {new.encoder}"),
        ((name, old.map[name], new.map[name]) for name in old.map),
    )
    show(f"{'Published' if report.promoted else 'Kept'} {report.version}: {report.reason}.")

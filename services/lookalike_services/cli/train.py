"""`lookalike train`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike_services.cli.options import (
    Changes,
    Config,
    Cpus,
    Epochs,
    Json,
    Preset,
    Ray,
    Workers,
    parse_changes,
)
from lookalike_services.cli.output import emit, note_skipped, show


def train(
    sources: Annotated[list[str], Argument(metavar="SOURCE", help="As for index.")],
    preset: Preset,
    out: Annotated[Path, Option(metavar="FOLDER", help="Becomes the encoder folder.")],
    workers: Workers = None,
    epochs: Epochs = None,
    changes: Changes = None,
    labels: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Report their mAP after each epoch. May be repeated."),
    ] = None,
    restart: Annotated[bool, Option("--restart", help="Discard the run in FOLDER.")] = False,
    cpus: Cpus = None,
    ray: Ray = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Train an encoder on unlabelled images, or resume its run."""
    from lookalike.evaluation.labels import read_labels
    from lookalike.settings import Settings
    from lookalike.training.recipe import find_recipe
    from lookalike_services.cli.progress import progress_bar

    settings = Settings.load(cpus=cpus, ray=ray, config=config)
    recipe = find_recipe(preset, parse_changes(changes, epochs=epochs))
    query_sets = [read_labels(path) for path in labels or []]
    with progress_bar() as progress:
        from lookalike_workers.training import job

        report = job.train(
            sources,
            recipe,
            out,
            settings,
            labels=query_sets,
            workers=workers,
            restart=restart,
            progress=progress,
        )
    note_skipped(report.failed)
    if json:
        history, failed = ([each._asdict() for each in x] for x in (report.history, report.failed))
        emit(vars(report) | {"encoder": out, "history": history, "failed": failed})
    else:
        show(f"Trained on {report.images:,} images. Use it: lookalike index SOURCE --encoder {out}")

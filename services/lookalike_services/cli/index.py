"""`lookalike index`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.errors import InvalidInputError
from lookalike_services.cli.options import (
    Changes,
    CollectionName,
    Config,
    Cpus,
    EncoderName,
    Json,
    RuntimeName,
    parse_changes,
)
from lookalike_services.cli.output import emit, note_skipped, show


def index(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Folders or image files.")],
    collection: CollectionName = None,
    encoder: EncoderName = None,
    changes: Changes = None,
    hold_out: Annotated[
        list[Path] | None, Option(metavar="LABELS", help="Fit nothing on these labels' test split.")
    ] = None,
    id_prefix: Annotated[str, Option(metavar="TEXT", help="Start each id with this.")] = "",
    replace: Annotated[
        bool, Option("--replace", help="Let a file take the id of another source's image.")
    ] = False,
    runtime: RuntimeName = None,
    cpus: Cpus = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Add new and changed images to a collection."""
    from lookalike.evaluation.labels import read_labels
    from lookalike.settings import Settings
    from lookalike_services.cli.progress import progress_bar
    from lookalike_workers.indexing import job

    settings = Settings.load(collection=collection, runtime=runtime, cpus=cpus, config=config)
    with progress_bar() as progress:
        report = job.index(
            sources,
            settings,
            encoder=encoder,
            changes=parse_changes(changes),
            hold_out=[read_labels(path) for path in hold_out or []],
            id_prefix=id_prefix,
            replace=replace,
            progress=progress,
        )
    note_skipped(report.failed)
    if json:
        emit(vars(report) | {"failed": [failure._asdict() for failure in report.failed]})
    elif report.read_any:
        show(
            f"{report.added:,} added, {report.updated:,} updated, {report.unchanged:,} unchanged, "
            f"{len(report.failed):,} skipped. "
            f"The collection {report.collection!r} ({report.version}) holds {report.total:,}."
        )
    if not report.read_any:
        raise InvalidInputError("None of the files could be read, so nothing was changed.")

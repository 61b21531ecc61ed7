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
    Qdrant,
    Ray,
    RuntimeName,
    parse_changes,
)
from lookalike_services.cli.output import emit, note, note_skipped, show


def index(
    sources: Annotated[
        list[str], Argument(metavar="SOURCE...", help="Folders, files, archives or s3:// URLs.")
    ],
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
    restore: Annotated[bool, Option("--restore", help="Bring back removed items.")] = False,
    prune: Annotated[bool, Option("--prune", help="Remove what has left the sources.")] = False,
    force: Annotated[bool, Option("--force", help="Prune even most of a source.")] = False,
    rebuild: Annotated[
        bool, Option("--rebuild", help="Fit and load everything again from the stored features.")
    ] = False,
    runtime: RuntimeName = None,
    cpus: Cpus = None,
    ray: Ray = None,
    qdrant: Qdrant = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Add new and changed images to a collection."""
    from lookalike.evaluation.labels import read_labels
    from lookalike.settings import Settings
    from lookalike_services.cli.progress import progress_bar
    from lookalike_workers.indexing import job

    settings = Settings.load(
        collection=collection, runtime=runtime, cpus=cpus, ray=ray, qdrant=qdrant, config=config
    )
    with progress_bar() as progress:
        report = job.index(
            sources,
            settings,
            encoder=encoder,
            changes=parse_changes(changes),
            hold_out=[read_labels(path) for path in hold_out or []],
            id_prefix=id_prefix,
            replace=replace,
            restore=restore,
            prune=prune,
            force=force,
            rebuild=rebuild,
            progress=progress,
        )
    note_skipped(report.failed)
    if report.withheld:
        note(f"{report.withheld:,} files stay out, as their items were removed. See --restore.")
    if json:
        emit(vars(report) | {"failed": [failure._asdict() for failure in report.failed]})
    elif report.read_any:
        show(
            f"{report.added:,} added, {report.updated:,} updated, {report.unchanged:,} unchanged, "
            f"{report.removed:,} removed, {len(report.failed):,} skipped. "
            f"The collection {report.collection!r} ({report.version}) holds {report.total:,}."
        )
    if not report.read_any:
        raise InvalidInputError("None of the files could be read, so nothing was changed.")

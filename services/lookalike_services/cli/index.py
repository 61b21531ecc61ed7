"""`lookalike index`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.errors import InvalidInputError
from lookalike_services.cli.options import CollectionName, Config, Cpus, Json, RuntimeName
from lookalike_services.cli.output import emit, note, show


def index(
    sources: Annotated[list[Path], Argument(metavar="SOURCE...", help="Folders or image files.")],
    collection: CollectionName = None,
    encoder: Annotated[
        str | None,
        Option(metavar="NAME|FOLDER", help="[default: the collection's own, or else marks]"),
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
    from lookalike.settings import Settings
    from lookalike_services.cli.progress import progress_bar
    from lookalike_workers.indexing import job

    settings = Settings.load(collection=collection, runtime=runtime, cpus=cpus, config=config)
    with progress_bar() as progress:
        report = job.index(
            sources,
            settings,
            encoder=encoder,
            id_prefix=id_prefix,
            replace=replace,
            progress=progress,
        )
    for failure in report.failed:
        note(f"Skipped {failure.id}: {failure.reason}.")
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

"""`lookalike index`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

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
    parse_pairs,
)
from lookalike_services.cli.output import emit, note, note_skipped, show

if TYPE_CHECKING:
    from lookalike_workers.indexing.job import IndexReport

_EXAMPLES = 5


def index(
    sources: Annotated[
        list[str] | None,
        Argument(
            metavar="SOURCE",
            help="Folders, files, archives or s3:// URLs, with images or offices' XML.",
        ),
    ] = None,
    collection: CollectionName = None,
    encoder: EncoderName = None,
    changes: Changes = None,
    metadata: Annotated[
        Path | None, Option(metavar="FILE", help="A CSV, xlsx, Parquet or JSON Lines table.")
    ] = None,
    key: Annotated[
        str | None, Option(metavar="COLUMN", help="Each row is a mark, and this is its id.")
    ] = None,
    types: Annotated[
        list[str] | None,
        Option(
            "--type", metavar="COLUMN=KIND", help="text, number, date or code. May be repeated."
        ),
    ] = None,
    metadata_column: Annotated[
        str | None, Option(metavar="NAME", help="Names the images.  [default: path, file or image]")
    ] = None,
    dates: Annotated[Literal["dmy", "mdy"] | None, Option(help="How to read 01/02/2024.")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, Option(help="How to read 1,234.")] = None,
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
    reread: Annotated[
        bool, Option("--reread", help="Read the words of every stored image again.")
    ] = False,
    runtime: RuntimeName = None,
    cpus: Cpus = None,
    ray: Ray = None,
    qdrant: Qdrant = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Add new and changed marks to a collection."""
    from lookalike.evaluation.labels import read_labels
    from lookalike.settings import Settings
    from lookalike_services.cli.progress import progress_bar
    from lookalike_workers.indexing import job

    if not (sources or metadata or rebuild or reread or encoder or changes or qdrant or key):
        raise InvalidInputError("Give a folder, file, archive or URL to index.")
    settings = Settings.load(
        collection=collection, runtime=runtime, cpus=cpus, ray=ray, qdrant=qdrant, config=config
    )
    with progress_bar() as progress:
        report = job.index(
            sources or [],
            settings,
            encoder=encoder,
            changes=parse_changes(changes),
            metadata=metadata,
            key=key,
            types=parse_pairs("--type", types),
            metadata_column=metadata_column,
            dates=dates,
            decimal=decimal,
            hold_out=[read_labels(path) for path in hold_out or []],
            id_prefix=id_prefix,
            replace=replace,
            restore=restore,
            prune=prune,
            force=force,
            rebuild=rebuild,
            reread=reread,
            progress=progress,
        )
    _note_what_to_check(report)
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
    if report.broken:
        raise InvalidInputError(
            f"{report.broken[0]} could not be read whole, so marks may be missing."
        )


def _note_what_to_check(report: IndexReport) -> None:
    note_skipped(report.failed)
    if unknown := report.unknown_statuses:
        counts = ", ".join(
            f"{code or 'none'}: {count:,}" for code, count in sorted(unknown.items())
        )
        note(f"Records with an unknown status, which is never taken for dead: {counts}.")
    if report.withheld:
        note(f"Left out, as their marks were removed: {report.withheld:,}. See --restore.")
    if report.ambiguous:
        note(
            f"Files whose names spell two keys, and that joined neither: {len(report.ambiguous):,} "
            f"(such as {', '.join(report.ambiguous[:_EXAMPLES])}). Name them in a column `path`."
        )
    if not (join := report.metadata):
        return
    such_as = f" (such as {', '.join(join.examples)})" if join.examples else ""
    note(
        f"Rows of metadata: {join.rows:,}. Without an image: {join.rows_without_image:,}"
        f"{such_as}. Images without a row: {join.images_without_row:,}."
    )
    if join.cleared:
        note(f"Values that empty cells have cleared: {join.cleared:,}.")
    if join.superseded:
        note(f"Marks with rows that disagree, of which the last counts: {join.superseded:,}.")
    for misfit in join.misfits:
        note(
            f"Cells of {misfit.field!r} that are no {misfit.kind}: {misfit.cells:,} (such as "
            f"{misfit.example!r}). They are kept as text. --type changes a column's kind."
        )

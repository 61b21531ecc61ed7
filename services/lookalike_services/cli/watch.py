"""`lookalike watch`."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from lookalike.limits import DEFAULT_FALSE_MATCHES
from lookalike_services.cli import options
from lookalike_services.cli.hits import note_scope, report_writer
from lookalike_services.cli.output import complain, emit, note, show

if TYPE_CHECKING:
    from lookalike.records import Screening


def watch(
    portfolio: Annotated[
        str, Argument(metavar="PORTFOLIO", help="The marks: a folder, file, archive or s3:// URL.")
    ],
    where: options.Filters = None,
    max_false_matches: Annotated[
        float | None,
        Option(
            metavar="N",
            help="Report what at most N unrelated images in 10,000 would match as well.  "
            f"[default: {DEFAULT_FALSE_MATCHES}]",
        ),
    ] = None,
    min_score: Annotated[
        float | None, Option(metavar="X", help="Report by the direct score instead, from this up.")
    ] = None,
    name: Annotated[
        str | None,
        Option(
            "--name", metavar="NAME", help="Of the watch.  [default: from the portfolio's path]"
        ),
    ] = None,
    from_now: Annotated[
        bool, Option("--from-now", help="For new marks, report nothing that is already there.")
    ] = False,
    report: options.Report = None,
    collection: options.CollectionName = None,
    runtime: options.RuntimeName = None,
    qdrant: options.Qdrant = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Report new look-alikes of a portfolio's marks."""
    from dataclasses import replace

    from lookalike.collection import open_collection
    from lookalike.ingest.scan import list_files
    from lookalike.ingest.sources.read import Reader, canonical
    from lookalike.storage.folder import check_name

    name = check_name(
        name or hashlib.sha256(os.fsencode(canonical(portfolio))).hexdigest()[:16], "watch"
    )
    write_report, (files, unread) = report_writer(report), list_files([portfolio])
    with (
        open_collection(collection, runtime=runtime, qdrant=qdrant, config=config) as opened,
        opened.folder.lock(f"watch-{name}"),
        Reader() as reader,
    ):
        marks = ((file.id, reader.read(file.location)) for file in files)
        found = opened.watch(
            name,
            marks,
            where=where or (),
            min_score=min_score,
            max_false_matches=max_false_matches,
            from_now=from_now,
        )
        found = replace(found, failed={**dict(unread), **found.failed})
        delivered: Iterable[str] = _printed(found, json)
        if report:  # Until the whole report is safe, the next run must be able to write it again.
            alerted = {alert.mark for alert in found.alerts}
            pictures = {file.id: reader.read(file.location) for file in files if file.id in alerted}
            _set_aside(report)
            write_report(opened, found.findings(pictures))
            delivered = list(delivered)
        opened.acknowledge(name, delivered)
    note(f"New alerts: {len(found.alerts):,}. The data is from {found.scope.updated:%Y-%m-%d}.")
    if found.unfinished:
        note("Weaker alerts are waiting. Run the watch again for them.")
    note_scope(found.scope)
    for mark, reason in found.failed.items():
        complain(f"{mark} was not screened: {reason}.")
    if found.failed:
        raise Exit(1)


def _set_aside(report: Path) -> None:
    """An earlier report may be the only copy of its alerts. It gets its time into its name."""
    if report.is_file():
        written = datetime.fromtimestamp(report.stat().st_mtime)
        report.rename(report.with_stem(f"{report.stem}-{written:%Y%m%d-%H%M%S-%f}"))


def _printed(found: Screening, json: bool) -> Iterator[str]:
    """Yield each alert's key once its line is out."""
    for alert in found.alerts:
        if json:
            emit(
                {"key": alert.key, "mark": alert.mark, "version": found.version, **vars(alert.hit)}
            )
        else:
            line = f"{alert.hit.score:.3f}  {alert.mark}  ~  {alert.hit.id}"
            show(line + (f"  ({chance} in 10,000)" if (chance := alert.hit.chance()) else ""))
        yield alert.key

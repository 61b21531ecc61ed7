"""`lookalike watch`."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from lookalike.limits import DEFAULT_FALSE_MATCHES, MAX_PDF_HITS
from lookalike_services.cli import options
from lookalike_services.cli.hits import note_scope, report_writer
from lookalike_services.cli.output import complain, emit, note, show

if TYPE_CHECKING:
    from lookalike.records import Screening


def watch(
    portfolio: Annotated[
        str,
        Argument(metavar="PORTFOLIO", help="A table, or images: a folder, file, archive or URL."),
    ],
    where: options.Filters = None,
    by: options.By = None,
    max_false_matches: Annotated[
        float | None,
        Option(
            metavar="N",
            help="Report what at most N unrelated marks in 10,000 would match as well.  "
            f"[default: {DEFAULT_FALSE_MATCHES}]",
        ),
    ] = None,
    min_score: Annotated[
        float | None, Option(metavar="X", help="Report by the direct score instead, from this up.")
    ] = None,
    name: Annotated[
        str | None,
        Option("--name", metavar="NAME", help="Of the watch.  [default: the portfolio's own]"),
    ] = None,
    from_now: Annotated[
        bool, Option("--from-now", help="For new marks, hold back what is already there.")
    ] = False,
    held_back: Annotated[
        bool, Option("--held-back", help="Also report all that --from-now has held back.")
    ] = False,
    report: options.Report = None,
    title: options.OnCover = "",
    client: options.OnCover = "",
    matter: options.OnCover = "",
    author: options.OnCover = "",
    collection: options.CollectionName = None,
    runtime: options.RuntimeName = None,
    qdrant: options.Qdrant = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Report new look-alikes of a portfolio's marks."""
    from lookalike.collection import open_collection
    from lookalike.storage.folder import check_name
    from lookalike.watching.naming import name_of, recognise
    from lookalike.watching.sources import read_portfolio
    from lookalike.watching.watch import shortened

    own = check_name(name or name_of(portfolio), "watch")
    write_report = report_writer(report, title, client, matter, author, keep=True)
    marks = read_portfolio(portfolio)
    with (
        open_collection(collection, runtime=runtime, qdrant=qdrant, config=config) as opened,
        opened.folder.lock(f"watch-{own}"),
    ):
        if not name and (earlier := recognise(opened.folder, portfolio, marks, from_now)):
            note(f"This carries on the watch of {earlier}.")
        found = opened.watch(
            own,
            marks,
            where=where or (),
            min_score=min_score,
            max_false_matches=max_false_matches,
            by=by,
            from_now=from_now,
            held_back=held_back,
        )
        if report and report.suffix.lower() == ".pdf":
            found = shortened(found, MAX_PDF_HITS)
        for each in found.notes:
            note(each)
        delivered: Iterable[str] = _printed(found, json)
        if report:  # Until the whole report is safe, the next run must be able to write it again.
            write_report(opened, found.findings(marks))
            delivered = list(delivered)
        opened.acknowledge(own, delivered)
    note(
        f"Marks checked: {len(found.checked):,}. New alerts: {len(found.alerts):,}. "
        f"The data is from {found.scope.updated:%Y-%m-%d}."
    )
    if found.unfinished:
        note("Weaker alerts are waiting. Run the watch again for them.")
    note_scope(found.scope)
    for mark, reason in found.failed.items():
        complain(f"{mark} was not screened: {reason}.")
    if found.failed:
        raise Exit(1)


def _printed(found: Screening, json: bool) -> Iterator[str]:
    """Yield each alert's key once its line is out."""
    for alert in found.alerts:
        hit = alert.hit
        if json:
            own = {"key": alert.key, "mark": alert.mark, "change": alert.change}
            emit({**own, "version": found.version, **vars(hit)})
        else:
            chance = f"({hit.chance()} in 10,000)" if hit.chance() else ""
            why = alert.change or (hit.reason if hit.name_score is not None else "")
            parts = f"{hit.score:.3f}", alert.mark, "~", hit.id, *hit.names[:1], chance, why
            show("  ".join(filter(None, parts)))
        yield alert.key

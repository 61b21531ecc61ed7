"""How `search` and `watch` hand their hits over."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from lookalike_services.cli.output import note, show, show_table

if TYPE_CHECKING:
    from lookalike.collection import Collection
    from lookalike.records import Finding, Hit, Scope

_FIELDS_SHOWN, _LONGEST_CELL = 6, 32


def show_hits(hits: Sequence[Hit]) -> None:
    if not hits:
        show("No hits.")
        return
    named = (name for hit in hits for name in hit.records()[0].cells())
    fields = list(dict.fromkeys(named))[:_FIELDS_SHOWN]

    def cells(metadata: Mapping[str, str]) -> list[str]:
        whole = (metadata.get(name, "") for name in fields)
        return [c if len(c) <= _LONGEST_CELL else f"{c[: _LONGEST_CELL - 3]}..." for c in whole]

    rows: list[Sequence[object]] = []
    for rank, hit in enumerate(hits, 1):
        views = f"{hit.query_view.kind} ~ {hit.item_view.kind}"
        rows.append(
            (rank, hit.score, hit.chance(), views, hit.id, *cells(hit.records()[0].cells()))
        )
        rows += [(None, None, "", "a copy", c.id, *cells(c.cells())) for c in hit.copies[1:]]
    show_table(("rank", "score", "false in 10,000", "query ~ item", "id", *fields), rows)


def note_scope(scope: Scope) -> None:
    if caveat := scope.caveat():
        note(caveat)


def report_writer(path: Path | None) -> Callable[[Collection, Sequence[Finding]], None]:
    """Refuses a bad name at once, before any search."""
    if path is None:
        return lambda opened, findings: None
    from lookalike.files import replacing, storing
    from lookalike.reports.render import format_of

    format = format_of(path)

    def write(opened: Collection, findings: Sequence[Finding]) -> None:
        with storing(path), replacing(path) as scratch:
            scratch.write_bytes(opened.report(findings, format))

    return write

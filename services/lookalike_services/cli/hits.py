"""How `search` and `watch` hand their hits over."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from lookalike_services.cli.output import note, show, show_table

if TYPE_CHECKING:
    from lookalike.collection import Collection
    from lookalike.federation import Federation
    from lookalike.records import Finding, Hit, Scope

_FIELDS_SHOWN, _LONGEST_CELL = 6, 32


def show_hits(hits: Sequence[Hit], listing: bool = False) -> None:
    if not hits:
        show("No hits.")
        return
    named = (name for hit in hits for name in hit.records()[0].cells())
    fields = list(dict.fromkeys(named))[:_FIELDS_SHOWN]

    def cells(metadata: Mapping[str, str]) -> list[str]:
        whole = (metadata.get(name, "") for name in fields)
        return [c if len(c) <= _LONGEST_CELL else f"{c[: _LONGEST_CELL - 3]}..." for c in whole]

    columns = {} if listing else _evidence(hits)
    if len({hit.collection for hit in hits}) > 1:
        columns["collection"] = [hit.collection for hit in hits]
    reasons = any(hit.name_score is not None for hit in hits)
    rows: list[Sequence[object]] = []
    for row, hit in enumerate(hits):
        evidence = [column[row] for column in columns.values()]
        why = [hit.reason] * reasons
        rows.append((row + 1, *evidence, hit.id, *cells(hit.records()[0].cells()), *why))
        for copy in hit.copies[1:]:
            blanks = [*[None] * len(columns), "a copy"]
            rows.append((*blanks, copy.id, *cells(copy.cells()), *[""] * reasons))
    show_table(("rank", *columns, "id", *fields, *["why"] * reasons), rows)


def _evidence(hits: Sequence[Hit]) -> dict[str, Sequence[object]]:
    columns: dict[str, Sequence[object]] = {
        "score": [hit.score for hit in hits],
        "false in 10,000": [hit.chance() for hit in hits],
    }
    pictures, names = [hit.picture_score for hit in hits], [hit.name_score for hit in hits]
    if any(pictures) and any(names):
        columns |= {"by picture": pictures, "by name": names}
    return columns | ({"query ~ item": pairs} if any(pairs := [h.pair() for h in hits]) else {})


def note_scope(*scopes: Scope) -> None:
    for caveat in filter(None, dict.fromkeys(scope.caveat() for scope in scopes)):
        note(caveat)


def report_writer(
    path: Path | None, *cover: str, keep: bool = False
) -> Callable[[Collection | Federation, Sequence[Finding]], None]:
    """Refuses a bad name at once, before any search. `keep` spares an earlier file of that name."""
    if path is None:
        return lambda opened, findings: None
    from lookalike.files import replacing, storing
    from lookalike.records import Cover
    from lookalike.reports.render import format_of

    format = format_of(path)

    def write(opened: Collection | Federation, findings: Sequence[Finding]) -> None:
        with storing(path), replacing(path) as scratch:
            scratch.write_bytes(opened.report(findings, format, Cover(*cover)))
            if keep and path.is_file():  # It may be the only copy of its alerts.
                written = datetime.fromtimestamp(path.stat().st_mtime)
                path.rename(path.with_stem(f"{path.stem}-{written:%Y%m%d-%H%M%S-%f}"))

    return write

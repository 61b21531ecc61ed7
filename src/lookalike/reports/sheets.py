"""Reports as CSV, in which no cell can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from lookalike.records import Finding, ItemId
from lookalike.reports.wording import moment, restrictions, subject

_HIT_COLUMNS = "query", "rank", "score", "id", "query_view", "item_view"
_EVIDENCE = "false_matches", "picture_score", "name_score", "reason", "read", "found_in"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_NEGATIVE = re.compile(r"-\d+(\.\d+)?")
# A spreadsheet that expects semicolons would start a new cell at each.
_AFTER_SEMICOLON = re.compile(r"(?<=;)(?=\s*[=+\-@])")


def csv_report(findings: Sequence[Finding], now: datetime) -> str:
    """One row for each record. A query with no hit gets one too, which says what was searched."""
    items = (item for f in findings for hit in f.result.hits for item in hit.records())
    fields = list(dict.fromkeys(name for item in items for name in item.cells()))
    search_columns = list(_search(findings[0], now))
    own = {*_HIT_COLUMNS, *search_columns, *_EVIDENCE}
    renamed = (f"{name} (metadata)" if name.casefold() in own else name for name in fields)
    rows: list[Sequence[object]] = [[*_HIT_COLUMNS, *renamed, *search_columns, *_EVIDENCE]]
    for finding in findings:
        search, blank = _search(finding, now).values(), [""] * (len(_HIT_COLUMNS) - 1 + len(fields))
        hits = list(_hits(finding, fields)) or [(blank, [""] * len(_EVIDENCE))]
        rows += [[finding.name, *cells, *search, *last] for cells, last in hits]
    return _csv([_inert(str(cell)) for cell in row] for row in rows)


def labels_file(findings: Sequence[Finding]) -> str:
    """Each finding's hits as a group, with its query if that is a stored item."""
    rows = []
    for finding in findings:
        asked = subject(finding.query)
        ids = [asked.id] if isinstance(asked, ItemId) else []
        ids += [item.id for hit in finding.result.hits for item in hit.records()]
        # Unlike an apostrophe, `./` is dropped when a path is read.
        paths = (f"./{id}" if _FORMULA.match(id) else id for id in dict.fromkeys(ids))
        rows += [(path, _inert(finding.name)) for path in paths]
    return _csv([("path", "group"), *rows])


def _hits(finding: Finding, fields: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    for rank, hit in enumerate(finding.result.hits, 1):
        views = [view.kind if view else "" for view in (hit.query_view, hit.item_view)]
        shares = ("" if x is None else f"{x:.4f}" for x in (hit.picture_score, hit.name_score))
        chance = "" if hit.false_matches is None else f"{hit.false_matches:g}"
        last = [chance, *shares, hit.reason, hit.read, hit.collection]
        for item in hit.records():
            record = item.cells()
            cells = (record.get(field, "") for field in fields)
            yield [str(rank), f"{hit.score:.4f}", item.id, *views, *cells], last


def _search(finding: Finding, now: datetime) -> dict[str, object]:
    scope = finding.result.scope
    return {
        "note": " ".join(filter(None, [finding.note, *scope.unmatched, scope.unread_note()])),
        "filters": " and ".join([*scope.where, *restrictions(finding)]),
        "searched": moment(now),
        "collection": scope.collection,
        "version": finding.result.version,
        "data_updated": moment(scope.updated),
        "items": scope.items,
        "not_searched_without_image": scope.without_image,
        "not_searched_unreadable": scope.unreadable,
        "not_searched_lacking_field": scope.lacking_field,
    }


def _inert(cell: str) -> str:
    formula = _FORMULA.match(cell) and not _NEGATIVE.fullmatch(cell)
    return "'" * bool(formula) + _AFTER_SEMICOLON.sub("'", cell)


def _csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return "\ufeff" + text.getvalue()  # Without the mark, Excel takes UTF-8 for a local code page.

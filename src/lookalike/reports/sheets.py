"""Reports as CSV, in which no cell can become a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime

from lookalike.errors import InvalidInputError
from lookalike.evaluation.labels import gist
from lookalike.records import Cover, Finding, ItemId, Risk
from lookalike.reports.wording import moment, restrictions, subject

_HIT_COLUMNS = "query", "rank", "score", "id", "query_view", "item_view"
_EVIDENCE = "false_matches", "picture_score", "name_score", "reason", "read", "found_in"
_REVIEW = "closeness", "risk", "hit_note"
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r\n]")
_NEGATIVE = re.compile(r"-\d+(\.\d+)?")
# A spreadsheet that expects semicolons would start a new cell at each.
_AFTER_SEMICOLON = re.compile(r"(?<=;)(?=\s*[=+\-@])")


def csv_report(findings: Sequence[Finding], cover: Cover, now: datetime) -> str:
    """One row for each record. A query with no hit gets one too, which says what was searched."""
    items = (item for f in findings for hit in f.result.hits for item in hit.records())
    fields = list(dict.fromkeys(name for item in items for name in item.cells()))
    search_columns = list(_search(findings[0], now))
    given = {f"report_{name}": text for name, text in vars(cover).items() if text}
    last_columns = *_EVIDENCE, *_REVIEW
    own = {*_HIT_COLUMNS, *search_columns, *last_columns, *given}
    renamed = (f"{name} (metadata)" if name.casefold() in own else name for name in fields)
    rows: list[Sequence[object]] = [
        [*_HIT_COLUMNS, *renamed, *search_columns, *last_columns, *given]
    ]
    for finding in findings:
        search, blank = _search(finding, now).values(), [""] * (len(_HIT_COLUMNS) - 1 + len(fields))
        hits = list(_hits(finding, fields)) or [(blank, [""] * len(last_columns))]
        rows += [[finding.name, *cells, *search, *last, *given.values()] for cells, last in hits]
    return _csv([_inert(str(cell)) for cell in row] for row in rows)


def labels_file(findings: Sequence[Finding], collection: str) -> str:
    """Each finding's hits in one collection as a group, with its query if that is a stored item."""
    names: dict[str, str] = {}
    rows = []
    for finding in findings:
        asked = subject(finding.query)
        hits = (hit for hit in finding.result.hits if hit.collection in ("", collection))
        ids = [asked.id] if isinstance(asked, ItemId) else []
        ids += [item.id for hit in hits for item in hit.records()]
        group = names.setdefault(gist(finding.name), finding.name.strip() or "unnamed")
        # Unlike an apostrophe, `./` is dropped when a path is read.
        rows += [(f"./{id}" if _FORMULA.match(id) else id, _inert(group)) for id in ids]
    rows = list(dict.fromkeys(rows))
    if len(rows) == len({group for _, group in rows}):
        raise InvalidInputError(
            f"Labels need a search with two or more marks of {collection!r}, and its query counts "
            "only if it is stored there. Add another hit."
        )
    return _csv([("path", "group"), *rows])


def _hits(finding: Finding, fields: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    for hit, review in finding.reviewed():
        views = [view.kind if view else "" for view in (hit.query_view, hit.item_view)]
        shares = ("" if x is None else f"{x:.4f}" for x in (hit.picture_score, hit.name_score))
        chance = "" if hit.false_matches is None else f"{hit.false_matches:g}"
        last = [chance, *shares, hit.reason, hit.read, hit.collection]
        last += [hit.closeness, Risk(review.risk), review.note]
        for item in hit.records():
            record = item.cells()
            cells = (record.get(field, "") for field in fields)
            yield [str(review.rank), f"{hit.score:.4f}", item.id, *views, *cells], last


def _search(finding: Finding, now: datetime) -> dict[str, object]:
    scope = finding.result.scope
    return {
        "note": " ".join(filter(None, [finding.note, *scope.unmatched, scope.unread_note()])),
        "filters": " and ".join([*scope.where, *restrictions(finding)]),
        "searched": moment(scope.searched or now),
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

"""Dates in the spellings that registers and spreadsheets use, brought to ISO 8601."""

import functools
import re
from collections.abc import Mapping
from datetime import date, timedelta
from typing import Literal

from lookalike.errors import InvalidInputError
from lookalike.text.folding import folded

type DateOrder = Literal["dmy", "mdy"]

ISO_DATE = re.compile(r"(?!0000)\d{4}-\d\d-\d\d(?= |$)", re.ASCII)

_LANGUAGES = "en", "de", "fr", "es", "it", "nl", "pt"
_NAME = r"(?P<month>[a-z\u00e0-\u00fc]{3,10})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_TIME = r"(?:[T, ]+(?P<time>\d\d?:\d\d.*))?"


def _spelling(pattern: str) -> re.Pattern[str]:
    return re.compile(r"(?:[a-z]{3,9}, ?)??" + pattern + _TIME, re.IGNORECASE | re.ASCII)


_SPELLINGS = (
    _spelling(r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)"),
    _spelling(r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})"),
    _spelling(rf"(?P<first>\d\d?)[-/](?P<second>\d\d?)[-/]{_YEAR}"),
    _spelling(rf"{_DAY}(?: de |[- ]?){_NAME}(?: de |[-, ]*){_YEAR}"),
    _spelling(rf"{_NAME}[- ]{_DAY}[-, ]+{_YEAR}"),
)
# These could as well be a serial number or a Vienna code, so only a column's name makes them dates.
_IF_HINTED = (_spelling(r"(?P<year>(?:18|19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)"),)
_IF_NAMED = (
    *_IF_HINTED,
    _spelling(r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d\d)"),
    _spelling(r"(?P<serial>\d{5})"),
)
_DATE_NAME = re.compile(r"(?<![a-z])(date|dt|filed)(?![a-z])|datum|fecha", re.IGNORECASE)
_DATE_HINT = re.compile(r"date|filed|registered|published|granted|renewed|expir", re.IGNORECASE)
_MIDNIGHT = re.compile(r"0?0:00[:.0]*(Z|[+-]00:?00)?|12:00(:00)? ?AM", re.IGNORECASE)
_SPREADSHEET_EPOCH = date(1899, 12, 30)


def iso_dates(
    cells: Mapping[str, int], name: str, order: DateOrder | None
) -> dict[str, str] | None:
    """Respell a column's cells, given with their counts, or return None if most are no dates."""
    named = _DATE_NAME.search(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))
    spellings = _SPELLINGS + (_IF_NAMED if named else _IF_HINTED if _DATE_HINT.search(name) else ())
    found, spare = {}, sum(cells.values()) / 2
    for cell, count in cells.items():
        matches = filter(None, (each.fullmatch(cell) for each in spellings))
        if match := next((m for m in matches if _has_month(m)), None):
            found[cell] = match.groupdict()
        elif (spare := spare - count) < 0:
            return None
    order = _order(found, order)
    return {cell: _iso(cell, parts, order) for cell, parts in found.items()}


def _has_month(match: re.Match[str]) -> bool:
    return "month" not in match.re.groupindex or _month(match["month"]) is not None


@functools.lru_cache(maxsize=1024)
def _month(spelled: str) -> int | None:
    """By its number, or the start of its name. None if that is no month's, or two months'."""
    if spelled.isdigit():
        return int(spelled)
    from babel.dates import get_month_names  # Most tables should not wait for it.

    names = (pair for each in _LANGUAGES for pair in get_month_names(locale=each).items())
    numbers = {number for number, name in names if folded(name).startswith(folded(spelled))}
    return numbers.pop() if len(numbers) == 1 else None


def _order(found: dict[str, dict[str, str]], given: DateOrder | None) -> DateOrder:
    """Unless it is given, one day past the 12th settles it for the whole column."""
    if given:
        return given
    pairs = {c: (int(p["first"]), int(p["second"])) for c, p in found.items() if "first" in p}
    day_first = next((cell for cell, (a, b) in pairs.items() if a > 12 >= b), None)
    month_first = next((cell for cell, (a, b) in pairs.items() if b > 12 >= a), None)
    if day_first and month_first:
        raise InvalidInputError(f"{day_first!r} has the day first, and {month_first!r} the month")
    if day_first or month_first:
        return "dmy" if day_first else "mdy"
    if doubtful := [cell for cell, (a, b) in pairs.items() if a != b]:
        raise InvalidInputError(
            f"{doubtful[0]!r} may have the day or the month first. Write YYYY-MM-DD, or index "
            "with --dates dmy or --dates mdy"
        )
    return "dmy"


def _iso(cell: str, parts: dict[str, str], order: DateOrder) -> str:
    """A day that no calendar has, such as 0000-00-00, stays as it is."""
    if "serial" in parts:
        return str(_SPREADSHEET_EPOCH + timedelta(int(parts["serial"])))
    if len(parts["year"]) == 2:
        raise InvalidInputError(f"{cell!r} does not give its century. Write years in four digits")
    if "first" in parts:
        day, month = (parts["first"], parts["second"])[:: 1 if order == "dmy" else -1]
    else:
        day, month = parts["day"], parts["month"]
    try:
        iso = str(date(int(parts["year"]), _month(month) or 0, int(day)))
    except ValueError:
        return cell
    return (
        f"{iso} {parts['time']}"
        if parts["time"] and not _MIDNIGHT.fullmatch(parts["time"])
        else iso
    )

"""Cells of digits: numbers brought to `1234.5`, and lists of classes or codes to `9; 35`."""

import re
from collections.abc import Collection
from typing import Literal, TypeAlias

from lookalike.errors import InvalidInputError

DecimalMark: TypeAlias = Literal["point", "comma"]

# A, in front of a Vienna code, marks an auxiliary section.
CODE = r"(?:A ?)?\d+(?:\.\d+)*"
LIST_NAME = re.compile(r"[ck]lass|clase|nice|vienna|code", re.IGNORECASE)

_DIGITS = re.compile(r"[-+−\[]?[\s'\"]*(?:A ?)?\d[\d\s.,;|/'’\"A\]]*")  # noqa: RUF001
_LIST = re.compile(rf"[\[\s'\"]*{CODE}(?:[\s,;|'\"]+{CODE})*[\s,;|'\"\]]*")
_GROUPS = " \u00a0\u202f'\u2019"
_NUMBERS = {
    mark: re.compile(
        rf"([-+\u2212]?)(\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPS}]\d{{3}})+)(?:[{sign}](\d+))?",
        re.ASCII,
    )
    for mark, sign, other in (("point", ".", ","), ("comma", ",", "."))
}


def plain_numbers(cells: Collection[str], name: str, mark: DecimalMark | None) -> dict[str, str]:
    """Respell a column's distinct cells, by the one reading that fits all those of digits.

    `9,35` is a list in a column whose name says so, and elsewhere a number.
    """
    digits = [cell for cell in cells if _DIGITS.fullmatch(cell)]
    if len(digits) < len(cells) / 2:
        return {}
    digits = [cell for cell in digits if not cell.isdigit()]
    lists = {cell: "; ".join(re.findall(CODE, cell)) for cell in digits if _LIST.fullmatch(cell)}
    if LIST_NAME.search(name):
        return lists
    point, comma = (_read(digits, _NUMBERS[each]) for each in ("point", "comma"))
    if point is None or comma is None or point == comma:
        return point or comma or (lists if any(map(_is_separated, lists)) else {})
    if mark is None:
        cell = next(cell for cell in digits if point[cell] != comma[cell])
        raise InvalidInputError(
            f"{cell!r} may be {point[cell]} or {comma[cell]}. Index with --decimal point or "
            "--decimal comma"
        )
    return point if mark == "point" else comma


def _read(cells: list[str], number: re.Pattern[str]) -> dict[str, str] | None:
    spelled = {}
    for cell in cells:
        if not (match := number.fullmatch(cell)):
            return None
        sign, whole, fraction = match.groups()
        digits = re.sub(r"\D", "", whole) + (f".{fraction}" if fraction else "")
        spelled[cell] = digits if sign in ("", "+") else f"-{digits}"
    return spelled


def _is_separated(cell: str) -> bool:
    """Spaces alone make no list: they also stand in telephone and registration numbers."""
    return any(sign in cell for sign in ",;|\n")

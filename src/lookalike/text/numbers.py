"""Cells of digits: numbers brought to `1234.5`, and lists of classes or codes to `9; 35`."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from lookalike.errors import InvalidInputError

type DecimalMark = Literal["point", "comma"]

# A, in front of a Vienna code, marks an auxiliary section.
CODE = r"(?:A ?)?\d+(?:\.\d+)*"
LIST_NAME = re.compile(r"[ck]lass|clase|nice|vienna|code", re.IGNORECASE)

_NICE_NAME = re.compile(r"nice|nizza|^(class|klasse|clase)(e?s|n)?$", re.IGNORECASE)
_CLASS_WORD = re.compile(r"\b(class(es)?|klassen?|clases?|cl\.|ic) ?(?=\d)", re.IGNORECASE)
_DIGITS = re.compile(r"[-+−\[]?[\s'\"]*(?:A ?)?\d[\d\s.,;|/&'’\"A\]]*")  # noqa: RUF001
_LIST = re.compile(rf"[\[\s'\"]*{CODE}(?:[\s,;|/&'\"]+{CODE})*[\s,;|'\"\]]*")
_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE][-+]\d\d?", re.ASCII)
_GROUPS = " \u00a0\u202f'\u2019"
_NUMBERS = {
    mark: re.compile(
        rf"([-+\u2212]?)(\d+|[1-9]\d{{0,2}}(?:[{other}{_GROUPS}]\d{{3}})+)(?:[{sign}](\d+))?",
        re.ASCII,
    )
    for mark, sign, other in (("point", ".", ","), ("comma", ",", "."))
}


def split(cell: str) -> list[str]:
    """The values of a cell that may be a list."""
    return [value for part in re.split("[;|\n]", cell) if (value := part.strip())]


def bare_classes(cell: str, name: str) -> str:
    """In a column of classes, `Class 9` is 9."""
    bare = _CLASS_WORD.sub("", cell) if _NICE_NAME.search(name) else cell
    return bare if bare != cell and _LIST.fullmatch(bare) else cell


def plain_digits(cell: str) -> str:
    """Respell a number that is in full-width digits, or that has an exponent."""
    if not cell.isascii() and _DIGITS.fullmatch(narrow := unicodedata.normalize("NFKC", cell)):
        return narrow
    if "E" not in cell.upper() or not _EXPONENT.fullmatch(cell):
        return cell
    # A fourth decimal keeps 1.234 from being taken for a thousand.
    return re.sub(r"(\.\d{3})$", r"\g<1>0", format(Decimal(cell), "f"))


def plain_numbers(cells: Mapping[str, int], name: str, mark: DecimalMark | None) -> dict[str, str]:
    """Respell a column's cells, given with their counts, by the one reading that fits them all.

    `9,35` is a list in a column whose name says so, and elsewhere a number.
    """
    digits = [cell for cell in cells if _DIGITS.fullmatch(cell)]
    if sum(cells[cell] for cell in digits) < sum(cells.values()) / 2:
        return {}
    digits = [cell for cell in digits if not cell.isdigit()]
    lists = {cell: "; ".join(re.findall(CODE, cell)) for cell in digits if _LIST.fullmatch(cell)}
    if _NICE_NAME.search(name):
        return {cell: _classes(listed) for cell, listed in lists.items()}
    if LIST_NAME.search(name):
        return lists
    point, comma = (_read(digits, _NUMBERS[each]) for each in ("point", "comma"))
    if point is None and comma is None:
        _refuse_mixed_marks(digits)
        if not any(map(_is_separated, lists)):
            return {}
        _refuse_thousands_among_lists(digits)
        return lists
    if point is None or comma is None or point == comma:
        return point or comma or {}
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
        values = []
        for value in split(cell):
            if not (match := number.fullmatch(value)):
                return None
            sign, whole, fraction = match.groups()
            digits = re.sub(r"\D", "", whole) + (f".{fraction}" if fraction else "")
            values.append(digits if sign in ("", "+") else f"-{digits}")
        spelled[cell] = "; ".join(values)
    return spelled


def _classes(listed: str) -> str:
    """A class is a whole number. A spreadsheet may have taken the list 9,30 for 9.3."""
    whole = re.sub(r"\.0+\b", "", listed)
    if "." in whole:
        raise InvalidInputError(f"{listed!r} is no class. Put semicolons between classes")
    return whole


def _refuse_mixed_marks(cells: list[str]) -> None:
    only: dict[bool, str] = {}
    for cell in cells:
        point, comma = (bool(number.fullmatch(cell)) for number in _NUMBERS.values())
        if point != comma:
            only[point] = cell
    if len(only) == 2:
        raise InvalidInputError(f"{only[True]!r} has a decimal point, and {only[False]!r} a comma")


def _refuse_thousands_among_lists(cells: list[str]) -> None:
    if grouped := [cell for cell in cells if "," in cell and _read([cell], _NUMBERS["point"])]:
        odd = next(cell for cell in cells if not _read([cell], _NUMBERS["point"]))
        raise InvalidInputError(
            f"{grouped[0]!r} looks like one number, and {odd!r} does not. Put semicolons between "
            "the values of a list"
        )


def _is_separated(cell: str) -> bool:
    """Spaces alone make no list: they also stand in telephone and registration numbers."""
    return any(sign in cell for sign in ",;|\n")

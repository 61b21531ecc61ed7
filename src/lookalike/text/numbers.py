"""Cells of digits: numbers brought to `1234.5`, and lists of classes or codes to `9; 35`."""

import re
import unicodedata
from collections.abc import Mapping
from decimal import Decimal
from typing import Literal

from lookalike.errors import InvalidInputError
from lookalike.text.folding import split

type DecimalMark = Literal["point", "comma"]

# A, in front of a Vienna code, marks an auxiliary section.
CODE = r"(?:A ?)?\d+(?:\.\d+)*"
NUMBER = re.compile(r"-?\d+(?:\.\d+)?", re.ASCII)

_NICE = r"nice|nizza|^(ncl|ic|cl)\b|^(int\w*\W*)?(class|klasse|clase)(e?s|n)?(\W+no\.?)?$"
_NICE_NAME = re.compile(_NICE, re.IGNORECASE)
LIST_NAME = re.compile(rf"{_NICE}|[ck]lass|clase|vienna|code", re.IGNORECASE)
_TWO_CLASSES = re.compile(r"([1-9]|[1-3]\d|4[0-5])(,([1-3]\d|4[0-5]))?", re.ASCII)
_ROUNDED = re.compile(r"\d(?:[.,](\d+))?E\+(1[1-9]|[2-9]\d)", re.ASCII)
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


def is_class_name(name: str) -> bool:
    """Whether a column's name says that it holds Nice classes."""
    return bool(_NICE_NAME.search(name))


def bare_classes(cell: str) -> str:
    """`Class 9` and `IC 009` without their word."""
    bare = _CLASS_WORD.sub("", cell)
    return bare if bare != cell and _LIST.fullmatch(bare) else cell


def refuse_rounded(cell: str) -> None:
    """A spreadsheet shows a long number in a few digits, and saves it so in a CSV file."""
    if (match := _ROUNDED.fullmatch(cell)) and len(match[1] or "") < int(match[2]):
        raise InvalidInputError(
            f"{cell!r} is a number that a spreadsheet has rounded, so its last digits are lost. "
            "Format the column as text and save the table again, or save it as xlsx"
        )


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

    `9,35` is a list in a column whose name says so, and `9,75` elsewhere a number.
    """
    digits = [cell for cell in cells if _DIGITS.fullmatch(cell)]
    if sum(cells[cell] for cell in digits) < sum(cells.values()) / 2:
        return {}
    like_classes = all(map(_TWO_CLASSES.fullmatch, digits))
    digits = [cell for cell in digits if not cell.isdigit()]
    lists = {cell: "; ".join(re.findall(CODE, cell)) for cell in digits if _LIST.fullmatch(cell)}
    if is_class_name(name):
        return {cell: _classes(listed) for cell, listed in lists.items()}
    if LIST_NAME.search(name) or (like_classes and mark == "point"):
        return lists
    if like_classes and digits and mark is None:
        raise InvalidInputError(
            f"{digits[0]!r} may be a number or two classes. Index with --decimal comma for a "
            "number, or --decimal point for a list"
        )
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

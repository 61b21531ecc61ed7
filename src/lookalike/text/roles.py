"""What a column holds, as far as its name tells, and the classes and owners in its cells."""

import functools
import re
from collections.abc import Mapping

from lookalike.records import Role
from lookalike.text.folding import is_placeholder, split, words
from lookalike.text.numbers import is_class_name

_NAMES = {
    Role.STATUS: re.compile("(mark |legal |current )?status"),
    Role.OFFICE_STATUS: re.compile("office status"),
    Role.OWNER: re.compile("(owner|applicant|proprietor|holder|registrant)s?( name)?"),
    Role.NUMBER: re.compile("(serial|application|registration)( (number|no))?|number"),
}
_NO_CLASS = re.compile("edition|version|ausgabe|count|date|description|heading")
_CLASS_WORDS = frozenset(("class", "classes", "cl", "ic", "nice", "klasse", "klassen", "and"))
_CLASSES = range(1, 46)


@functools.lru_cache(maxsize=4096)
def role_of(column: str) -> Role:
    name = " ".join(words(column))
    if is_class_name(column) and not _NO_CLASS.search(name):
        return Role.CLASS
    return next((role for role, names in _NAMES.items() if names.fullmatch(name)), Role.NONE)


def cell_with(role: Role, record: Mapping[str, str]) -> str:
    """Those of several columns make one list."""
    cells = (cell for column, cell in sorted(record.items()) if role_of(column) is role)
    return "; ".join(dict.fromkeys(cell for cell in cells if not is_placeholder(cell)))


def classes_in(cell: str) -> frozenset[int] | None:
    """The Nice classes of a list such as `9, 35-37`. None if any of it is unclear.

    A spreadsheet makes 9.1 of `9,10`, so a point between digits is unclear.
    """
    if re.search(r"\d\.\d", cell):
        return None
    found: set[int] = set()
    for part in re.findall(r"\d+ ?[-\u2013] ?\d+|\d+|[^\W\d]+", cell.casefold()):
        if part not in _CLASS_WORDS:
            ends = [int(number[:9]) for number in re.findall(r"\d+", part)]
            if not ends or ends != sorted(ends) or any(end not in _CLASSES for end in ends):
                return None
            found.update(range(ends[0], ends[-1] + 1))
    return frozenset(found)


def owners_in(cell: str) -> frozenset[str]:
    """Without letter case, accents, spaces and punctuation."""
    return frozenset(filter(None, ("".join(words(owner)) for owner in split(cell))))

"""What an office says of one mark, in the same terms for every office."""

import datetime
import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from lookalike.records import FieldKind

FIELDS = {
    "office": FieldKind.TEXT,
    "name": FieldKind.TEXT,
    "class": FieldKind.NUMBER,
    "status": FieldKind.TEXT,
    "owner": FieldKind.TEXT,
    "filed": FieldKind.DATE,
    "office_status": FieldKind.TEXT,
    "vienna": FieldKind.CODE,
    "design_code": FieldKind.CODE,
    "goods": FieldKind.TEXT,
}
LIVE, DEAD, UNKNOWN = "live", "dead", "unknown"
# It ends the stamp of a deletion, which outlasts a record of the same moment.
DELETED = "~deleted"
# It follows that once a user has removed or put the mark, which no newer record then brings back.
OVERRULED = "!"

_DATE = re.compile(r"(\d{4})-?(\d\d)-?(\d\d)(?:T(\d\d:\d\d:\d\d))?")
_IDENTIFIER = re.compile(r"[\w.-]{1,64}", re.ASCII)


class BadRecordError(ValueError):
    """It costs only that record."""


class OfficeRecord(NamedTuple):
    """Of two records of one mark, the one with the higher `stamp` is the newer.

    Attributes:
        paths: of its images, within the office's archive of them.
    """

    id: str
    stamp: str
    names: tuple[str, ...]
    cells: dict[str, str]
    paths: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        office: str,
        number: str,
        *,
        dates: Iterable[str],
        names: Iterable[str],
        cells: dict[str, str],
        paths: Iterable[str] = (),
        deleted: bool = False,
    ) -> OfficeRecord:
        """The first name is the mark's own, and may be empty. `dates` tell the record's age."""
        if not (_IDENTIFIER.fullmatch(office) and _IDENTIFIER.fullmatch(number)):
            raise BadRecordError("it has no office or no number")
        listed, named = list(names), distinct(paths)
        given = {"office": office, "name": "".join(listed[:1])} | cells
        record = {name: cell for name in FIELDS if (cell := given.get(name))}
        # Its content settles a tie, so that the order of the files never does.
        content = hashlib.sha256(repr((listed, record, named)).encode()).hexdigest()[:8]
        age = " ".join(sorted(filter(None, map(_moment, dates)), reverse=True)[:2])
        if deleted and not age:
            raise BadRecordError("it is a deletion without a date, so its order cannot be told")
        stamp = f"{age} {DELETED if deleted else '#' + content}"
        return cls(f"{office}/{number}", stamp, distinct(listed), record, named)


def text(element: Element | None, path: str) -> str:
    return " ".join(element.findtext(path, "").split()) if element is not None else ""


def texts(element: Element, path: str) -> list[str]:
    return list(filter(None, (" ".join((x.text or "").split()) for x in element.iterfind(path))))


def distinct(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, values)))


def listed(values: Iterable[str]) -> str:
    return "; ".join(distinct(values))


def classes(numbers: Iterable[str]) -> str:
    return listed(number.lstrip("0") for number in numbers)


def codes(values: Iterable[str]) -> str:
    """Six digits get the dots that Vienna codes have."""
    return listed(re.sub(r"^(\d\d)(\d\d)(\d\d)$", r"\1.\2.\3", value) for value in values)


def date(written: str) -> str:
    """Empty for zeros and the like. A time zone is dropped."""
    return _moment(written)[:10]


def _moment(written: str) -> str:
    if not (match := _DATE.match(written)):
        return ""
    try:
        return f"{datetime.date(*map(int, match.groups()[:3]))}T{match[4] or '00:00:00'}"
    except ValueError:
        return ""

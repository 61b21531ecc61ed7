"""A value as the text of a cell."""

import json
import math
import unicodedata
from collections.abc import Iterable, Mapping
from datetime import datetime, time
from decimal import Decimal

from lookalike.errors import InvalidInputError
from lookalike.records import several


def as_text(value: object) -> str:
    match value:
        case str():
            return value.strip()
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return format(Decimal(repr(value)).normalize(), "f") if math.isfinite(value) else ""
        case datetime() if value.time() == time():
            return str(value.date())
        case list() | tuple() | set():
            return "; ".join(filter(None, map(as_text, value)))
        case dict():
            return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)


def as_cells(id: str, metadata: Mapping[str, object]) -> dict[str, str]:
    if not isinstance(metadata, Mapping) or not all(
        isinstance(name, str) and name.strip() for name in metadata
    ):
        raise InvalidInputError(f"The metadata of {id!r} must map the names of fields to values.")
    return {" ".join(_cell(name).split()): _cell(value) for name, value in metadata.items()}


def as_names(names: str | Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(_cell, several(names)))))


def valid_unicode(text: str) -> str:
    """JSON and Python can spell half of a surrogate pair, which no other format can hold."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", text).encode(errors="replace").decode()


def _cell(value: object) -> str:
    return valid_unicode(as_text(value))

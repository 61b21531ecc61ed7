"""Results go to stdout, and messages to stderr. A user's text is printed as text."""

import dataclasses
import json
import logging
import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime


def emit(record: Mapping[str, object]) -> None:
    print(json.dumps(record, default=_as_json), flush=True)


def show(line: str = "") -> None:
    print(_printable(line, sys.stdout.encoding), flush=True)


def note(message: str) -> None:
    print(_printable(message, sys.stderr.encoding), file=sys.stderr, flush=True)


def complain(message: str) -> None:
    note(f"Error: {message}")


def note_skipped(failures: Iterable[tuple[str, str]]) -> None:
    for id, reason in failures:
        note(f"Skipped {id}: {reason}.")


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Align the columns, with numbers to the right. Nothing is wrapped or cut short."""
    body = list(rows)
    cells = [header, *([_cell(value) for value in row] for row in body)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [
        any(isinstance(v, int | float) for v in column)
        for column in zip(header, *body, strict=True)
    ]
    for row in cells:
        columns = zip(row, widths, numeric, strict=True)
        show("  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in columns).rstrip())


def show_logs() -> None:
    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            note(record.getMessage())

    for name in ("lookalike", "lookalike_workers", "lookalike_services"):
        logger = logging.getLogger(name)
        logger.setLevel(logging.INFO)
        logger.handlers, logger.propagate = [Notes()], False


def _as_json(value: object) -> object:
    if dataclasses.is_dataclass(value):
        return vars(value)
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _printable(text: str, encoding: str | None) -> str:
    """Escape what a terminal would obey, or could not show."""
    escaped = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
    return escaped.encode(encoding or "utf-8", "backslashreplace").decode(encoding or "utf-8")

"""The formats of a report."""

from collections.abc import Sequence
from pathlib import Path

from lookalike.catalog.version import now
from lookalike.errors import InvalidInputError
from lookalike.records import Finding
from lookalike.reports.page import Pictures, html_report
from lookalike.reports.sheets import csv_report, labels_file
from lookalike.storage.snapshot import Snapshot

_SUFFIXES = {".html": "html", ".htm": "html", ".csv": "csv"}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise InvalidInputError(f"A report is HTML or CSV. End {path} in .html or .csv.")
    return _SUFFIXES[path.suffix.lower()]


def render(findings: Sequence[Finding], format: str, snapshots: Sequence[Snapshot]) -> bytes:
    if not findings:
        raise InvalidInputError("A report needs at least one search.")
    match format:
        case "html":
            text = html_report(findings, now(), Pictures(snapshots))
        case "csv":
            text = csv_report(findings, now())
        case "labels":
            text = labels_file(findings)
        case _:
            raise InvalidInputError(f"{format!r} is no format. Give html, csv or labels.")
    return text.encode(errors="backslashreplace")

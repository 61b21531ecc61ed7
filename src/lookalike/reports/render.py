"""The formats of a report."""

from collections.abc import Sequence
from pathlib import Path

from lookalike.catalog.version import now
from lookalike.errors import InvalidInputError
from lookalike.limits import MAX_PDF_HITS
from lookalike.records import Cover, Finding
from lookalike.reports.html import html_report
from lookalike.reports.layout import lay_out
from lookalike.reports.pdf import pdf_report
from lookalike.reports.sheets import csv_report, labels_file
from lookalike.storage.snapshot import Snapshot

_SUFFIXES = {".html": "html", ".htm": "html", ".pdf": "pdf", ".csv": "csv"}


def format_of(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise InvalidInputError(f"A report is PDF, HTML or CSV. End {path} in .pdf, .html or .csv.")
    return _SUFFIXES[path.suffix.lower()]


def render(
    findings: Sequence[Finding], format: str, cover: Cover, snapshots: Sequence[Snapshot]
) -> bytes:
    if not findings:
        raise InvalidInputError("A report needs at least one search.")
    match format:
        case "pdf":
            _check_length(findings)
            return pdf_report(lay_out(findings, cover, snapshots, now()))
        case "html":
            text = html_report(lay_out(findings, cover, snapshots, now()))
        case "csv":
            text = csv_report(findings, cover, now())
        case "labels":
            text = labels_file(findings, snapshots[0].folder.name)
        case _:
            raise InvalidInputError(f"{format!r} is no format. Give html, pdf, csv or labels.")
    return text.encode(errors="backslashreplace")


def _check_length(findings: Sequence[Finding]) -> None:
    if (hits := sum(len(finding.result.hits) for finding in findings)) > MAX_PDF_HITS:
        raise InvalidInputError(
            f"This report has {hits:,} hits, and a PDF may have {MAX_PDF_HITS:,}. Ask for HTML or "
            "CSV."
        )

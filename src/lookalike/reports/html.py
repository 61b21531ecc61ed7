"""The report as one HTML file, with its pictures inside it and no script."""

import base64

import jinja2

from lookalike.reports.layout import Report

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("lookalike.reports", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def html_report(report: Report) -> str:
    pictures = [base64.b64encode(jpeg).decode() for jpeg in report.pictures]
    return _TEMPLATES.get_template("report.html").render(report=report, pictures=pictures)

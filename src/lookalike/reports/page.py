"""The report as one HTML file, with its pictures inside it and no script."""

import base64
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import jinja2

from lookalike.errors import NotFoundError
from lookalike.images.files import read_image
from lookalike.images.thumbnail import query_picture
from lookalike.records import (
    QUERY_KINDS,
    Embedding,
    Finding,
    Hit,
    ItemId,
    Query,
    Text,
    View,
    ViewKind,
)
from lookalike.reports import wording
from lookalike.storage.snapshot import Snapshot, read_digest

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("lookalike.reports", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Pictures:
    """Each is a data URL, or None for a mark that has been removed since."""

    snapshots: Sequence[Snapshot]

    def of_hit(self, hit: Hit) -> str | None:
        for snapshot in self.snapshots:
            with suppress(NotFoundError):
                return _url(snapshot.thumbnail(read_digest(hit.digest)))
        return None

    def of_query(self, query: Query) -> str | None:
        match asked := wording.subject(query):
            case None | Text() | Embedding():
                return None
            case ItemId(id):
                for snapshot in self.snapshots:
                    with suppress(NotFoundError):
                        images = snapshot.mark(id).images
                        return _url(snapshot.thumbnail(images[0].digest)) if images else None
                return None
        return _url(query_picture(read_image(asked)))


def html_report(findings: Sequence[Finding], now: datetime, pictures: Pictures) -> str:
    places = {field.name: field.number for field in pictures.snapshots[0].version.fields}

    def ordered(metadata: Mapping[str, str]) -> list[tuple[str, str]]:
        """As the table had its columns."""
        return sorted(metadata.items(), key=lambda cell: places.get(cell[0], -1))

    return _TEMPLATES.get_template("report.html").render(
        findings=findings,
        now=now,
        ordered=ordered,
        outlined=_outlined,
        pictures=pictures,
        wording=wording,
    )


def _outlined(finding: Finding) -> Sequence[View]:
    """What was searched of a crop or a part, or where in a scene the best hit was found."""
    if wording.subject(finding.query) is not wording.picture(finding.query):
        return [view for view in finding.result.views if view.kind not in QUERY_KINDS]
    views = (hit.query_view for hit in finding.result.hits[:1])
    return [view for view in views if view and view.kind is ViewKind.REGION]


def _url(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"

"""The routes that search, and those that are built on searching."""

import dataclasses
from typing import Annotated

from fastapi import Form, Query, Response

from lookalike.evaluation.results import Evaluation
from lookalike.images.files import read_image
from lookalike.images.thumbnail import query_picture
from lookalike.limits import MAX_HITS
from lookalike.records import Finding, Screening
from lookalike_services.http import models
from lookalike_services.http.routing import Who, binary, handled, new_router
from lookalike_services.server.caller import Caller

router = new_router("searches")


@router.post("/{collection}/search")
@handled
def search(
    caller: Who,
    collection: str,
    asked: Annotated[models.SearchForm, Form(media_type="multipart/form-data")],
) -> models.Page:
    """Ranks the marks that look, read or sound alike."""
    return _page(caller, collection, asked, read_image(asked.image.file) if asked.image else None)


@router.get("/{collection}/search")
@handled
def search_without_image(
    caller: Who, collection: str, asked: Annotated[models.Search, Query()]
) -> models.Page:
    """The same, as a link."""
    return _page(caller, collection, asked, None)


@router.post("/{collection}/embed")
@handled
def embed(
    caller: Who,
    collection: str,
    form: Annotated[models.ImageForm, Form(media_type="multipart/form-data")],
) -> models.Vectors:
    """Encodes an image into the vectors that a search compares."""
    with caller.reading(collection) as opened:
        return models.Vectors.of(opened.embed(form.image.file))


@router.post("/{collection}/preview", **binary("image/jpeg"))
@handled
def preview(
    caller: Who,
    collection: str,
    form: Annotated[models.PreviewForm, Form(media_type="multipart/form-data")],
) -> Response:
    """An image as a search sees it. A browser shows no TIFF, and no white on transparent."""
    with caller.reading(collection):
        return Response(
            query_picture(read_image(form.image.file), form.side), media_type="image/jpeg"
        )


@router.post("/{collection}/report", **binary("application/octet-stream"))
@handled
def report(caller: Who, collection: str, asked: models.Report) -> Response:
    """Turns searches and their results into a file to hand over."""
    with caller.searching(collection, asked.other_collections) as opened:
        findings = [
            Finding(f.name, f.search.query(f.search.image), f.result, f.note, f.reviews)
            for f in asked.findings
        ]
        return Response(
            opened.report(findings, asked.format, asked.cover),
            media_type="application/octet-stream",
        )


@router.post("/{collection}/evaluate")
@handled
def evaluate(caller: Who, collection: str, labels: models.Labels) -> Evaluation:
    """Ranks the whole collection for every labelled mark."""
    with caller.reading(collection, "evaluation") as opened:
        return opened.evaluate(labels.query_set, labels.protocol, by=labels.by)


@router.post("/{collection}/watches/{name}")
@handled
def watch(
    caller: Who,
    collection: str,
    name: str,
    form: Annotated[models.WatchForm, Form(media_type="multipart/form-data")],
) -> Screening:
    """Screens a portfolio against what it has not met. Alerts recur until they are acknowledged."""
    with caller.reading(collection, "watch") as opened:
        return opened.watch(name, form.portfolio(), **form.model_dump(exclude={"image", "marks"}))


@router.post("/{collection}/watches/{name}/acknowledge", status_code=204)
@handled
def acknowledge(caller: Who, collection: str, name: str, alerts: models.Keys) -> None:
    """Records alerts as delivered."""
    with caller.reading(collection) as opened:
        opened.acknowledge(name, alerts.keys)


def _page(
    caller: Caller, collection: str, asked: models.Search, image: bytes | None
) -> models.Page:
    """Pages are cut from the deepest search, so that none of them repeats or skips a hit."""
    options = asked.model_dump(include={"where", "by", "min_score", "fold"})
    with caller.searching(collection, asked.other_collections, asked.written) as opened:
        result = opened.search(
            asked.query(image), asked.k if asked.offset is None else MAX_HITS, **options
        )
    first = asked.offset or 0
    end = first + asked.k
    page = vars(dataclasses.replace(result, hits=result.hits[first:end]))
    return models.Page(**page, next_offset=end if end < len(result.hits) else None)

"""The page's calls. Their bodies are the API's messages as JSON."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from google.protobuf import json_format
from google.protobuf.message import Message
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lookalike.errors import InvalidInputError
from lookalike.images.files import read_image
from lookalike.images.thumbnail import query_picture
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.wire.queries import read_options, read_query
from lookalike.wire.results import read_finding, write_info, write_result
from lookalike_services.http.security import SecurityMiddleware, refusal
from lookalike_services.server.outcome import observed
from lookalike_services.server.service import Service

_PREVIEW_SIDE = 1024
_WAIT_SECONDS = 60
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def build_app(service: Service) -> ASGIApp:
    # With fewer threads than the queue has places, calls would wait in front of it.
    settings, threads = service.settings, ThreadPoolExecutor(service.capacity)

    def collections(request: Request, body: bytes) -> Response:
        listed = [_as_json(write_info(info)) for info in service.collections()]
        return JSONResponse({"collections": listed, "default": settings.collection})

    def search(request: Request, body: bytes) -> Response:
        asked = _parsed(body, pb.SearchRequest())
        with service.admitted(asked.collection, _WAIT_SECONDS) as collection:
            searched = service.together(collection, asked.other_collections)
            result = searched.search(read_query(asked), **read_options(asked))
        return JSONResponse(_as_json(write_result(result)))

    def report(request: Request, body: bytes) -> Response:
        asked = _parsed(body, pb.ReportRequest())
        with service.admitted(asked.collection, _WAIT_SECONDS) as collection:
            file = service.together(collection, asked.other_collections).report(
                list(map(read_finding, asked.findings)), asked.format or "html"
            )
        return Response(file, media_type="application/octet-stream")

    def preview(request: Request, body: bytes) -> Response:
        """The image as the search sees it. A browser shows no TIFF, and no white on transparent."""
        with service.admitted(request.path_params["collection"], _WAIT_SECONDS):
            jpeg = query_picture(read_image(body), _PREVIEW_SIDE)
        return Response(jpeg, media_type="image/jpeg")

    def stored_thumbnail(request: Request, body: bytes) -> Response:
        with service.admitted(request.path_params["collection"], _WAIT_SECONDS) as collection:
            jpeg = collection.thumbnail(request.path_params["digest"])
        # Briefly, since its mark may be removed.
        caching = {"Cache-Control": "private, max-age=300", "Vary": "Authorization"}
        return Response(jpeg, headers=caching, media_type="image/jpeg")

    def route(path: str, answer: Callable[[Request, bytes], Response], method: str) -> Route:
        async def endpoint(request: Request) -> Response:
            body = await request.body()
            with observed(f"page.{answer.__name__}", settings) as outcome:
                return await asyncio.wrap_future(threads.submit(answer, request, body))
            return refusal(_STATUSES.get(outcome.code.name, 500), outcome.message)

        return Route(path, endpoint, methods=[method])

    routes = [
        route("/api/collections", collections, "GET"),
        route("/api/search", search, "POST"),
        route("/api/report", report, "POST"),
        route("/api/preview/{collection}", preview, "POST"),
        route("/api/thumbnails/{collection}/{digest}", stored_thumbnail, "GET"),
        Mount("/", StaticFiles(packages=[("lookalike_services.web", "static")], html=True)),
    ]
    return SecurityMiddleware(Starlette(routes=routes), settings)


def _parsed[M: Message](body: bytes, message: M) -> M:
    try:
        return json_format.Parse(body, message)
    except (json_format.ParseError, UnicodeError) as error:
        raise InvalidInputError(f"The request is malformed: {str(error)[:200]}") from error


def _as_json(message: Message) -> dict[str, object]:
    return json_format.MessageToDict(message, always_print_fields_with_no_presence=True)

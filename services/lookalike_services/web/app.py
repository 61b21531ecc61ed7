"""The page's calls. They go through the gRPC servicer, with its messages as JSON."""

import traceback
from collections.abc import Awaitable, Callable
from typing import TypeVar

from google.protobuf import json_format
from google.protobuf.message import Message
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.images.decode import decode
from lookalike.images.files import read_image
from lookalike.images.thumbnail import thumbnail
from lookalike.settings import Settings
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.wire.status import status_code
from lookalike_services.server.servicer import Servicer
from lookalike_services.server.telemetry import log_event
from lookalike_services.web.fence import Fence, refusal

_M = TypeVar("_M", bound=Message)
_PREVIEW_SIDE = 1024
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


class _Browser:
    def time_remaining(self) -> float:
        return 60

    def is_active(self) -> bool:
        return True


def build_app(servicer: Servicer, settings: Settings) -> ASGIApp:
    browser = _Browser()

    def collections(request: Request, body: bytes) -> Response:
        listed = servicer.ListCollections(pb.ListCollectionsRequest(), browser)
        return JSONResponse(_as_json(listed) | {"default": settings.collection})

    def search(request: Request, body: bytes) -> Response:
        return JSONResponse(_as_json(servicer.Search(_parsed(body, pb.SearchRequest()), browser)))

    def report(request: Request, body: bytes) -> Response:
        file = servicer.Report(_parsed(body, pb.ReportRequest()), browser).file
        return Response(file, media_type="application/octet-stream")

    def preview(request: Request, body: bytes) -> Response:
        """The image as the search sees it. A browser shows no TIFF, and no white on transparent."""
        with servicer.admitted(request.path_params["collection"], browser):
            jpeg = thumbnail(decode(read_image(body)), _PREVIEW_SIDE)
        return Response(jpeg, media_type="image/jpeg")

    def stored_thumbnail(request: Request, body: bytes) -> Response:
        try:
            digest = bytes.fromhex(request.path_params["digest"])
        except ValueError as error:
            raise InvalidInputError("A digest is hexadecimal.") from error
        with servicer.admitted(request.path_params["collection"], browser) as searcher:
            jpeg = searcher.collection.thumbnails.get(digest)
        caching = {"Cache-Control": "private, max-age=86400, immutable", "Vary": "Authorization"}
        return Response(jpeg, headers=caching, media_type="image/jpeg")

    routes = [
        Route("/api/collections", _endpoint(collections)),
        Route("/api/search", _endpoint(search), methods=["POST"]),
        Route("/api/report", _endpoint(report), methods=["POST"]),
        Route("/api/preview/{collection}", _endpoint(preview), methods=["POST"]),
        Route("/api/thumbnails/{collection}/{digest}", _endpoint(stored_thumbnail)),
        Mount("/", StaticFiles(packages=[("lookalike_services.web", "static")], html=True)),
    ]
    return Fence(Starlette(routes=routes), settings)


def _endpoint(
    answer: Callable[[Request, bytes], Response],
) -> Callable[[Request], Awaitable[Response]]:
    async def endpoint(request: Request) -> Response:
        body = await request.body()
        try:
            return await run_in_threadpool(answer, request, body)
        except LookalikeError as error:
            return refusal(_STATUSES.get(status_code(error).name, 500), str(error))
        except Exception:
            log_event("fault", method=answer.__name__, traceback=traceback.format_exc())
            return refusal(500, "The server failed. Its log has the cause.")

    return endpoint


def _parsed(body: bytes, message: _M) -> _M:
    try:
        return json_format.Parse(body, message)
    except (json_format.ParseError, UnicodeError) as error:
        raise InvalidInputError(f"The request is malformed: {str(error)[:200]}") from error


def _as_json(message: Message) -> dict[str, object]:
    return json_format.MessageToDict(message, always_print_fields_with_no_presence=True)

"""The HTTP API and the page that uses it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from lookalike_services.http import marks, searches
from lookalike_services.http.security import SecurityMiddleware, refusal
from lookalike_services.server.service import Service


def build_app(service: Service) -> ASGIApp:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # With fewer threads than the queues have places, calls would wait in front of them.
        to_thread.current_default_thread_limiter().total_tokens = service.capacity
        yield

    app = FastAPI(
        title="Lookalike",
        version="1",
        summary="Finds the marks that look, read or sound like a given one.",
        openapi_url="/openapi.json",
        docs_url=None,  # Both viewers would load their scripts from another host.
        redoc_url=None,
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={RequestValidationError: _malformed, HTTPException: _refused},
    )
    app.state.service = service
    app.include_router(searches.router)
    app.include_router(marks.router)
    app.mount("/", StaticFiles(packages=[("lookalike_services.web", "static")], html=True))
    return SecurityMiddleware(app, service.authenticator)


async def _malformed(_: Request, error: RequestValidationError) -> Response:
    first = error.errors()[0]
    return refusal(400, f"{'.'.join(map(str, first['loc']))[:200]}: {first['msg']}.")


async def _refused(_: Request, error: HTTPException) -> Response:
    return refusal(error.status_code, error.detail)

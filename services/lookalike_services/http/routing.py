"""What happens around every HTTP call: its caller is known, and its outcome becomes a status."""

import functools
from collections.abc import Callable
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.security import HTTPBearer

from lookalike_services.http.models import Problem
from lookalike_services.http.security import refusal
from lookalike_services.server.caller import Caller
from lookalike_services.server.outcome import observed

_WAIT_SECONDS = 60
_STATUSES = {
    "INVALID_ARGUMENT": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "FAILED_PRECONDITION": 409,
    "RESOURCE_EXHAUSTED": 429,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}
_PROBLEM = {"model": Problem, "description": "The call failed."}
_BEARER = HTTPBearer(auto_error=False, description="Only if the server has tokens.")


async def _caller(request: Request, _: Annotated[object, Depends(_BEARER)]) -> Caller:
    """The middleware has checked the token, before any of the body was read."""
    return Caller(request.app.state.service, request.state.grant, _WAIT_SECONDS)


Who = Annotated[Caller, Depends(_caller)]


async def require_form(request: Request) -> None:
    """Any other body would be taken for an empty form."""
    if "form" not in request.headers.get("content-type", "").partition(";")[0]:
        raise HTTPException(415, "Send a form, as `curl -F` does.")


def new_router(tag: str) -> APIRouter:
    return APIRouter(
        prefix="/api/v1/collections", tags=[tag], responses={"4XX": _PROBLEM, "5XX": _PROBLEM}
    )


def handled[**P, T](route: Callable[P, T]) -> Callable[P, T | Response]:
    @functools.wraps(route)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T | Response:
        caller: Any = keywords["caller"]
        with observed(f"http.{route.__name__}", caller.service.settings) as outcome:
            return route(*arguments, **keywords)
        return refusal(_STATUSES.get(outcome.code.name, 500), outcome.message)

    return call


def binary(media_type: str) -> dict[str, Any]:
    """The keywords of a route that answers with a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}

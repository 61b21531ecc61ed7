"""Keeping other sites in the user's browser, and callers without the token, away from the data."""

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lookalike.errors import LookalikeError, UnauthenticatedError
from lookalike.limits import MAX_IMAGE_BYTES, MAX_MESSAGE_BYTES
from lookalike_services.server.listening import is_loopback
from lookalike_services.server.tokens import Authenticator

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
# Images travel in base64.
_LARGEST_BODY = MAX_MESSAGE_BYTES * 4 // 3


def refusal(status: int, message: str) -> Response:
    return JSONResponse({"error": message}, status)


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, authenticator: Authenticator) -> None:
        self._app, self._authenticator = app, authenticator

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_secured(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-cache")
            await send(message)

        if scope["type"] == "http":
            await (self._refusal(Request(scope)) or self._app)(scope, receive, send_secured)
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        headers = request.headers
        # A site can point a name of its own at 127.0.0.1, and would then count as this one.
        if not self._authenticator.is_required() and not is_loopback(request.url.hostname or ""):
            return refusal(403, "Without an access token, the page answers only as localhost.")
        if not request.scope["path"].startswith("/api/"):
            return None
        # The Origin header is the older sign, and a proxy may have changed the Host beside it.
        origin = headers.get("origin", f"//{request.url.netloc}").partition("//")[2]
        site = headers.get("sec-fetch-site", "none" if origin == request.url.netloc else "other")
        if site not in ("same-origin", "none"):
            return refusal(403, "Other sites may not call this server.")
        try:
            request.state.grant = self._authenticator.grant(headers.get("authorization", ""))
        except LookalikeError as error:
            return refusal(401 if isinstance(error, UnauthenticatedError) else 500, str(error))
        if "transfer-encoding" in headers:
            return refusal(411, "State the length of the request.")
        if int(headers.get("content-length", 0)) > _LARGEST_BODY:
            return refusal(
                413, f"The images of one request may have {MAX_IMAGE_BYTES // 2**20} MiB."
            )
        return None

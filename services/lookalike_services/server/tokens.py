"""Access tokens. They are kept hashed in the home, and looked up on every call."""

import hashlib
import hmac
import re
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from lookalike.catalog.version import now
from lookalike.errors import InvalidInputError, NotFoundError, UnauthenticatedError
from lookalike.files import exists, storing
from lookalike.formats import read_record, write_record
from lookalike.settings import Settings
from lookalike.storage.folder import check_name

type Access = Literal["read", "write", "read-write"]

# What a header carries unchanged.
_SENDABLE = re.compile(r"[!-~]([ -~]*[!-~])?")


class Grant(BaseModel, frozen=True):
    """What a caller may do. Without `collections`, it holds for all of them."""

    name: str
    access: Access = "read"
    collections: tuple[str, ...] = ()

    def covers(self, collection: str) -> bool:
        return not self.collections or collection in self.collections


class Token(Grant, frozen=True):
    sha256: str
    created: datetime
    revoked: datetime | None = None


class _Stored(BaseModel):
    tokens: list[Token] = []


class TokenStore:
    """Once it exists, a server asks for a token, even if every one has been revoked."""

    def __init__(self, settings: Settings) -> None:
        self._path = settings.home / "tokens.json"

    def exists(self) -> bool:
        return exists(self._path)

    def all(self) -> list[Token]:
        return read_record(_Stored, self._path).tokens if self.exists() else []

    def create(self, name: str, access: Access, collections: Sequence[str]) -> str:
        """Returns the secret, which is not stored."""
        secret = f"lookalike_{secrets.token_urlsafe(32)}"
        token = Token(
            name=check_name(name, "token"),
            access=access,
            collections=tuple(check_name(each, "collection") for each in collections),
            sha256=_hashed(secret),
            created=now(),
        )
        with self._editing() as tokens:
            if any(each.name == name and not each.revoked for each in tokens):
                raise InvalidInputError(
                    f"There is a token {name!r}. Revoke it, or pick another name."
                )
            tokens.append(token)
        return secret

    def revoke(self, name: str) -> None:
        with self._editing() as tokens:
            if not any(each.name == name for each in tokens):
                raise NotFoundError(f"There is no token {name!r}. See `lookalike tokens list`.")
            for place, token in enumerate(tokens):
                if token.name == name and not token.revoked:
                    tokens[place] = token.model_copy(update={"revoked": now()})

    @contextmanager
    def _editing(self) -> Iterator[list[Token]]:
        with storing(self._path), FileLock(self._path.parent / "locks" / "tokens"):
            yield (tokens := self.all())
            write_record(_Stored(tokens=tokens), self._path)


class Authenticator:
    def __init__(self, settings: Settings) -> None:
        self._store = TokenStore(settings)
        self._secret = settings.token.get_secret_value() if settings.token else ""
        self._open = Grant(
            name="anonymous", access="read-write" if settings.allow_writes else "read"
        )
        self._required = bool(self._secret)
        if self._secret and not _SENDABLE.fullmatch(self._secret):
            raise InvalidInputError(
                "No client could send LOOKALIKE_TOKEN. Use ASCII letters, digits and signs, with "
                "no space or line break at either end."
            )
        if settings.allow_writes and self.is_required():
            raise InvalidInputError(
                "--allow-writes is for a server without tokens. Give a token the right to write "
                "with `lookalike tokens create NAME --access read-write`."
            )

    def is_required(self) -> bool:
        """It stays true, so that deleting the store opens no running server."""
        self._required = self._required or self._store.exists()
        return self._required

    def grant(self, header: str) -> Grant:
        if not self.is_required():
            return self._open
        scheme, _, secret = header.partition(" ")
        given = _hashed(secret if scheme.lower() == "bearer" else "")
        if self._secret and hmac.compare_digest(given, _hashed(self._secret)):
            return Grant(name="LOOKALIKE_TOKEN")
        for token in self._store.all():
            if hmac.compare_digest(given, token.sha256) and not token.revoked:
                return token
        raise UnauthenticatedError("Send a valid access token as `authorization: Bearer TOKEN`.")


def _hashed(secret: str) -> str:
    """A secret has 256 random bits, so a quick hash is enough."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()

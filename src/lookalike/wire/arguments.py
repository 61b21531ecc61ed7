"""Refusing a client's arguments of the wrong type, which protobuf would do without naming them."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from types import NoneType

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.records import several

_LARGEST = 2**31 - 1
_KINDS: dict[str, tuple[tuple[type, ...], str]] = {
    "a text": ((str,), "address after encoder format id name"),
    "a text or None": ((str, NoneType), "by token"),
    "a whole number": ((Integral,), "k limit retries"),
    "a number or None": ((Real, NoneType), "max_false_matches min_score timeout"),
    "True, False or a path": ((bool, str, os.PathLike), "tls"),
}
_WANTED = {name: (kind, types) for kind, (types, names) in _KINDS.items() for name in names.split()}


def check_types(**arguments: object) -> None:
    for name, value in arguments.items():
        kind, types = _WANTED[name]
        if not isinstance(value, types):
            raise InvalidInputError(f"`{name}` must be {kind}, and not {type(value).__name__}.")
        if isinstance(value, int) and abs(value) > _LARGEST:
            raise InvalidInputError(f"`{name}` is far out of its range.")


def texts(name: str, given: str | Iterable[str]) -> list[str]:
    listed: list[str] = list(several(given))
    for odd in (each for each in listed if not isinstance(each, str)):
        raise InvalidInputError(f"`{name}` takes a text or several, and not {type(odd).__name__}.")
    return listed


@contextmanager
def naming(argument: str) -> Iterator[None]:
    """For an argument with parts, any of which may be of the wrong type."""
    try:
        yield
    except LookalikeError:
        raise
    except (TypeError, ValueError, AttributeError) as error:
        raise InvalidInputError(
            f"`{argument}` holds something of the wrong type ({error})."
        ) from error

"""What all the conversions share."""

import dataclasses
from collections.abc import MutableSequence
from typing import Any

from google.protobuf.message import Message

from lookalike.errors import InvalidInputError


def member[T](members: tuple[T, ...], number: int, what: str) -> T:
    """`members` lists those of an enum by their numbers in the API."""
    if not 0 <= number < len(members):
        raise InvalidInputError(f"{number} is no {what}.")
    return members[number]


def copy[T](source: Any, target: type[T], **converted: object) -> T:
    """Make a message from a record or a record from a message, where their fields match by name."""
    record = source if dataclasses.is_dataclass(source) else target
    names = (field.name for field in dataclasses.fields(record))  # type: ignore[arg-type]
    values = {name: getattr(source, name) for name in names}
    lists = {k: tuple(v) for k, v in values.items() if isinstance(v, MutableSequence)}
    return target(**values | lists | converted)


def optional(message: Message, *names: str) -> dict[str, Any]:
    """Some fields by name, with None for those that are unset."""
    return {name: getattr(message, name) if message.HasField(name) else None for name in names}

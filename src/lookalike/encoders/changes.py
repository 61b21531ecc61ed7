"""Applying a user's `NAME=VALUE` settings to a nested record."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from lookalike.encoders.record import Record
from lookalike.errors import InvalidInputError
from lookalike.settings import describe

# These follow from other settings, or from training.
_FIXED = {"kind", "name", "partners", "sha256", "trained_at", "weights"}


def changed[R: Record](record: R, changes: Mapping[str, object]) -> R:
    """A setting goes by its own name, or by its dotted path where that name is not unique."""
    fields = record.model_dump()
    paths = list(_paths(fields))
    for name, value in changes.items():
        wanted = tuple(name.lower().replace("-", "_").split("."))
        matches = [path for path in paths if path[-len(wanted) :] == wanted]
        if len(matches) != 1:
            known = [".".join(path) for path in matches] or sorted({path[-1] for path in paths})
            raise InvalidInputError(
                f"{name!r} names no one setting. Give one of {', '.join(known)}."
            )
        *parents, leaf = matches[0]
        holder = fields
        for parent in parents:
            holder = holder[parent]
        holder[leaf] = None if value == "" else value
    try:
        return record.model_validate(fields)
    except ValidationError as error:
        raise InvalidInputError(f"Bad setting: {describe(error)}.") from error


def _paths(fields: Mapping[str, Any]) -> Iterator[tuple[str, ...]]:
    for name, value in fields.items():
        if name in _FIXED:
            continue
        if isinstance(value, dict):
            yield from ((name, *path) for path in _paths(value))
        else:
            yield (name,)

"""Stored JSON records, each of which carries the format number."""

import json
from pathlib import Path

from pydantic import BaseModel, ValidationError

from lookalike.errors import DamagedError, IncompatibleError
from lookalike.files import despite_sharing, replacing
from lookalike.settings import describe

FORMAT = 2


def write_record(record: BaseModel, path: Path) -> None:
    with replacing(path) as scratch:
        scratch.write_text(
            json.dumps({"format": FORMAT, **record.model_dump(mode="json")}, indent=2)
        )


def read_record[R: BaseModel](kind: type[R], path: Path) -> R:
    try:
        fields = json.loads(despite_sharing(path.read_bytes)())
        if (number := int(fields.pop("format"))) > FORMAT:
            raise IncompatibleError(
                f"{path} has format {number}, and this release reads up to {FORMAT}. "
                "Upgrade Lookalike."
            )
        return kind.model_validate(fields)
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise DamagedError(f"{path} is missing or damaged ({cause}).") from error

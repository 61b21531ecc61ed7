"""The format number that every stored JSON record carries."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from lookalike.errors import DamagedError, IncompatibleError

FORMAT = 1


def stamped(record: BaseModel) -> bytes:
    return json.dumps({"format": FORMAT, **record.model_dump(mode="json")}, indent=2).encode()


def unstamped(path: Path) -> dict[str, Any]:
    """Read a record, once its format is known to be one that this release reads."""
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        number = int(fields.pop("format"))
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise DamagedError(f"{path} is missing or damaged ({error}).") from error
    if number > FORMAT:
        raise IncompatibleError(
            f"{path} has format {number}, and this release reads up to {FORMAT}. Upgrade Lookalike."
        )
    return fields

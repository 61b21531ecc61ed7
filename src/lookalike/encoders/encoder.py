"""An encoder, and the folder that stores one."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from lookalike.encoders.record import EncoderRecord
from lookalike.errors import InvalidInputError
from lookalike.files import replacing
from lookalike.formats import stamped, unstamped
from lookalike.settings import describe

RECORD_FILE = "encoder.json"


@dataclass(frozen=True)
class Encoder:
    record: EncoderRecord

    @classmethod
    def load(cls, folder: Path) -> "Encoder":
        path = folder / RECORD_FILE
        try:
            return cls(EncoderRecord.model_validate(unstamped(path)))
        except ValidationError as error:
            raise InvalidInputError(f"{path} is no encoder record: {describe(error)}.") from error

    def save(self, folder: Path) -> None:
        with replacing(folder / RECORD_FILE) as scratch:
            scratch.write_bytes(stamped(self.record))

"""An encoder, and the folder that stores one."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from lookalike.encoders.record import EncoderRecord, Trained
from lookalike.errors import DamagedError, InvalidInputError
from lookalike.files import replacing
from lookalike.formats import stamped, unstamped
from lookalike.settings import describe

RECORD_FILE = "encoder.json"
WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Encoder:
    """`weights` is the file of a trained network. Others are fetched from the hub."""

    record: EncoderRecord
    weights: Path | None = None

    @classmethod
    def load(cls, folder: Path) -> "Encoder":
        path = folder / RECORD_FILE
        try:
            record = EncoderRecord.model_validate(unstamped(path))
        except ValidationError as error:
            raise InvalidInputError(f"{path} is no encoder record: {describe(error)}.") from error
        trained = isinstance(record.network, Trained)
        return cls(record, folder.absolute() / WEIGHTS_FILE if trained else None)

    def read_weights(self) -> bytes:
        """Return the trained weights, once they are known to be those that the record names."""
        network = self.record.network
        data = self.weights.read_bytes() if self.weights and self.weights.is_file() else b""
        if not isinstance(network, Trained) or hashlib.sha256(data).hexdigest() != network.sha256:
            raise DamagedError(f"{self.weights} is missing, or not the file that its record names.")
        return data

    def save(self, folder: Path) -> None:
        if self.weights:
            with replacing(folder / WEIGHTS_FILE) as scratch:
                scratch.write_bytes(self.read_weights())
        with replacing(folder / RECORD_FILE) as scratch:
            scratch.write_bytes(stamped(self.record))

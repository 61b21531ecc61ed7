"""An encoder, and the folder that stores one."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from lookalike.encoders.record import EncoderRecord
from lookalike.errors import DamagedError
from lookalike.files import replacing
from lookalike.formats import read_record, write_record

RECORD_FILE = "encoder.json"
WEIGHTS_FILE = "model.safetensors"


@dataclass(frozen=True)
class Encoder:
    """`weights` is the file of a trained network. Others are fetched from the hub."""

    record: EncoderRecord
    weights: Path | None = None

    @classmethod
    def load(cls, folder: Path) -> Encoder:
        record = read_record(EncoderRecord, folder / RECORD_FILE)
        return cls(record, folder.absolute() / WEIGHTS_FILE if record.trained else None)

    def read_weights(self) -> bytes:
        """Return the trained weights, once they are known to be those that the record names."""
        network = self.record.trained
        data = self.weights.read_bytes() if self.weights and self.weights.is_file() else b""
        if not network or hashlib.sha256(data).hexdigest() != network.sha256:
            raise DamagedError(f"{self.weights} is missing, or not the file that its record names.")
        return data

    def save(self, folder: Path) -> None:
        if self.weights:
            with replacing(folder / WEIGHTS_FILE) as scratch:
                scratch.write_bytes(self.read_weights())
        write_record(self.record, folder / RECORD_FILE)

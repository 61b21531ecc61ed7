"""The size and CRC-32 of each file of a folder, so that damage is named and never served."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from lookalike.errors import DamagedError
from lookalike.files import sync
from lookalike.formats import read_record, write_record

_FILE = "checksums.json"
_BLOCK = 2**20
# A quick check reads this much, smallest files first, and takes only the size of the rest.
_QUICK_BYTES = 64 * 2**20
MEND = "Mend it with `lookalike index --rebuild`."


class Checksums(BaseModel):
    """A file may be longer than its size here. The rest is an append that never ended."""

    files: dict[str, tuple[int, int]]

    @classmethod
    def write(cls, folder: Path) -> None:
        """Qdrant Edge writes its JSON files again whenever it opens them, so they are left out."""
        files = {}
        for path in [path for path in folder.rglob("*") if not path.is_dir()]:
            sync(path)
            if path.suffix != ".json":
                size = path.stat().st_size
                files[path.relative_to(folder).as_posix()] = size, _checksum(path, size)
        write_record(cls(files=files), folder / _FILE)

    @classmethod
    def load(cls, folder: Path) -> Checksums:
        try:
            return read_record(cls, folder / _FILE)
        except DamagedError as error:
            raise DamagedError(f"{error} {MEND}") from error

    def size(self, name: str) -> int:
        return self.files[name][0]

    def append(self, folder: Path, additions: Mapping[str, bytes]) -> None:
        """Lengthen some files. Readers see all of it or none."""
        for name, data in additions.items():
            size, checksum = self.files[name]
            with (folder / name).open("r+b") as file:
                file.seek(size)
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            self.files[name] = size + len(data), zlib.crc32(data, checksum)
        write_record(self, folder / _FILE)

    def damaged(self, folder: Path, quick: bool) -> list[str]:
        damaged, read = [], 0
        for name, (size, checksum) in sorted(self.files.items(), key=lambda file: file[1]):
            path, read = folder / name, read + size
            skimmed = quick and read > _QUICK_BYTES
            if (
                not path.is_file()
                or path.stat().st_size < size
                or (not skimmed and _checksum(path, size) != checksum)
            ):
                damaged.append(name)
        return damaged

    def verify(self, folder: Path, quick: bool) -> None:
        for name in self.damaged(folder, quick):
            raise DamagedError(f"{folder / name} is damaged. {MEND}")


def _checksum(path: Path, size: int) -> int:
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, size, _BLOCK):
            checksum = zlib.crc32(file.read(min(_BLOCK, size - start)), checksum)
    return checksum

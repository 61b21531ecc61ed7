"""The size and checksum of each file of a version, so that damage is named and never served."""

import zlib
from pathlib import Path

from pydantic import BaseModel

from lookalike.formats import read_record, write_record

_FILE = "seal.json"
_BLOCK = 2**20
# A quick check reads this much, smallest files first, and takes only the size of the rest.
_QUICK_BYTES = 64 * 2**20


class _Seal(BaseModel):
    files: dict[str, tuple[int, int]]


def seal(folder: Path) -> None:
    """Qdrant Edge writes its JSON files again whenever it opens them, so they are left out."""
    paths = (p for p in folder.rglob("*") if not p.is_dir() and p.suffix != ".json")
    files = {p.relative_to(folder).as_posix(): (p.stat().st_size, _checksum(p)) for p in paths}
    write_record(_Seal(files=files), folder / _FILE)


def sealed_bytes(folder: Path) -> int:
    return sum(size for size, _ in read_record(_Seal, folder / _FILE).files.values())


def damaged_files(folder: Path, quick: bool) -> list[str]:
    damaged, read = [], 0
    files = read_record(_Seal, folder / _FILE).files
    for name, (size, checksum) in sorted(files.items(), key=lambda file: file[1]):
        path, read = folder / name, read + size
        skimmed = quick and read > _QUICK_BYTES
        if (
            not path.is_file()
            or path.stat().st_size != size
            or (not skimmed and _checksum(path) != checksum)
        ):
            damaged.append(name)
    return damaged


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(_BLOCK):
            checksum = zlib.crc32(block, checksum)
    return checksum

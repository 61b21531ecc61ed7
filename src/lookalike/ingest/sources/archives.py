"""Zip and tar archives, read in place. Nothing is unpacked, so a member's name is never a path."""

import contextlib
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from compression import zstd
from typing import IO, Protocol

from lookalike.images.files import check_size
from lookalike.ingest.sources.files import ARCHIVE_SUFFIXES, is_html

_UTF8_FLAG = 0x800
# zipfile raises RuntimeError for a password, and NotImplementedError for a rare compression.
ERRORS = (
    OSError,
    EOFError,
    LookupError,
    RuntimeError,
    ValueError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    zstd.ZstdError,
)


class Archive(Protocol):
    def members(self) -> Iterator[tuple[str, str]]:
        """Each member's name, and a key to read it by. Keys sort in the order of the file."""

    def read(self, key: str) -> bytes: ...

    def open(self, key: str) -> IO[bytes]: ...


def is_archive(path: str) -> bool:
    return path.lower().endswith(ARCHIVE_SUFFIXES)


def open_archive(path: str, file: IO[bytes]) -> Archive:
    start = file.read(1024)
    file.seek(0)
    if start.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and is_html(start):
        raise ValueError("it is an HTML page, most likely from a download that failed")
    try:
        return _Zip(file) if path.lower().endswith(".zip") else _Tar(file)
    except zipfile.BadZipFile as error:
        if start.startswith(b"PK"):
            raise ValueError("it is cut off. Download it again") from error
        raise


class _Zip:
    def __init__(self, file: IO[bytes]) -> None:
        self._archive = zipfile.ZipFile(file)

    def members(self) -> Iterator[tuple[str, str]]:
        for place, member in enumerate(self._archive.infolist()):
            if not member.is_dir() and (name := _plain_name(_zipped_name(member))):
                yield name, f"{place:012}"

    def read(self, key: str) -> bytes:
        member = self._archive.infolist()[int(key)]
        check_size(member.file_size)
        with self._archive.open(member) as file:
            return file.read(member.file_size + 1)  # Unbounded, it would trust the stated size.

    def open(self, key: str) -> IO[bytes]:
        return self._archive.open(self._archive.infolist()[int(key)])


class _Tar:
    """A compressed tar can only be read forwards, so reads should follow the order of the keys."""

    def __init__(self, file: IO[bytes]) -> None:
        self._archive = tarfile.open(fileobj=file)  # noqa: SIM115

    def members(self) -> Iterator[tuple[str, str]]:
        for member in self._archive:
            if member.isfile() and (name := _plain_name(member.name)):
                yield name, f"{member.offset_data:016}+{member.size}"
        # tarfile takes a download that was cut off between two members for a whole archive.
        self._archive.fileobj.seek(self._archive.offset)
        if self._archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise EOFError("its end is missing")

    def read(self, key: str) -> bytes:
        offset, size = map(int, key.split("+"))
        check_size(size)
        self._archive.fileobj.seek(offset)
        return self._archive.fileobj.read(size)

    def open(self, key: str) -> IO[bytes]:
        member = tarfile.TarInfo()
        member.offset_data, member.size = map(int, key.split("+"))
        return tarfile.ExFileObject(self._archive, member)


def _zipped_name(member: zipfile.ZipInfo) -> str:
    """`zip` and macOS write UTF-8 without its flag. Hardly any name in CP437 is valid UTF-8."""
    with contextlib.suppress(UnicodeError):
        if not member.flag_bits & _UTF8_FLAG:
            return member.filename.encode("cp437").decode()
    return member.filename


def _plain_name(member: str) -> str:
    parts = member.replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", ".", ".."))

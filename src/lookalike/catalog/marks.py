"""A mark as the catalogue stores it, and the handles by which files and rows find each other."""

import json
import os
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import NamedTuple

from lookalike.text.ids import to_id, without_suffix
from lookalike.text.reading import wordings_of

_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

# The first character of a handle says what it stands for.
FILE_ID, FILE_NAME, FOLDER, DIGEST, KEY, PATH, UNREADABLE = "=nd#kp!"


class File(NamedTuple):
    """One image of a mark, and where it was last seen.

    Attributes:
        id: `prefix` and then its path within its source. Empty for an image that was `put`.
        digest: the SHA-256 of its bytes. Empty if it has never been readable.
        location: what `Reader.read` takes.
        stamp: changes whenever the bytes do. Empty if that is not sure.
        held_out: no projection is fitted on it, and no encoder trained.
        error: why the file cannot be read now. An earlier image of it stays.
        words: what was read in the image, as `as_reading` gives it. None until it has been read.
    """

    id: str
    digest: bytes = b""
    source: str = ""
    location: str = ""
    stamp: str = ""
    held_out: bool = False
    prefix: str = ""
    error: str = ""
    words: str | None = None

    def paths(self) -> set[str]:
        """Its id, that less its prefix, and its path from the root, all without letter case."""
        loose = self.location and "\0" not in self.location
        whole = [to_id(self.location).replace(os.sep, "/")] if loose else []
        return {path.casefold() for path in (self.id, self.id.removeprefix(self.prefix), *whole)}


class State(IntEnum):
    """Only a present mark is served. The others are tombstones.

    A pruned mark keeps its record for its file's return. A withdrawn one stays out until it is
    restored or put again, and so does an erased one, of which only the ids are left.
    """

    PRESENT = 0
    PRUNED = 1
    WITHDRAWN = 2
    ERASED = 3


class StoredMark(NamedTuple):
    """One revision of a mark.

    Attributes:
        keyed: its id is a register's key. Otherwise it is a file's id, or a row that waits for one.
        paths: the files that its rows name, as they were typed.
        prefix: the id prefix under which those rows came.
        dated: the stamp of the newest record that an office has given of it.
    """

    id: str
    names: tuple[str, ...] = ()
    record: Mapping[str, str] = {}
    files: tuple[File, ...] = ()
    keyed: bool = False
    paths: tuple[str, ...] = ()
    prefix: str = ""
    state: State = State.PRESENT
    dated: str = ""

    @property
    def present(self) -> bool:
        return self.state is State.PRESENT

    @property
    def withdrawn(self) -> bool:
        return self.state >= State.WITHDRAWN

    @property
    def images(self) -> list[File]:
        """Those that a search can find."""
        return [file for file in self.files if file.digest] if self.present else []

    @property
    def is_item(self) -> bool:
        """False for a row that waits for its file, and for a file that was never readable."""
        return self.present and (self.keyed or bool(self.images))

    @property
    def is_word_mark(self) -> bool:
        return bool(self.names) and not self.files and self.is_item

    @property
    def is_read(self) -> bool:
        return all(file.words is not None for file in self.images)

    def wordings(self) -> list[tuple[str, bool]]:
        """What a search by name finds it by: each text, and whether it was read in an image."""
        read = (text for file in self.images for text in wordings_of(file.words or ""))
        named = [(name, False) for name in self.names if self.is_item]
        return named + [(text, True) for text in dict.fromkeys(read)]

    @property
    def content(self) -> tuple[object, ...]:
        """What a user would call a change."""
        return self.names, self.record, [file.digest for file in self.images]

    def file(self, id: str) -> File | None:
        return next((file for file in self.files if file.id == id), None)

    def with_file(self, new: File) -> StoredMark:
        files = {file.id or file.digest: file for file in (*self.files, new)}
        return self._replace(files=tuple(files.values()))

    def without_file(self, id: str) -> StoredMark:
        return self._replace(files=tuple(file for file in self.files if file.id != id))

    def pack(self) -> bytes:
        """A path need not be valid Unicode, which SQLite's text must be."""
        files = [(file.id, file.digest.hex(), *file[2:]) for file in self.files]
        text = _to_json([self.names, self.record, files, *self[4:]])
        return text.encode("utf-8", "surrogatepass")

    @classmethod
    def unpack(cls, id: str, packed: bytes) -> StoredMark:
        text = packed.decode("utf-8", "surrogatepass")
        names, record, listed, keyed, paths, prefix, state, *dated = json.loads(text)
        files = tuple([File(id, bytes.fromhex(digest), *rest) for id, digest, *rest in listed])
        return cls(
            id, tuple(names), record, files, keyed, tuple(paths), prefix, State(state), *dated
        )

    def handles(self) -> Iterator[str]:
        if self.keyed:
            yield KEY + self.id.casefold()
        if self.dated:  # An office names its images by the number alone.
            yield KEY + (self.prefix + self.id.rpartition("/")[2]).casefold()
        for path in self.paths:
            yield PATH + path_tail(path)
        for file in self.files:
            if file.id and file.id != self.id:
                yield FILE_ID + file.id
            if file.error and self.present:
                yield UNREADABLE
            if self.state is State.PRUNED:
                yield DIGEST + file.digest.hex()
            elif file.id:
                yield from map(name_handle, file.paths())
                for folder in file.id.removeprefix(file.prefix).split("/")[-2:-1]:
                    yield FOLDER + folder.casefold()


def path_tail(typed: str) -> str:
    return typed.replace("\\", "/").lstrip("./").casefold()


def name_handle(path: str) -> str:
    """A file's name and then its folder's, so that a look-up can give both or only the first."""
    *_, folder, name = f"/{without_suffix(path)}".split("/")
    return f"{FILE_NAME}{name}/{folder}"

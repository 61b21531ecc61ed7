"""Which marks a file belongs to, and which file a typed path means."""

import functools
import re

from lookalike.catalog.catalog import Marks
from lookalike.catalog.marks import (
    FILE_ID,
    FILE_NAME,
    FOLDER,
    KEY,
    PATH,
    File,
    State,
    StoredMark,
    name_handle,
    path_tail,
)
from lookalike.catalog.terms import Span
from lookalike.text.ids import spellings, without_suffix

_COUNTER = re.compile(r"_\d+$", re.ASCII)


class Finder:
    """An id prefix is a namespace: a row that came under one finds no file outside it.

    `earlier` finds in the version before a draft.
    """

    def __init__(self, marks: Marks, earlier: Finder | None = None) -> None:
        self._marks, self._earlier = marks, earlier

    def holders(self, id: str) -> list[StoredMark]:
        """The marks that have a file. A withdrawn one keeps its files, to keep them out."""
        marks = self._marks.get(id), *self._marks.with_handle([FILE_ID + id])
        return [m for m in marks if m and m.state is not State.PRUNED and m.file(id)]

    def file(self, id: str) -> File | None:
        return next((mark.file(id) for mark in self.holders(id) if mark.present), None)

    def is_withheld(self, file: File) -> bool:
        """Whether every mark that it would belong to has been withdrawn."""
        marks = self.holders(file.id)
        if not marks and (own := self._marks.get(file.id)) and own.withdrawn:
            return True
        if not marks and self._has_keys:
            marks = [mark for mark, _ in self._naming(file) if mark.keyed] or self.named_by(file)
        return bool(marks) and all(mark.withdrawn for mark in marks)

    def exactly(self, typed: str, prefix: str) -> str | None:
        """The id of a file or a mark. The path may be typed with the prefix or without."""
        ids = dict.fromkeys(start + id for start in (prefix, "") for id in spellings(typed))
        for id in (id for id in ids if id.startswith(prefix)):
            own = self._marks.get(id)
            if (own and own.keyed) or self.holders(id):
                return id
        return None

    def guess(self, typed: str, prefix: str, key: str | None = None) -> str | None:
        """The id of the only file whose path ends so, with its suffix or else without.

        A guess for a `key` passes over the files that earlier runs have given to other keys.
        """
        files = [file for file in self.fitting(typed, prefix) if not self._is_taken(file, key)]
        whole = [file for file in files if path_tail(typed) in tails(file, stems=False)]
        return (whole or files)[0].id if len(whole or files) == 1 else None

    def meant(self, typed: str, mark: StoredMark) -> str | None:
        """The file that a path in a mark's rows means."""
        key = mark.id if mark.keyed else None
        return self.exactly(typed, mark.prefix) or self.guess(typed, mark.prefix, key)

    def fitting(self, typed: str, prefix: str) -> list[File]:
        tail = path_tail(typed)
        handles = {name_handle(tail), name_handle(f"{tail}.suffix")}
        marks = (
            m for each in handles for m in self._marks.with_handle_between(*Span.starting(each))
        )
        files = {file.id: file for mark in marks for file in mark.files}.values()
        return [file for file in files if file.id.startswith(prefix) and tail in tails(file)]

    def wanting(self, file: File) -> list[StoredMark]:
        """The marks whose rows name a file, and no other."""
        exactly = functools.cache(self.exactly)  # Thousands of rows may name one file.
        wanting = {}
        for mark, typed in self._naming(file):
            # The path of a row may start with the prefix that the file came under.
            its = file.prefix if typed.startswith(file.prefix or "\0") else mark.prefix
            if mark.file(file.id) or file.id == (
                exactly(typed, mark.prefix)
                or self.guess(typed.removeprefix(its), its, mark.id if mark.keyed else None)
            ):
                wanting[mark.id] = mark
        return list(wanting.values())

    def named_by(self, file: File) -> list[StoredMark]:
        """The marks whose keys its name spells, as KEY.png, KEY_2.png or KEY/any.png."""
        stem = without_suffix(file.id.removeprefix(file.prefix))
        folder = stem.rpartition("/")[0]
        by_name = self._keyed(file.prefix, stem) or self._keyed(file.prefix, _COUNTER.sub("", stem))
        return list({mark.id: mark for mark in by_name + self._keyed(file.prefix, folder)}.values())

    def near(self, key: str, prefix: str) -> set[str]:
        """The ids of the files whose names may spell a key, and of a few more."""
        name = key.removeprefix(prefix).rpartition("/")[2].casefold()
        spans = (
            Span.starting(f"{FILE_NAME}{name}/"),
            Span(f"{FILE_NAME}{name}_0", f"{FILE_NAME}{name}_:"),
            Span.only(FOLDER + name),
        )
        marks = (mark for span in spans for mark in self._marks.with_handle_between(*span))
        return {file.id for mark in marks for file in mark.files if file.id}

    @functools.cached_property
    def _has_keys(self) -> bool:
        return self._marks.has_handle_between(*Span.starting(KEY))

    def _is_taken(self, file: File, key: str | None) -> bool:
        holders = self._earlier.holders(file.id) if key and self._earlier else []
        keys = {mark.id for mark in holders if mark.keyed}
        return bool(keys) and key not in keys

    def _naming(self, file: File) -> list[tuple[StoredMark, str]]:
        its = {start + tail for tail in tails(file) for start in ("", file.prefix.casefold())}
        marks = self._marks.with_handle([PATH + tail for tail in its])
        return [
            (mark, typed)
            for mark in marks
            for typed in mark.paths
            if path_tail(typed) in its and file.id.startswith(mark.prefix)
        ]

    def _keyed(self, prefix: str, path: str) -> list[StoredMark]:
        """By the longest end of a path that is a key, in its own letter case if that is one."""
        for key in _ends(path) if path else ():
            if marks := self._marks.with_handle([KEY + (prefix + key).casefold()]):
                return [mark for mark in marks if mark.id == prefix + key] or marks
        return []


def tails(file: File, stems: bool = True) -> set[str]:
    """All the ways to type its path, from the root of the disk down to its bare name."""
    paths = file.paths()
    if stems:
        paths |= set(map(without_suffix, paths))
    return {end for path in paths for end in _ends(path.lstrip("/"))}


def _ends(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]

"""Marks that a program puts or removes, as a change."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from lookalike.catalog.draft import Draft
from lookalike.catalog.marks import File, State, StoredMark
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.images.files import images_of
from lookalike.ingest.metadata import respelled
from lookalike.ingest.offices.record import DELETED, OVERRULED
from lookalike.ingest.outcome import Outcome, outcome_for
from lookalike.ingest.records import misfits
from lookalike.ingest.rows import names_in
from lookalike.limits import MAX_FIELDS, MAX_PUT_BYTES
from lookalike.records import Mark, Misfit, several
from lookalike.text.cells import as_cells, as_names, valid_unicode


class Put(NamedTuple):
    """Whole marks by id, with their records as they were given, and their images by digest."""

    marks: dict[str, StoredMark]
    images: dict[bytes, bytes]

    @classmethod
    def of(cls, marks: Iterable[Mark]) -> Put:
        """Of two marks with one id, the later counts."""
        put, size = cls({}, {}), 0
        for mark in several(marks):
            id, files = valid_unicode(Mark.checked(mark).id), {}
            for data in images_of(mark):
                if (size := size + len(data)) > MAX_PUT_BYTES:
                    raise InvalidInputError(
                        f"These marks have over {MAX_PUT_BYTES // 2**30} GiB of images, which is "
                        "the limit. Put fewer at a time, or use `index`."
                    )
                put.images[digest := hashlib.sha256(data).digest()] = data
                files[digest] = File("", digest)
            record, names = as_cells(id, mark.metadata), as_names(mark.names)
            stored = StoredMark(id, names or names_in(record), record, tuple(files.values()), True)
            put.marks[id] = stored
        return put

    @classmethod
    def patching(
        cls,
        draft: Draft,
        id: str,
        metadata: Mapping[str, object],
        names: str | Iterable[str] | None,
    ) -> Put:
        """A stored mark with some fields set. Its names follow the field `name`, unless given."""
        mark, cells = draft.find(id), as_cells(id, metadata)
        if not (mark and mark.is_item):
            raise NotFoundError(f"There is no item {id!r}. Nothing was changed.")
        changed = set(map(str.casefold, cells))
        kept = {name: cell for name, cell in mark.record.items() if name.casefold() not in changed}
        if names is None:
            others = (name for name in mark.names if name not in names_in(mark.record))
            names = (*names_in(kept | cells), *others) if "name" in changed else mark.names
        return cls({mark.id: mark._replace(names=as_names(names), record=kept | cells)}, {})

    def owner(self, digest: bytes) -> str:
        owners = (id for id, mark in self.marks.items() if File("", digest) in mark.files)
        return next(owners, "")

    def apply(self, draft: Draft) -> tuple[Counter[Outcome], tuple[Misfit, ...]]:
        marks = self.marks.values()
        given = [{name.casefold(): cell for name, cell in mark.record.items()} for mark in marks]
        spellings = {name.casefold(): name for mark in reversed(marks) for name in mark.record}
        if len(spellings) > MAX_FIELDS:
            raise InvalidInputError(
                f"These marks have over {MAX_FIELDS:,} fields, which is the limit."
            )
        fields, columns = [], []
        for folded, name in spellings.items():
            cells = [record.get(folded, "") for record in given]
            try:
                cells = respelled(cells, name, draft.version.kinds.get(folded), decimal="point")
            except InvalidInputError as error:
                raise InvalidInputError(f"The field {name!r}: {error}.") from error
            fields.append(draft.field(name, cells, None))
            columns.append(cells)
        for row, mark in enumerate(marks):
            cells_of = zip(fields, columns, strict=True)
            record = {field.name: cells[row] for field, cells in cells_of if cells[row]}
            # An office's older records stay outdated.
            kept = old if (old := draft.get(mark.id)) and old.dated else mark
            dated = kept.dated + OVERRULED * kept.dated.endswith(DELETED)
            draft.put(mark._replace(record=record, prefix=kept.prefix, dated=dated))
        return Counter(outcome_for(draft, id) for id in self.marks), misfits(fields, columns)


def withdraw(draft: Draft, ids: Iterable[str]) -> int:
    """Returns how many were present. Naming one that is already removed does no harm."""
    found = {id: draft.find(id) for id in ids}
    if unknown := [id for id, mark in found.items() if mark is None]:
        raise NotFoundError(
            f"{len(unknown)} of these ids name no item, such as {unknown[0]!r}. "
            "Nothing was removed."
        )
    leaving = {mark.id: mark for mark in found.values() if mark and not mark.withdrawn}
    for mark in leaving.values():
        draft.put(mark._replace(state=State.WITHDRAWN))
    return sum(mark.present for mark in leaving.values())

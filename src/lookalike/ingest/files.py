"""What a file's arrival or departure does to the marks."""

from collections.abc import Iterable

from lookalike.catalog.draft import Draft
from lookalike.catalog.marks import DIGEST, KEY, PATH, UNREADABLE, File, State, StoredMark
from lookalike.catalog.terms import Span
from lookalike.ingest.finder import Finder
from lookalike.ingest.outcome import Outcome
from lookalike.ingest.sources.read import is_there


class FileChanges:
    """With `restore`, a file brings back the withdrawn mark that it belongs to.

    Attributes:
        ambiguous: the files that were left as they are, since their names spell two keys.
    """

    def __init__(self, draft: Draft, restore: bool) -> None:
        self._earlier = Finder(draft.before)
        self.draft, self.finder, self._restore = draft, Finder(draft, self._earlier), restore
        self.ambiguous: set[str] = set()
        self._any_pruned = draft.has_handle_between(*Span.starting(DIGEST))

    def admit(self, mark: StoredMark, restore: bool = False) -> StoredMark:
        """The mark as it is to be changed: present, unless it is withdrawn and stays so."""
        if mark.present or (mark.withdrawn and not (restore or self._restore)):
            return mark
        kept = [file for file in mark.files if mark.withdrawn and (file.digest or file.error)]
        return mark._replace(files=tuple(kept), state=State.PRESENT)

    def place(self, file: File) -> Outcome:
        """A new file is a mark of its own, until `join` finds it another."""
        holders = self.finder.holders(file.id)
        old = next((mark.file(file.id) for mark in holders if mark.present), None)
        if not (old or self._restore) and self.finder.is_withheld(file):
            return Outcome.WITHHELD
        for mark in map(self.admit, holders or [self._own_mark(file)]):
            if mark.present:
                mark = mark.with_file(_kept(old, file) if old else file)
                self.draft.put(mark if mark.keyed else mark._replace(paths=(), prefix=""))
        if not (old and old.digest):
            return Outcome.ADDED
        return Outcome.UNCHANGED if old.digest == file.digest else Outcome.UPDATED

    def join(self, ids: Iterable[str]) -> None:
        """Give each file to the marks whose rows name it, or else to the key in its name."""
        if any(self.draft.has_handle_between(*Span.starting(kind)) for kind in (KEY, PATH)):
            for id in ids:
                if file := self.finder.file(id):
                    self._join(file)

    def settle(self, keys: Iterable[str]) -> None:
        """Join the files that some new or changed keys may gain or lose."""
        self.join(dict.fromkeys(id for key in keys for id in self._candidates(key)))

    def prune(self, ids: Iterable[str]) -> None:
        """A keyed mark outlives its files. A file's own record is kept out of sight."""
        for id in ids:
            for mark in self.finder.holders(id):
                if mark.present and mark.keyed:
                    self.draft.put(mark.without_file(id))
                elif mark.present and mark.record:
                    self.draft.put(mark._replace(state=State.PRUNED))
                elif mark.present:
                    self.draft.delete(mark.id)

    def follow_moves(self, pruned: Iterable[str]) -> None:
        """What a pruned file belonged to goes to the copy that it has become."""
        for id in pruned:
            holders = [mark for mark in self._earlier.holders(id) if mark.present]
            if heir := holders and self._heir(id, holders[0]):
                marks = [mark for each in holders if (mark := self.draft.get(each.id))]
                if keyed := [m._replace(paths=(*m.paths, heir.id)) for m in marks if m.keyed]:
                    self._move(heir.files[0], keyed)
                for mark in marks:
                    if mark.state is State.PRUNED:
                        self._inherit(heir, [mark])

    def unreadable(self) -> list[File]:
        marks = self.draft.with_handle([UNREADABLE])
        return [file for mark in marks for file in mark.files if file.error]

    def forget_failure(self, file: File) -> None:
        for mark in self.finder.holders(file.id):
            left = mark.with_file(file._replace(error="")) if file.digest else None
            left = left or mark.without_file(file.id)
            if left.files or left.keyed or left.record:
                self.draft.put(left)
            else:
                self.draft.delete(mark.id)

    def hold_out(self, id: str) -> None:
        """A file, or all the images of a mark."""
        own = self.draft.get(id)
        for mark in [own] if own else self.finder.holders(id):
            held = [f._replace(held_out=True) if own or f.id == id else f for f in mark.files]
            self.draft.put(mark._replace(files=tuple(held)))

    def _candidates(self, key: str) -> list[str]:
        mark = self.draft.get(key) or StoredMark(key)
        typed = (self.finder.meant(path, mark) for path in mark.paths)
        held = (file.id for file in mark.files)
        return sorted(filter(None, {*typed, *held, *self.finder.near(key, mark.prefix)}))

    def _own_mark(self, file: File) -> StoredMark:
        if own := self.draft.get(file.id):
            return own
        gone = self.draft.with_handle([DIGEST + file.digest.hex()]) if self._any_pruned else []
        if len(moved := [mark for mark in gone if _name(mark.id) == _name(file.id)]) == 1:
            self.draft.delete(moved[0].id)
            return StoredMark(file.id, moved[0].names, moved[0].record)
        return StoredMark(file.id)

    def _join(self, file: File) -> None:
        wanting, own = self.finder.wanting(file), self.draft.get(file.id)
        waiting = [mark for mark in wanting if mark.present and not (mark.keyed or mark.files)]
        if own and own.present and waiting:
            own = self._inherit(own, waiting)
        owners = [mark for mark in wanting if mark.keyed]
        if not owners and len(owners := self.finder.named_by(file)) > 1:
            self.ambiguous.add(file.id)
            return
        self.ambiguous.discard(file.id)
        self._move(file, list(map(self.admit, owners or [own or StoredMark(file.id)])))

    def _move(self, file: File, owners: list[StoredMark]) -> None:
        """What was recorded of the file alone goes with it, beneath the record of its new mark."""
        alone, ids = StoredMark(""), {mark.id for mark in owners}
        for mark in self.finder.holders(file.id):
            if mark.present and mark.id not in ids:
                if mark.keyed:
                    self.draft.put(mark.without_file(file.id))
                else:
                    self.draft.delete((alone := mark).id)
        for mark in owners:
            if mark.state is State.ERASED:
                self.draft.put(mark.with_file(File(file.id, prefix=file.prefix)))
            else:
                names, record = mark.names or alone.names, {**alone.record, **mark.record}
                self.draft.put(mark.with_file(file)._replace(names=names, record=record))

    def _inherit(self, heir: StoredMark, former: list[StoredMark]) -> StoredMark:
        """Where their records differ, the one that was written last counts."""
        for mark in sorted([heir, *former], key=self._revision):
            heir = heir._replace(
                names=mark.names or heir.names, record={**heir.record, **mark.record}
            )
        for mark in former:
            self.draft.delete(mark.id)
        self.draft.put(heir)
        return heir

    def _heir(self, id: str, holder: StoredMark) -> StoredMark | None:
        """The one copy without a record that is newer, or has the file's name in its source."""
        file, since = next(f for f in holder.files if f.id == id), self._revision(holder)
        copies = []
        for row in self.draft.showing(self.draft.catalog.image(file.digest) or 0):
            mark = self.draft.unpack(row[:-1])
            alike = _name(mark.id) == _name(id) and mark.files[0].source == file.source
            if not (mark.keyed or mark.record) and (alike or row[0] > since):
                copies.append(mark)
        heirs = [copy for copy in copies if _name(copy.id) == _name(id)] or copies
        return heirs[0] if len(heirs) == 1 else None

    def _revision(self, mark: StoredMark) -> int:
        return self.draft.before.revision_of(mark.id) or 0


def _kept(old: File, new: File) -> File:
    """An image outlasts an unreadable successor, and a copy in another source takes none over."""
    if new.error:
        return old._replace(error=new.error) if old.digest else new
    if old.source != new.source and old.digest == new.digest and is_there(old.location):
        return old._replace(error="")
    return new._replace(held_out=old.held_out)


def _name(id: str) -> str:
    return id.rpartition("/")[2]

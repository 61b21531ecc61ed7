"""From the ledger's matches to alerts: each item once for each mark, and again if it changes."""

import functools
import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

from lookalike.catalog.marks import StoredMark
from lookalike.records import Alert, Hit, Role
from lookalike.search.criteria import Criteria
from lookalike.search.fusion import either
from lookalike.search.hits import Compared, as_hit
from lookalike.search.ranking import Found, Pictured, Worded
from lookalike.text.folding import split, words
from lookalike.text.roles import cell_with
from lookalike.watching.deliveries import Told
from lookalike.watching.entries import Match, Reach
from lookalike.watching.ledger import Ledger
from lookalike.watching.portfolio import WatchedMark

_TARGETS_KEPT = 65_536
_FOLLOWED = Role.STATUS, Role.OFFICE_STATUS, Role.OWNER
_OWN, _ELSEWHERE = "filed by the mark's own owner", "in other classes"


class Alerter:
    """`left_out` counts the hits that a mark's own terms have kept from it, by the reason."""

    def __init__(self, ledger: Ledger, criteria: Criteria, pictures: Reach, names: Reach) -> None:
        self._ledger, self._deliveries, self._criteria = ledger, ledger.deliveries, criteria
        self._picture_reach, self._name_reach = pictures, names
        # Many marks of a portfolio match the same few items.
        self._passing = functools.lru_cache(maxsize=_TARGETS_KEPT)(self._items)
        self.left_out: Counter[str] = Counter()

    def alerts(self, mark: WatchedMark) -> Iterator[Alert]:
        """Its changes, and then its new hits, best first."""
        yield from self._changes(mark)
        met: set[str] = set()
        for match in self._open_matches(mark, mark.probes):
            due = False
            for item in self._passing(match.target, match.by_wording):
                if item.id not in met and (alert := self._new(mark, item)):
                    due = True
                    yield alert
                met.add(item.id)
            if not due:
                self._ledger.close(match)

    def hold_back(self, mark: WatchedMark, probes: Iterable[bytes]) -> int:
        """All that some of its probes match now. Returns how many items that is."""
        held = {
            _key(match, item): item.id
            for match in self._open_matches(mark, probes)
            for item in self._passing(match.target, match.by_wording)
            if not _excuse(mark, item)
        }
        self._deliveries.hold(held)
        return len(set(held.values()))

    def _open_matches(self, mark: WatchedMark, probes: Iterable[bytes]) -> Iterator[Match]:
        reaches = dict.fromkeys(mark.pictures, self._picture_reach)
        reaches |= dict.fromkeys(mark.wordings, self._name_reach)
        each = (self._ledger.open_matches(p, reaches[p]) for p in probes if p in reaches)
        return heapq.merge(*each, key=lambda match: -match.score)

    def _items(self, target: bytes, by_wording: bool) -> list[StoredMark]:
        """Those that pass the filters."""
        snapshot, selection, _ = self._criteria
        if by_wording:
            revision = snapshot.marks.revision_of(target.decode())
            if revision is None or not selection.marks[revision]:
                return []
            return [snapshot.marks.revision(revision)]
        image = snapshot.image_with(target)
        return [] if image is None else [item for item, _ in self._criteria.passing(image)]

    def _new(self, mark: WatchedMark, item: StoredMark) -> Alert | None:
        """An image is news if it is the item's best, and a wording only if nothing was said yet."""
        picture, wording = self._evidence(mark, item)
        if not (match := picture or wording):
            return None
        if not picture and self._deliveries.has_told(mark.probes, item.id):
            return None
        reported = self._deliveries.is_reported(key := _key(match, item))
        if not reported and (excuse := _excuse(mark, item)):
            self.left_out[excuse] += 1
            return None
        # Under either probe, since the mark may lose the other. An alert from before changes were
        # followed gets its state here too.
        for each in filter(None, (picture, wording)):
            self._deliveries.tell(Told(key, each.probe, item.id, _state(item.record)))
        return None if reported else Alert(key, mark.label, self._hit(item, picture, wording))

    def _changes(self, mark: WatchedMark) -> Iterator[Alert]:
        """Whatever the filters are, since a mark that has died no longer passes `status=live`."""
        for told in self._deliveries.changed_since_told(mark.probes):
            item = self._criteria.snapshot.marks.get(told.item)
            if not (item and item.is_item):
                self._deliveries.settle(mark.probes, told)
                continue
            now = told._replace(state={**told.state, **_state(item.record)})
            if change := _change(told.state, now.state):
                key = _hashed(f"{told.key}{sorted(now.state.items())}".encode())
                for probe in mark.probes:
                    self._deliveries.tell(now._replace(key=key, probe=probe), changed=True)
                yield Alert(key, mark.label, self._hit(item, *self._evidence(mark, item)), change)
            else:
                self._deliveries.settle(mark.probes, now)

    def _evidence(self, mark: WatchedMark, item: StoredMark) -> tuple[Match | None, Match | None]:
        """The best match by picture and by wording, of those that are not held back."""

        def best(probes: Iterable[bytes], targets: list[bytes], reach: Reach) -> Match | None:
            matches = self._ledger.matches(probes, targets, reach)
            return next((m for m in matches if not self._deliveries.is_held(_key(m, item))), None)

        return (
            best(mark.pictures, [file.digest for file in item.images], self._picture_reach),
            best(mark.wordings, [item.id.encode()], self._name_reach),
        )

    def _hit(self, item: StoredMark, *matches: Match | None) -> Hit:
        found, compared = Found(item, 0), Compared()
        for target, _, score, chance, evidence in filter(None, matches):
            found = found._replace(score=either(found.score, score))
            if isinstance(evidence, Worded):
                found = found._replace(wording=evidence)
            else:
                found = found._replace(picture=Pictured(-1, target, score))
                compared = Compared(score, *evidence, chance)
        return as_hit(found, compared, self._criteria.snapshot)


def _excuse(mark: WatchedMark, item: StoredMark) -> str:
    if mark.terms.is_own(item.record):
        return _OWN
    return _ELSEWHERE if mark.terms.is_elsewhere(item.record) else ""


def _key(match: Match, item: StoredMark) -> str:
    return _hashed(match.probe + match.target + item.id.encode())


def _hashed(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _state(record: Mapping[str, str]) -> dict[str, str]:
    return {role.replace("_", " "): cell for role in _FOLLOWED if (cell := cell_with(role, record))}


def _change(before: Mapping[str, str], now: Mapping[str, str]) -> str:
    """A cell that is filled for the first time, or only respelled, is no change."""

    def gist(cell: str) -> set[str]:
        return {"".join(words(value)) for value in split(cell)}

    changed = (name for name in before if gist(before[name]) != gist(now[name]))
    return " ".join(f'The {x} has changed from "{before[x]}" to "{now[x]}".' for x in changed)

"""One run of a watch: prepare the marks, score the pairs that have not met, list the alerts."""

import hashlib
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.errors import InvalidInputError
from lookalike.findings import Alert, Screening
from lookalike.limits import ALERTS_PER_RUN, FALLBACK_WATCH_SCORE, MAX_WATCH_MATCHES
from lookalike.records import By, Mark, Role
from lookalike.search.calibration import LEAST_SAMPLE
from lookalike.search.criteria import Criteria
from lookalike.search.fusion import STRONG_NAME
from lookalike.search.scoring import COPY
from lookalike.storage.snapshot import Snapshot
from lookalike.text.roles import role_of
from lookalike.watching.alerts import Alerter
from lookalike.watching.claims import claimed
from lookalike.watching.ledger import HASH, Ledger, Match, Reach, Seen
from lookalike.watching.matching import picture_matches, wording_matches
from lookalike.watching.portfolio import Preparer, WatchedMark

_LABELS_NAMED = 5


@dataclass(frozen=True)
class Watch:
    """`from_now` holds back what new marks match already, and `held_back` releases all that."""

    ledger: Ledger
    criteria: Criteria
    by: By | None = None
    from_now: bool = False
    held_back: bool = False

    def __post_init__(self) -> None:
        if self.from_now and self.held_back:
            raise InvalidInputError("A watch either holds hits back or releases them. Give one.")

    @property
    def snapshot(self) -> Snapshot:
        return self.criteria.snapshot

    def run(self, portfolio: Iterable[Mark]) -> Screening:
        prepare, ledger = Preparer(self.ledger, self.criteria, self.by), self.ledger
        marks = prepare(portfolio)
        worded = any(mark.wordings for mark in marks)
        # Without whitening, unrelated images may score as high as a copy does with it.
        copy = COPY if self.snapshot.encoder.record.whitening else 1
        reaches = (
            self._reach(copy, self.snapshot.version.index.images),
            self._reach(STRONG_NAME, self.snapshot.names.live if worded else 0),
        )
        alerter = Alerter(ledger, self.criteria, *reaches)
        with ledger.transaction():
            marks, known = claimed(marks, ledger), ledger.reaches()
            self._meet(marks, known, *reaches)
            if self.held_back:
                ledger.release()
            new = [(m, its) for m in marks if (its := {*m.pictures, *m.wordings} - known.keys())]
            held = sum(alerter.hold_back(*each) for each in new) if self.from_now else 0
            alerts, unfinished = _instalment(list(map(alerter.alerts, marks)))
        notes = [
            *_beginnings([mark.label for mark, _ in new], held, is_first=not known),
            *(f"Hits left out as {why}: {count:,}." for why, count in alerter.left_out.items()),
            *self._unusable_terms(marks),
            *prepare.notes,
        ]
        return Screening(
            version=self.snapshot.version.name,
            scope=self.criteria.scope_of_wording() if worded else self.criteria.scope,
            alerts=alerts,
            failed=prepare.failed,
            unfinished=unfinished,
            checked=tuple(mark.label for mark in marks),
            notes=tuple(notes),
        )

    def _reach(self, strong: float, among: int) -> Reach:
        """A `strong` match is reported even if the collection is full of them."""
        scope = self.criteria.scope
        if scope.min_score is not None:
            return Reach(scope.min_score)
        if among < LEAST_SAMPLE:
            return Reach(FALLBACK_WATCH_SCORE)
        return Reach(strong, scope.max_false_matches or -1)

    def _meet(
        self,
        marks: Sequence[WatchedMark],
        known: Mapping[bytes, Reach],
        by_picture: Reach,
        by_name: Reach,
    ) -> None:
        """Known probes meet what has arrived, and the others everything."""
        snapshot, ledger, before = self.snapshot, self.ledger, self.ledger.seen()
        digests, live = snapshot.catalog.digests(snapshot.numbers), np.flatnonzero(snapshot.copies)
        now = _seen(self.criteria, marks, digests)
        new_images = live[~np.isin(now.images, before.images)]
        new_marks, shared = now.marks.copy(), min(len(now.marks), len(before.marks))
        new_marks[:shared] &= ~before.marks[:shared]
        changed = (digests[image] for image in live[~np.isin(now.states, before.states)])
        ledger.reopen(changed if now.filters == before.filters else None)
        if len(before.marks):
            ledger.note_changes(snapshot.catalog.ids(np.flatnonzero(new_marks)))

        pictures = {probe: each for mark in marks for probe, each in mark.pictures.items()}
        wordings = {probe: each for mark in marks for probe, each in mark.wordings.items()}
        current, behind = self._parted(pictures, known, by_picture)
        current_names, names_behind = self._parted(wordings, known, by_name)
        matches = itertools.chain(
            picture_matches(snapshot, current, new_images, digests, by_picture),
            picture_matches(snapshot, behind, live, digests, by_picture),
            wording_matches(snapshot, current_names, new_marks, by_name),
            wording_matches(snapshot, names_behind, now.marks, by_name),
        )
        ledger.add(_bounded(matches))
        reaches = dict.fromkeys(pictures, by_picture) | dict.fromkeys(wordings, by_name)
        ledger.record(reaches, pictures, now)

    def _parted[T](
        self, probes: Mapping[bytes, T], known: Mapping[bytes, Reach], reach: Reach
    ) -> tuple[dict[bytes, T], dict[bytes, T]]:
        """Those that have met all that the last run saw, and the others."""
        # What `from_now` once passed over does not come back with a change of scale.
        needed = Reach(1) if self.from_now and reach.false_matches > 0 else reach
        current = {p: probes[p] for p in probes if p in known and known[p].covers(needed)}
        return current, {p: probes[p] for p in probes if p not in current}

    def _unusable_terms(self, marks: Sequence[WatchedMark]) -> Iterator[str]:
        roles = {role_of(field.name) for field in self.snapshot.version.fields}
        terms = zip(*(mark.terms for mark in marks), strict=True)
        for role, given in zip((Role.CLASS, Role.OWNER), terms, strict=True):
            if any(given) and role not in roles:
                yield f"The collection has no field `{role}`, so no hit was left out by that."


def _seen(criteria: Criteria, marks: Sequence[WatchedMark], digests: list[bytes]) -> Seen:
    snapshot, live = criteria.snapshot, criteria.snapshot.copies > 0
    images = np.array([digest[: HASH.itemsize] for digest in digests], "S8").view(HASH)
    states = images.copy()
    # Any change to a mark gives it a new revision.
    np.add.at(states, snapshot.positions, snapshot.links.revisions.astype(HASH))
    terms = sorted((mark.probes, mark.terms.spelled()) for mark in marks if any(mark.terms))
    filters = hashlib.sha256(repr((criteria.scope.where, terms)).encode()).hexdigest()
    return Seen(filters, images[live], states[live], snapshot.links.alive)


def _bounded(matches: Iterator[Match]) -> Iterator[Match]:
    yield from itertools.islice(matches, MAX_WATCH_MATCHES)
    if next(matches, None):
        raise InvalidInputError(
            f"The watch finds more than {MAX_WATCH_MATCHES:,} matches. Allow fewer false matches, "
            "raise the minimum score, or split the portfolio."
        )


def _beginnings(new: Sequence[str], held: int, is_first: bool) -> Iterator[str]:
    if is_first:
        yield "This watch starts anew, with no memory of earlier alerts."
    elif new:
        more = f" and {len(new) - _LABELS_NAMED:,} more" * (len(new) > _LABELS_NAMED)
        named = ", ".join(new[:_LABELS_NAMED])
        yield f"New to this watch, or with a new image or wording: {named}{more}."
    if held:
        yield (
            f"Hits held back, since they were there before their marks were watched: {held:,}. "
            "A run with --held-back reports them."
        )


def _instalment(by_mark: Sequence[Iterator[Alert]]) -> tuple[tuple[Alert, ...], bool]:
    """Each mark's best alerts, taken in turns until there are enough, and if any were left."""
    taken: list[list[Alert]] = [[] for _ in by_mark]
    waiting, room = deque(zip(by_mark, taken, strict=True)), ALERTS_PER_RUN
    while waiting and room:
        alerts, its = waiting.popleft()
        if alert := next(alerts, None):
            its.append(alert)
            waiting.append((alerts, its))
            room -= 1
    return tuple(itertools.chain(*taken)), any(next(alerts, None) for alerts, _ in waiting)

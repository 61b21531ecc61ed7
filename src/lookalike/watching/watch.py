"""One run of a watch: prepare the marks, score the pairs that have not met, list the alerts."""

import hashlib
import itertools
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lookalike.errors import InvalidInputError
from lookalike.limits import ALERTS_PER_RUN, FALLBACK_WATCH_SCORE, MAX_WATCH_MATCHES
from lookalike.records import Alert, By, Mark, Role, Screening
from lookalike.search.calibration import LEAST_SAMPLE
from lookalike.search.criteria import Criteria
from lookalike.search.fusion import STRONG_NAME
from lookalike.search.scoring import copy_score
from lookalike.storage.snapshot import Snapshot
from lookalike.text.roles import role_of
from lookalike.watching.alerts import Alerter
from lookalike.watching.claims import claimed
from lookalike.watching.entries import Match, Reach, Seen
from lookalike.watching.ledger import HASH, Ledger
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
        copy, images = copy_score(self.snapshot.encoder.record), self.snapshot.version.index.images
        names = self.snapshot.names.live if worded else 0
        reaches = self._reach(copy, images), self._reach(STRONG_NAME, names)
        alerter = Alerter(ledger, self.criteria, *reaches)
        with ledger.transaction():
            known, predates_wording = ledger.reaches(), not ledger.claims()
            marks = claimed(marks, ledger)
            self._meet(marks, known, *reaches)
            new = [(m, its) for m in marks if (its := {*m.pictures, *m.wordings} - known.keys())]
            # A mark that an earlier release watched by picture has its wording watched from now.
            upgraded = known.keys() if predates_wording and not self.held_back else set[bytes]()
            holding = ((m, its) for m, its in new if self.from_now or upgraded & m.pictures.keys())
            held = sum(itertools.starmap(alerter.hold_back, holding))
            if self.held_back:
                ledger.release()
            alerts, unfinished = _instalment(list(map(alerter.alerts, marks)), ALERTS_PER_RUN)
        notes = [
            *_beginnings([mark.label for mark, _ in new], held, is_first=not known),
            *(f"Hits left out as {why}: {count:,}." for why, count in alerter.left_out.items()),
            *self._unusable_terms(marks),
        ]
        if prepare.unclear:
            why = "Screened in all classes, since theirs are no list such as 9; 35"
            notes.append(f"{why}: {_some(prepare.unclear)}.")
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
        files = {claim.digest: claim.probe for claim in ledger.claims()}
        matches = itertools.chain(
            picture_matches(snapshot, current, files, new_images, digests, by_picture),
            picture_matches(snapshot, behind, files, live, digests, by_picture),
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


def shortened(screening: Screening, most: int) -> Screening:
    """The other alerts wait for the next run. A mark whose alerts all wait is not called quiet."""
    by_mark = [iter(list(its)) for _, its in itertools.groupby(screening.alerts, lambda a: a.mark)]
    alerts, cut = _instalment(by_mark, most)
    waiting = {alert.mark for alert in screening.alerts} - {alert.mark for alert in alerts}
    checked = tuple(label for label in screening.checked if label not in waiting)
    return replace(
        screening, alerts=alerts, checked=checked, unfinished=screening.unfinished or cut
    )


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


def _some(labels: Sequence[str]) -> str:
    more = len(labels) - _LABELS_NAMED
    return ", ".join(labels[:_LABELS_NAMED]) + f" and {more:,} more" * (more > 0)


def _beginnings(new: Sequence[str], held: int, is_first: bool) -> Iterator[str]:
    if is_first:
        yield "This watch starts anew, with no memory of earlier alerts."
    elif new:
        yield f"New to this watch, or with a new image or wording: {_some(new)}."
    if held:
        yield (
            f"Hits held back, since they were there before they were watched for: {held:,}. "
            "A run with --held-back reports them."
        )


def _instalment(by_mark: Sequence[Iterator[Alert]], room: int) -> tuple[tuple[Alert, ...], bool]:
    """Each mark's best alerts, taken in turns until there are enough, and if any were left."""
    taken: list[list[Alert]] = [[] for _ in by_mark]
    waiting = deque(zip(by_mark, taken, strict=True))
    while waiting and room:
        alerts, its = waiting.popleft()
        if alert := next(alerts, None):
            its.append(alert)
            waiting.append((alerts, its))
            room -= 1
    return tuple(itertools.chain(*taken)), any(next(alerts, None) for alerts, _ in waiting)

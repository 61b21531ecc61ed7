"""One run of a watch: encode the new marks, score the pairs that have not met, list the alerts."""

import functools
import hashlib
import itertools
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Integers
from lookalike.catalog.marks import StoredMark
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.images.files import read_image
from lookalike.index.gallery import Gallery
from lookalike.limits import ALERTS_PER_RUN, MAX_WATCH_MATCHES
from lookalike.records import Alert, Embedding, Hit, ImageFile, Screening
from lookalike.search.calibration import backgrounds
from lookalike.search.criteria import Criteria
from lookalike.search.embedder import Embedder
from lookalike.search.scoring import COPY, best_pair, direct_scores
from lookalike.storage.snapshot import Snapshot
from lookalike.watching.ledger import HASH, Ledger, Match, Reach, Seen

_MARKS_PER_BATCH = 16
_MARKS_AT_A_TIME, _IMAGES_AT_A_TIME = 2048, 8192
_IMAGES_KEPT = 65_536
# Room for rounding, so that the pair's own score decides.
_SLACK = 0.002


@dataclass(frozen=True)
class Watch:
    ledger: Ledger
    criteria: Criteria

    @property
    def snapshot(self) -> Snapshot:
        return self.criteria.snapshot

    @property
    def reach(self) -> Reach:
        """A copy is reported even if the collection is full of them."""
        scope = self.criteria.scope
        # Without whitening, unrelated images may score as high as a copy does with it.
        copy = COPY if self.snapshot.encoder.record.whitening else 1
        return Reach(
            copy if scope.min_score is None else scope.min_score, scope.max_false_matches or -1
        )

    def run(self, files: Iterable[tuple[str, ImageFile]], from_now: bool) -> Screening:
        names, marks, failed = self._embedded(files)
        ledger, digests = self.ledger, self.snapshot.catalog.digests(self.snapshot.numbers)
        live = np.flatnonzero(self.snapshot.copies)
        now = self._seen(digests, live)
        with ledger.transaction():
            known, before = ledger.marks(), ledger.seen()
            changed = (digests[image] for image in live[~np.isin(now.states, before.states)])
            ledger.reopen(changed if now.filters == before.filters else None)

            # What `from_now` once passed over does not come back with a change of scale.
            needed = Reach(1, -1) if from_now and self.reach.false_matches > 0 else self.reach
            current = {d: marks[d] for d in marks if d in known and known[d].reach.covers(needed)}
            behind = {d: marks[d] for d in marks if d not in current}
            arrived = live[~np.isin(now.images, before.images)]
            ledger.add(self._matches(current, arrived, digests))
            ledger.add(self._matches(behind, live, digests))
            ledger.record(marks, self.reach, now)

            for digest in marks.keys() - known if from_now else ():
                ledger.acknowledge([alert.key for alert in self._alerts(digest, "")])
            alerts, unfinished = _instalment([self._alerts(d, names[d]) for d in marks])
        version, scope = self.snapshot.version.name, self.criteria.scope
        return Screening(version, scope, alerts, failed, unfinished)

    def _seen(self, digests: list[bytes], live: Integers) -> Seen:
        images = np.array([digest[: HASH.itemsize] for digest in digests], "S8").view(HASH)
        states = images.copy()
        # Any change to a mark gives it a new revision.
        np.add.at(states, self.snapshot.positions, self.snapshot.links.revisions.astype(HASH))
        filters = repr(self.criteria.scope.where)
        return Seen(filters, images[live], states[live])

    def _embedded(
        self, files: Iterable[tuple[str, ImageFile]]
    ) -> tuple[dict[bytes, str], dict[bytes, Embedding], dict[str, str]]:
        """The marks' names and vectors by their hashes, and why others have none."""
        space = self.snapshot.space.fit.fingerprint
        cached = {
            d: m.embedding for d, m in self.ledger.marks().items() if m.embedding.space == space
        }
        names: dict[bytes, str] = {}
        failed: dict[str, str] = {}
        for batch in itertools.batched(files, _MARKS_PER_BATCH, strict=False):
            new = {}
            for name, file in batch:
                try:
                    data = read_image(file)
                except LookalikeError as error:
                    failed[name] = str(error)
                    continue
                names.setdefault(digest := hashlib.sha256(data).digest(), name)
                if digest not in cached:
                    new[digest] = data
            for digest, outcome in zip(
                new, Embedder(self.snapshot)(list(new.values())), strict=True
            ):
                if isinstance(outcome, LookalikeError):
                    failed[names.pop(digest)] = str(outcome)
                else:
                    cached[digest] = outcome.embedding
        if not names:
            causes = "".join(f", such as {name}: {why}" for name, why in list(failed.items())[:1])
            raise InvalidInputError(f"The portfolio has no mark that can be read{causes}.")
        return names, {digest: cached[digest] for digest in names}, failed

    def _matches(
        self, marks: Mapping[bytes, Embedding], images: Integers, digests: list[bytes]
    ) -> Iterator[Match]:
        """Every pair is scored, with no graph that could miss one."""
        pairs, found, (floor, most) = list(marks.items()), 0, self.reach
        for first in range(0, len(pairs) if len(images) else 0, _MARKS_AT_A_TIME):
            some = pairs[first : first + _MARKS_AT_A_TIME]
            queries = Gallery.of([embedding.vectors for _, embedding in some])
            against = backgrounds(queries, self.snapshot.sample)
            floors = np.array(
                [min(floor, b.least_score(most)) if b and most > 0 else floor for b in against]
            )
            for start in range(0, len(images), _IMAGES_AT_A_TIME):
                chunk = images[start : start + _IMAGES_AT_A_TIME]
                scores = direct_scores(queries, self.snapshot.gallery.take(chunk))
                near = np.argwhere(scores >= floors[:, None] - _SLACK)
                if (found := found + len(near)) > MAX_WATCH_MATCHES:
                    raise InvalidInputError(
                        f"The watch finds more than {MAX_WATCH_MATCHES:,} matches. Allow fewer "
                        "false matches, raise the minimum score, or split the portfolio."
                    )
                for row, column in near:
                    (mark, mine), image = some[row], int(chunk[column])
                    theirs, same = self.snapshot.embedding(image), mark == digests[image]
                    score, ours, its = best_pair(mine, theirs, same)
                    if score >= floors[row]:
                        chance = b.false_matches(score) if (b := against[row]) else None
                        yield Match(digests[image], mark, score, chance, (ours, its))

    @functools.cached_property
    def _items_with(self) -> Callable[[bytes], list[StoredMark]]:
        """Those that pass the filters. Many marks of a portfolio match the same few images."""

        @functools.lru_cache(maxsize=_IMAGES_KEPT)
        def items_with(digest: bytes) -> list[StoredMark]:
            image = criteria.snapshot.image_with(digest)
            return [] if image is None else [item for item, _ in criteria.passing(image)]

        criteria = self.criteria
        return items_with

    def _alerts(self, mark: bytes, name: str) -> Iterator[Alert]:
        """An item with several images is reported by the best of them."""
        met: set[str] = set()
        for match in self.ledger.open_matches(mark, self.reach):
            (mine, theirs), due = match.views, False
            evidence = match.score, match.score, match.image.hex(), mine, theirs
            for item in self._items_with(match.image):
                key = hashlib.sha256(mark + match.image + item.id.encode()).hexdigest()[:32]
                if item.id not in met and not self.ledger.is_reported(key):
                    due = True
                    rest = item.record, (), match.false_matches, item.names, match.score
                    hit = Hit(item.id, *evidence, *rest, collection=self.snapshot.folder.name)
                    yield Alert(key, name, hit)
                met.add(item.id)
            if not due:
                self.ledger.close(match)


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

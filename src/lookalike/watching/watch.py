"""One run of a watch: encode the new marks, score the pairs that have not met, list the alerts."""

import hashlib
import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from lookalike.arrays import Integers
from lookalike.collections.version import Version
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.images.files import read_image
from lookalike.limits import MAX_UNREPORTED_MATCHES, MAX_WATCH_MATCHES
from lookalike.records import Alert, Embedding, Hit, ImageFile, Screening
from lookalike.search.criteria import Criteria
from lookalike.search.embedder import Embedder
from lookalike.search.gallery import Gallery
from lookalike.search.scoring import best_pair
from lookalike.watching.ledger import HASH, Ledger, Match, Seen

_MARKS_PER_BATCH = 16
_MARKS_AT_A_TIME, _IMAGES_AT_A_TIME = 2048, 8192
# Room for rounding, so that the pair's own score decides.
_SLACK = 0.01


@dataclass(frozen=True)
class Watch:
    ledger: Ledger
    version: Version
    embed: Embedder
    criteria: Criteria

    def run(
        self, files: Iterable[tuple[str, ImageFile]], floor: float, from_now: bool
    ) -> Screening:
        names, marks, failed = self._embedded(files)
        ledger, digests = self.ledger, self.version.items.digests()
        live = np.flatnonzero(self.version.copies)
        now = self._seen(digests, live)
        with ledger.transaction():
            known, before = ledger.marks(), ledger.seen()
            changed = (digests[image] for image in live[~np.isin(now.states, before.states)])
            ledger.reopen(changed if now.filters == before.filters else None)

            current = {d: e for d, e in marks.items() if d in known and known[d].floor <= floor}
            behind = {d: e for d, e in marks.items() if d in known and d not in current}
            new = {d: e for d, e in marks.items() if d not in known}
            arrived = live[~np.isin(now.images, before.images)]
            ledger.add(self._matches(current, arrived, digests, floor))
            ledger.add(self._matches(behind, live, digests, floor))
            ledger.add(self._matches(new, live, digests, floor, all_due=not from_now))
            ledger.record(marks, floor, now)

            for digest in new if from_now else ():
                ledger.acknowledge([alert.key for alert in self._alerts(digest, "", floor)])
            due = (alert for d in marks for alert in self._alerts(d, names[d], floor))
            alerts = tuple(itertools.islice(due, MAX_WATCH_MATCHES + 1))
            if len(alerts) > MAX_WATCH_MATCHES:
                raise _too_many(MAX_WATCH_MATCHES)
        return Screening(self.version.manifest.version, self.criteria.scope, alerts, failed)

    def _seen(self, digests: list[bytes], live: Integers) -> Seen:
        images = np.frombuffer(b"".join(digest[: HASH.itemsize] for digest in digests), HASH)
        states = images.copy()
        np.add.at(states, *self.version.items.checksums())
        # The keys change with a field's kind, and so with what a filter means.
        filters = repr((self.criteria.scope.where, sorted(self.criteria.filter.keys)))
        return Seen(filters, images[live], states[live])

    def _embedded(
        self, files: Iterable[tuple[str, ImageFile]]
    ) -> tuple[dict[bytes, str], dict[bytes, Embedding], dict[str, str]]:
        """The marks' names and vectors by their hashes, and why others have none."""
        space, waiting = self.version.manifest.space, iter(files)
        cached = {
            d: m.embedding for d, m in self.ledger.marks().items() if m.embedding.space == space
        }
        names: dict[bytes, str] = {}
        failed: dict[str, str] = {}
        while batch := list(itertools.islice(waiting, _MARKS_PER_BATCH)):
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
            for digest, outcome in zip(new, self.embed(list(new.values())), strict=True):
                if isinstance(outcome, LookalikeError):
                    failed[names.pop(digest)] = str(outcome)
                else:
                    cached[digest] = outcome.embedding
        if not names:
            causes = "".join(f", such as {name}: {why}" for name, why in list(failed.items())[:1])
            raise InvalidInputError(f"The portfolio has no mark that can be read{causes}.")
        return names, {digest: cached[digest] for digest in names}, failed

    def _matches(
        self,
        marks: Mapping[bytes, Embedding],
        images: Integers,
        digests: list[bytes],
        floor: float,
        all_due: bool = False,
    ) -> Iterator[Match]:
        """Every pair is scored, with no graph that could miss one."""
        pairs, found = list(marks.items()), 0
        limit = MAX_WATCH_MATCHES if all_due else MAX_UNREPORTED_MATCHES
        for first in range(0, len(pairs), _MARKS_AT_A_TIME):
            some = pairs[first : first + _MARKS_AT_A_TIME]
            queries = Gallery.of([embedding.vectors for _, embedding in some])
            for start in range(0, len(images), _IMAGES_AT_A_TIME):
                chunk = images[start : start + _IMAGES_AT_A_TIME]
                scores = queries.best_pairs(self.version.gallery.take(chunk))
                if (found := found + int((scores >= floor).sum())) > limit:
                    raise _too_many(limit, ", or start it with --from-now" if all_due else "")
                for row, column in np.argwhere(scores >= floor - _SLACK):
                    (mark, mine), image = some[row], int(chunk[column])
                    theirs, same = self.version.embedding(image), mark == digests[image]
                    score, ours, its = best_pair(mine, theirs, same)
                    if score >= floor:
                        yield Match(digests[image], mark, score, (ours, its))

    def _alerts(self, mark: bytes, name: str, floor: float) -> Iterator[Alert]:
        for match in self.ledger.open_matches(mark, floor):
            image, due = self.version.items.image_with(match.image), False
            score, (mine, theirs) = match.score, match.views
            for item in [] if image is None else self.criteria.passing(image):
                key = hashlib.sha256(mark + match.image + item.id.encode()).hexdigest()[:32]
                if not self.ledger.is_reported(key):
                    hit = Hit(item.id, score, score, match.image.hex(), mine, theirs, item.metadata)
                    due = True
                    yield Alert(key, name, hit)
            if not due:
                self.ledger.close(match)


def _too_many(limit: int, or_else: str = "") -> InvalidInputError:
    return InvalidInputError(
        f"The watch finds more than {limit:,} matches. Raise the minimum score{or_else}."
    )

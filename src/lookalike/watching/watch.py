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
from lookalike.limits import MAX_WATCH_MATCHES
from lookalike.records import Alert, Embedding, Hit, ImageFile, Screening
from lookalike.search.criteria import Criteria
from lookalike.search.embedder import Embedder
from lookalike.search.gallery import Gallery
from lookalike.search.scoring import best_pair
from lookalike.watching.ledger import Ledger, Match, short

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
        digests = self.version.items.digests()
        live = np.flatnonzero(self.version.copies)
        images = short(digests)[live]
        with self.ledger.transaction():
            known = self.ledger.marks()
            current = {d: e for d, e in marks.items() if d in known and known[d].floor <= floor}
            behind = {d: e for d, e in marks.items() if d not in current}
            arrived = live[~np.isin(images, self.ledger.screened())]
            found = itertools.chain(
                self._matches(current, arrived, digests, floor),
                self._matches(behind, live, digests, floor),
            )
            self.ledger.record(marks, floor, images, _within_limit(found))
            if from_now:
                newcomers = (digest for digest in marks if digest not in known)
                self.ledger.acknowledge(
                    a.key for d in newcomers for a in self._alerts(d, "", floor)
                )
            alerts = [alert for d in marks for alert in self._alerts(d, names[d], floor)]
        return Screening(self.version.manifest.version, self.criteria.scope, tuple(alerts), failed)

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
        self, marks: Mapping[bytes, Embedding], images: Integers, digests: list[bytes], floor: float
    ) -> Iterator[Match]:
        """Every pair is scored, with no graph that could miss one."""
        pairs = list(marks.items())
        for first in range(0, len(pairs), _MARKS_AT_A_TIME):
            some = pairs[first : first + _MARKS_AT_A_TIME]
            queries = Gallery.of([embedding.vectors for _, embedding in some])
            for start in range(0, len(images), _IMAGES_AT_A_TIME):
                chunk = images[start : start + _IMAGES_AT_A_TIME]
                scores = queries.best_pairs(self.version.gallery.take(chunk))
                for row, column in np.argwhere(scores >= floor - _SLACK):
                    (mark, mine), image = some[row], int(chunk[column])
                    theirs, same = self.version.embedding(image), mark == digests[image]
                    score, ours, its = best_pair(mine, theirs, same)
                    if score >= floor:
                        yield Match(mark, digests[image], score, (ours, its))

    def _alerts(self, mark: bytes, name: str, floor: float) -> Iterator[Alert]:
        for _, digest, score, (mine, theirs) in self.ledger.matches(mark, floor):
            image = self.version.items.image_with(digest)
            for item in [] if image is None else self.criteria.passing(image):
                key = hashlib.sha256(mark + digest + item.id.encode()).hexdigest()[:32]
                if not self.ledger.is_reported(key):
                    hit = Hit(item.id, score, score, digest.hex(), mine, theirs, item.metadata)
                    yield Alert(key, name, hit)


def _within_limit(matches: Iterator[Match]) -> list[Match]:
    found = list(itertools.islice(matches, MAX_WATCH_MATCHES + 1))
    if len(found) > MAX_WATCH_MATCHES:
        raise InvalidInputError(
            f"The watch finds more than {MAX_WATCH_MATCHES:,} matches. Raise the minimum score, "
            "or add the marks to the portfolio in parts."
        )
    return found

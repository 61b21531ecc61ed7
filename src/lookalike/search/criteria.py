"""What a search or a watch lets through, and what that leaves unsearched."""

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from lookalike.catalog.marks import StoredMark
from lookalike.catalog.version import now
from lookalike.errors import InvalidInputError
from lookalike.limits import DEFAULT_FALSE_MATCHES, FALLBACK_WATCH_SCORE
from lookalike.records import Scope, Where, several
from lookalike.search.calibration import LEAST_SAMPLE, PER
from lookalike.storage.snapshot import Selection, Snapshot


class Criteria(NamedTuple):
    snapshot: Snapshot
    selection: Selection
    scope: Scope

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        where: Where = (),
        min_score: float | None = None,
        max_false_matches: float | None = None,
    ) -> Criteria:
        if min_score is not None and not 0 <= min_score <= 1:
            raise InvalidInputError(f"The minimum score is {min_score:g}, and must be from 0 to 1.")
        if max_false_matches is not None and not 0 < max_false_matches <= PER:
            raise InvalidInputError(
                f"The most false matches are {max_false_matches:g}, and must be above 0 and at "
                f"most {PER:,}."
            )
        expressions: tuple[str, ...] = tuple(several(where))
        selection, counts = snapshot.select(expressions), snapshot.version.counts
        scope = Scope(
            collection=snapshot.folder.name,
            updated=snapshot.version.updated,
            items=counts.items,
            without_image=counts.without_image,
            unreadable=counts.unreadable,
            lacking_field=selection.lacking,
            where=expressions,
            min_score=min_score,
            max_false_matches=max_false_matches,
            unmatched=selection.unmatched,
            searched=now(),
        )
        return cls(snapshot, selection, scope)

    @classmethod
    def of_watch(
        cls,
        snapshot: Snapshot,
        where: Where,
        min_score: float | None,
        max_false_matches: float | None,
    ) -> Criteria:
        """Its scope has exactly one of the two bounds."""
        if min_score is not None and max_false_matches is not None:
            raise InvalidInputError("Give a minimum score or the most false matches, not both.")
        if min_score is None and max_false_matches is None:
            max_false_matches = DEFAULT_FALSE_MATCHES
        criteria = cls.of(snapshot, where, min_score, max_false_matches)
        marks = max(snapshot.version.index.images, snapshot.version.counts.word_marks)
        if min_score is None and marks < LEAST_SAMPLE:
            return cls.of(snapshot, criteria.scope.where, FALLBACK_WATCH_SCORE)
        return criteria

    def scope_of_wording(self) -> Scope:
        """A search that compares wording reaches word marks, and misses what was never read."""
        counts, names = self.snapshot.version.counts, self.snapshot.select_names(self.selection)
        return dataclasses.replace(
            self.scope,
            without_image=counts.without_image - counts.word_marks,
            lacking_field=self.selection.lacking + names.lacking,
            unread=counts.searchable - counts.worded,
        )

    def passing(self, image: int) -> Iterator[tuple[StoredMark, bytes]]:
        return self.snapshot.marks_with(image, self.selection)

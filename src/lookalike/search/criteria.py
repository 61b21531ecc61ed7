"""What a search or a watch lets through, and what that leaves unsearched."""

import numpy as np

from lookalike.catalog.filters import Filter
from lookalike.collections.version import Version
from lookalike.errors import InvalidInputError
from lookalike.limits import DEFAULT_FALSE_MATCHES, FALLBACK_WATCH_SCORE
from lookalike.records import Copy, Scope, Where, several
from lookalike.search.calibration import LEAST_SAMPLE, PER


class Criteria:
    def __init__(
        self,
        collection: str,
        version: Version,
        where: Where,
        min_score: float | None,
        max_false_matches: float | None = None,
    ) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise InvalidInputError(f"The minimum score is {min_score:g}, and must be from 0 to 1.")
        if max_false_matches is not None and not 0 < max_false_matches <= PER:
            raise InvalidInputError(
                f"The most false matches are {max_false_matches:g}, and must be above 0 and at "
                f"most {PER:,}."
            )
        manifest, expressions = version.manifest, tuple(several(where))
        self._items, self.filter = version.items, Filter.parse(expressions, manifest.fields)
        self.scope = Scope(
            collection=collection,
            updated=manifest.updated,
            items=manifest.items,
            without_image=manifest.without_image,
            unreadable=manifest.unreadable,
            lacking_field=version.lacking(self.filter.keys),
            where=expressions,
            min_score=min_score,
            max_false_matches=max_false_matches,
        )

    @classmethod
    def of_watch(
        cls,
        collection: str,
        version: Version,
        where: Where,
        min_score: float | None,
        max_false_matches: float | None,
    ) -> Criteria:
        """Its scope has exactly one of the two bounds."""
        if min_score is not None and max_false_matches is not None:
            raise InvalidInputError("Give a minimum score or the most false matches, not both.")
        if min_score is None and max_false_matches is None:
            max_false_matches = DEFAULT_FALSE_MATCHES
        criteria = cls(collection, version, where, min_score, max_false_matches)
        if min_score is None and np.count_nonzero(version.copies) < LEAST_SAMPLE:
            return cls(collection, version, criteria.scope.where, FALLBACK_WATCH_SCORE)
        return criteria

    def passing(self, image: int, limit: int | None = None) -> list[Copy]:
        """An image's items that pass. The store judges them all together, and so too kindly."""
        if not self.filter.tests:
            return self._items.copies(image, limit or -1)
        return [c for c in self._items.copies(image) if self.filter.passes(c.metadata)][:limit]

"""What a search or a watch lets through, and what that leaves unsearched."""

from lookalike.collections.version import Version
from lookalike.errors import InvalidInputError
from lookalike.metadata.filters import Filter
from lookalike.records import Copy, Scope, Where, several


class Criteria:
    def __init__(
        self, collection: str, version: Version, where: Where, min_score: float | None
    ) -> None:
        if min_score is not None and not 0 <= min_score <= 1:
            raise InvalidInputError(f"The minimum score is {min_score:g}, and must be from 0 to 1.")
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
        )

    def passing(self, image: int, limit: int | None = None) -> list[Copy]:
        """An image's items that pass. The store judges them all together, and so too kindly."""
        if not self.filter.tests:
            return self._items.copies(image, limit or -1)
        return [c for c in self._items.copies(image) if self.filter.passes(c.metadata)][:limit]

"""Keeping each collection's live version open."""

import threading

from lookalike.collections.collection import Collection
from lookalike.search.searcher import Searcher
from lookalike.settings import Settings


class LiveCollections:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._open: dict[str, Searcher] = {}
        self._opening = threading.Lock()

    def __getitem__(self, name: str) -> Searcher:
        """A call keeps the searcher that it got, so its answer comes from one version."""
        collection = Collection(self.settings.home, name or self.settings.collection)
        with self._opening:
            searcher = self._open.get(collection.name)
            if searcher is None or searcher.version.folder != collection.live_folder():
                searcher = self._open[collection.name] = Searcher(collection, self.settings)
            return searcher

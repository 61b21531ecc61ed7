"""Writing a version's files from feature shards, a shard at a time.

A small change appends to a copy of the live version's vectors and points. Images that lose their
last item stay there with no copies, until enough has changed for a full build.
"""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Set
from pathlib import Path

import numpy as np

from lookalike.catalog.fields import payload_indexes
from lookalike.collections import version as files
from lookalike.collections.contents import Contents, now
from lookalike.collections.items import fair_sample, write_items
from lookalike.collections.points import Loader, Points, Terms, load_here
from lookalike.collections.seal import seal
from lookalike.collections.shards import Shards
from lookalike.collections.version import VECTOR, Growth, Manifest, Version
from lookalike.encoders.encoder import Encoder
from lookalike.encoders.projection import Projection
from lookalike.encoders.record import fingerprint
from lookalike.errors import InvalidInputError
from lookalike.files import storing
from lookalike.formats import write_record
from lookalike.index.gallery import to_offsets
from lookalike.index.stores.payloads import Payload
from lookalike.records import Field
from lookalike.search.scoring import shareable, weighted
from lookalike.settings import Settings

# A fit on more images than this gets no better.
_ENOUGH_IMAGES = 20_000
# A projection is fitted again once the images that have arrived since are this share of those that
# were there. A full sample is slower to go stale.
_OUTGROWN, _OUTGROWN_SAMPLE = 0.25, 1
# The share of the images that may be new, dead or described anew without a full build.
_SMALL_CHANGE = 0.2


def build_version(
    folder: Path,
    contents: Contents,
    shards: Shards,
    live: tuple[Version, Contents] | None,
    settings: Settings,
    *,
    afresh: bool = False,
    load: Loader = load_here,
) -> None:
    """Every image's features must be in `shards`. `afresh` takes nothing over from `live`."""
    with storing(folder):
        build = _Build(folder, contents, Points(folder, live and live[0], settings, load))
        build.plan(shards, None if afresh else live)
        build.write(shards)
        seal(folder)


class _Build:
    def __init__(self, folder: Path, contents: Contents, points: Points) -> None:
        self._folder, self._contents, self._points = folder, contents, points
        self._ids: dict[bytes, list[str]] = defaultdict(list)
        for entry in contents.entries.values():
            self._ids[entry.digest].append(entry.id)
        # The version that is appended to, its images in order, and those whose records changed.
        self._base: Version | None = None
        self._kept: list[bytes] = []
        self._revised: Set[bytes] = frozenset()

    def plan(self, shards: Shards, live: tuple[Version, Contents] | None) -> None:
        """Take the projection over from the live version, and its points, as far as they fit."""
        contents, images = self._contents, self._ids.keys()
        same_records = live and live[1].register.records == contents.register.records
        self._fields = (
            live[0].manifest.fields if live and same_records else contents.register.fields()
        )
        self._presence = _presence(contents, self._fields, live)
        fittable = images - {e.digest for e in contents.entries.values() if e.held_out}
        self._growth = _grown(*live, fittable) if live else None
        if not live or live[1].encoder.record != contents.encoder.record or not self._growth:
            self._projection, self._fitted_on = _fit(contents.encoder, shards, fittable)
            self._growth = Growth(then=len(fittable), since=0)
            return
        version, before = live
        self._projection, self._fitted_on = version.projection, version.manifest.fitted_on
        kept = version.items.digests()
        revised = _described_anew(before, contents, version.manifest.fields, self._fields)
        changed = len(images ^ set(kept) | revised)
        if self._points.can_extend and changed <= _SMALL_CHANGE * len(images):
            self._base, self._kept, self._revised = version, kept, revised

    def write(self, shards: Shards) -> None:
        folder, contents, ids = self._folder, self._contents, self._ids
        contents.encoder.save(folder / files.ENCODER)
        self._projection.save(folder / files.PROJECTION)
        digests = self._kept + self._write_vectors(shards, ids.keys() - self._kept)
        copies = np.array([len(ids.get(digest, ())) for digest in digests], np.int32)
        np.save(folder / files.COPIES, copies)
        write_items(
            folder / files.ITEMS,
            digests,
            contents.entries.values(),
            contents.withdrawn,
            contents.register,
            self._presence,
        )
        gallery = files.load_gallery(folder)
        terms = self._terms(digests, gallery.offsets.tolist())
        self._points.write(gallery.vectors, len(self._base.views) if self._base else 0, terms)
        without_image, unreadable = contents.unsearched()
        manifest = Manifest(
            version=folder.name,
            created=now(),
            updated=contents.updated,
            encoder=contents.encoder.record.name,
            space=f"{fingerprint(contents.encoder.record)}-{self._projection.fingerprint}",
            fitted_on=self._fitted_on,
            growth=self._growth,
            dimension=gallery.vectors.shape[1],
            items=len(contents.entries),
            images=len(ids),
            views=int(np.diff(gallery.offsets)[copies > 0].sum()),
            without_image=without_image,
            unreadable=unreadable,
            fields=self._fields,
        )
        write_record(manifest, folder / files.MANIFEST)

    def _write_vectors(self, shards: Shards, new: Set[bytes]) -> list[bytes]:
        """Write the vectors of the base and then the new ones, and return the order of those."""
        folder, digests, counts, views = self._folder, [], [], []
        projection, scoring = self._projection, self._contents.encoder.record.scoring
        if base := self._base:
            shutil.copyfile(base.folder / files.VECTORS, folder / files.VECTORS)
            counts, views = [np.diff(base.gallery.offsets)], [base.views]
        with (folder / files.VECTORS).open("ab") as vectors:
            for shard in shards.read(new):
                rows = weighted(projection(shard.values), shard.views, scoring, projection)
                vectors.write(rows.astype(VECTOR).tobytes())
                digests += shard.digests
                counts.append(shard.counts)
                views.append(shard.views)
        np.save(folder / files.VIEWS, np.concatenate(views))
        np.save(folder / files.OFFSETS, to_offsets(np.concatenate(counts)))
        return digests

    def _terms(self, digests: list[bytes], offsets: list[int]) -> Terms:
        fields = {field.name: field for field in self._fields}

        def rows(image: int) -> Iterator[tuple[int, Payload]]:
            payload = self._contents.register.payload(self._ids[digests[image]], fields)
            return ((row, payload) for row in range(offsets[image], offsets[image + 1]))

        new = range(len(self._kept), len(digests)) if fields else ()
        revised = (image for image, digest in enumerate(self._kept) if digest in self._revised)
        return Terms(
            payload_indexes(self._fields),
            (payload for image in new for _, payload in rows(image)),
            {row: payload for image in revised for row, payload in rows(image)},
        )


def _grown(live: Version, before: Contents, images: Set[bytes]) -> Growth | None:
    """None if the projection is outgrown. Keeping it keeps the vectors that clients hold valid."""
    manifest = live.manifest
    sampled = manifest.fitted_on == _ENOUGH_IMAGES
    known = manifest.growth or Growth(
        then=manifest.images if sampled else manifest.fitted_on, since=0
    )
    arrived = images - {entry.digest for entry in before.entries.values() if not entry.held_out}
    growth = Growth(then=known.then, since=known.since + len(arrived))
    share = _OUTGROWN if growth.then < _ENOUGH_IMAGES else _OUTGROWN_SAMPLE
    return None if live.projection.arrays and growth.since > share * growth.then else growth


def _fit(encoder: Encoder, shards: Shards, digests: Set[bytes]) -> tuple[Projection, int]:
    if (whitening := encoder.record.whitening) is None:
        return Projection({}), _ENOUGH_IMAGES
    if not digests:
        raise InvalidInputError(
            "Every image is held out, so none is left to fit the projection on."
        )
    sample = set(fair_sample(digests, _ENOUGH_IMAGES))
    read = list(shards.read(sample))
    features, views = (
        np.concatenate(x) for x in zip(*((s.values, s.views) for s in read), strict=True)
    )
    words, parts = encoder.record.siglip is not None, shareable(views, encoder.record.scoring)
    return Projection.fit(features, whitening, words, parts), len(sample)


def _presence(
    after: Contents, fields: tuple[Field, ...], live: tuple[Version, Contents] | None
) -> Counter[frozenset[str]]:
    """Count again only the items that changed, since reading a million records takes seconds."""
    if not live or live[0].manifest.fields != fields:
        return after.register.presence(after.entries, fields)
    version, before = live
    old, new = before.register.records, after.register.records
    changed = before.entries.keys() ^ after.entries.keys()
    changed |= {id for id in after.entries if old.get(id) is not new.get(id)}
    gone, come = (x.register.presence(changed & x.entries.keys(), fields) for x in (before, after))
    return version.items.presence() - gone + come


def _described_anew(
    before: Contents, after: Contents, old: tuple[Field, ...], new: tuple[Field, ...]
) -> set[bytes]:
    """The images that need terms which their points may lack. Stale terms do no harm."""
    kinds: Mapping[str, object] = {field.name: field.kind for field in old}
    if any(kinds.get(field.name, field.kind) is not field.kind for field in new):
        return {entry.digest for entry in after.entries.values()}
    return {
        entry.digest
        for id, record in after.register.records.items()
        if (entry := after.entries.get(id))
        and not (
            id in before.entries
            and before.entries[id].digest == entry.digest
            and before.register.holds(id, record)
        )
    }

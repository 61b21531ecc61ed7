"""The pictures of a report, each a JPEG with its matched regions outlined."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from PIL import Image, ImageDraw

from lookalike.errors import NotFoundError
from lookalike.images.crop import WHOLE
from lookalike.images.decode import decoded
from lookalike.images.files import read_image
from lookalike.images.resize import shrink
from lookalike.images.thumbnail import QUERY_SIDE
from lookalike.records import QUERY_KINDS, Box, Embedding, Finding, Hit, ItemId, Text, ViewKind
from lookalike.reports import wording
from lookalike.storage.snapshot import Snapshot, read_digest

_OUTLINE = "#d9480f"
# What is shown around a crop, as a share of its size.
_MARGIN = 0.12


@dataclass(frozen=True)
class Pictures:
    """A picture is None for a mark that has none, or has been removed since."""

    snapshots: Sequence[Snapshot]

    def of_hit(self, hit: Hit) -> bytes | None:
        view = hit.item_view
        for snapshot in self.snapshots if hit.digest else ():
            with suppress(NotFoundError):
                jpeg = snapshot.thumbnail(read_digest(hit.digest))
                return _drawn(jpeg, [view.box]) if view and view.kind != ViewKind.WHOLE else jpeg
        return None

    def of_query(self, finding: Finding) -> bytes | None:
        """A crop or a part fills it, since on a whole page a logo would be a speck."""
        match asked := wording.subject(finding.query):
            case None | Text() | Embedding():
                return None
            case ItemId(id):
                data = self._stored(id)
            case _:
                data = read_image(asked)
        if asked is not wording.picture(finding.query):
            boxes = [view.box for view in finding.result.views if view.kind not in QUERY_KINDS]
            return data and _drawn(data, boxes, _around(boxes))
        views = (hit.query_view for hit in finding.result.hits[:1])
        return data and _drawn(data, [v.box for v in views if v and v.kind is ViewKind.REGION])

    def _stored(self, id: str) -> bytes | None:
        for snapshot in self.snapshots:
            with suppress(NotFoundError):
                images = snapshot.mark(id).images
                return snapshot.thumbnail(images[0].digest) if images else None
        return None


def _around(boxes: Sequence[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes or [WHOLE], strict=True)
    left, top, right, bottom = min(lefts), min(tops), max(rights), max(bottoms)
    across, down = _MARGIN * (right - left), _MARGIN * (bottom - top)
    return Box(
        max(0, left - across), max(0, top - down), min(1, right + across), min(1, bottom + down)
    )


def _drawn(data: bytes, outlines: Sequence[Box], crop: Box = WHOLE) -> bytes:
    with decoded(data, crop) as (pixels, shown):
        image = Image.fromarray(shrink(pixels, QUERY_SIDE)).convert("RGB")
    scales = (
        (image.width - 1) / (shown.right - shown.left),
        (image.height - 1) / (shown.bottom - shown.top),
    )
    for box in outlines:
        x0, y0, x1, y1 = ((edge - shown[n % 2]) * scales[n % 2] for n, edge in enumerate(box))
        corners = [(x0, y0), (x1, y0), (x1, y1), (x0, y1), (x0, y0)]
        ImageDraw.Draw(image).line(corners, _OUTLINE, 1 + max(image.size) // 200)
    image.save(jpeg := io.BytesIO(), "JPEG", quality=90, subsampling=0)
    return jpeg.getvalue()

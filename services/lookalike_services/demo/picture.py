"""A picture of queries beside their hits."""

import io
import textwrap
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFont, ImageOps

from lookalike.collection import Collection
from lookalike.evaluation.results import QuerySet
from lookalike.records import Hit, ItemId, Name

_HITS = 7
_CELL, _LOGO, _ROW, _TOP, _GAP = 120, 76, 128, 34, 28
_GREEN, _GREY = "#1a7f37", "#57606a"


def draw_results(
    opened: Collection, ids: Sequence[str], names: Sequence[str], labels: QuerySet, path: Path
) -> None:
    """One row for each id and each name. A hit of an id's own group is outlined in green."""
    groups = {label.id: label.group for label in labels.labels}
    size = (_HITS + 1) * _CELL + _GAP, _TOP + (len(ids) + len(names)) * _ROW
    sheet = Image.new("RGB", size, "white")
    draw, font, large = (
        ImageDraw.Draw(sheet),
        ImageFont.load_default(13),
        ImageFont.load_default(18),
    )

    def cell(mark: bytes | str, caption: str, place: int, row: int, right: bool = False) -> None:
        left, top = place * _CELL + _GAP * (place > 0), _TOP + row * _ROW
        middle = left + _CELL // 2
        if isinstance(mark, str):
            words = textwrap.fill(anyascii(mark), 11, max_lines=3, placeholder="...")
            draw.text((middle, top + 8 + _LOGO // 2), words, "black", large, "mm", align="center")
        else:
            logo = ImageOps.contain(Image.open(io.BytesIO(mark)), (_LOGO, _LOGO))
            sheet.paste(logo, (middle - logo.width // 2, top + 8 + (_LOGO - logo.height) // 2))
        colour = _GREEN if right else _GREY
        draw.text((middle, top + _LOGO + 12), caption, colour, font, "ma", 0, "center")
        if right:
            box = left + 4, top, left + _CELL - 4, top + _ROW - 6
            draw.rounded_rectangle(box, 8, None, _GREEN, 2)

    def hits_row(hits: Sequence[Hit], row: int, group: str | None = None) -> None:
        for place, hit in enumerate(hits[:_HITS], 1):
            mark = opened.thumbnail(hit.digest) if hit.digest else hit.names[0]
            title = anyascii(hit.names[0] if hit.names else PurePosixPath(hit.id).stem)[:15]
            caption = f"{title if hit.digest else 'word mark'}\n{hit.score:.2f}"
            cell(mark, caption, place, row, groups.get(hit.id, "") == group)

    draw.text((_CELL // 2, 10), "Query", "black", font, "ma")
    heading = "Look-alikes, best first (green: the same brand, drawn by another hand)"
    draw.text((_CELL + _GAP + 8, 10), heading, "black", font)
    draw.line((_CELL + _GAP // 2, 10, _CELL + _GAP // 2, size[1] - 10), "#d0d7de")
    for row, id in enumerate(ids):
        cell(opened.item(id).thumbnail, "a logo", 0, row)
        hits = opened.search(ItemId(id), _HITS + 1).hits
        hits_row([hit for hit in hits if hit.id != id], row, groups[id])
    for row, name in enumerate(names, len(ids)):
        cell(name, "a name", 0, row)
        hits_row(opened.search(Name(name), _HITS).hits, row)
    sheet.save(path, "PNG", optimize=True)

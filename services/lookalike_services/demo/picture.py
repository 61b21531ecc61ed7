"""A picture of queries beside their hits."""

import io
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from PIL import Image, ImageDraw, ImageFont, ImageOps

from lookalike.collection import Collection
from lookalike.evaluation.results import QuerySet
from lookalike.records import ItemId

_HITS = 7
_CELL, _LOGO, _ROW, _TOP, _GAP = 120, 76, 128, 34, 28
_GREEN, _GREY = "#1a7f37", "#57606a"


def draw_results(opened: Collection, queries: Sequence[str], labels: QuerySet, path: Path) -> None:
    """One row a query. A hit of the query's own group is outlined in green."""
    groups = {label.id: label.group for label in labels.labels}
    size = (_HITS + 1) * _CELL + _GAP, _TOP + len(queries) * _ROW
    sheet = Image.new("RGB", size, "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)

    def cell(id: str, left: int, top: int, caption: str, right: bool) -> None:
        logo = ImageOps.contain(Image.open(io.BytesIO(opened.item(id).thumbnail)), (_LOGO, _LOGO))
        middle = left + _CELL // 2
        sheet.paste(logo, (middle - logo.width // 2, top + 8 + (_LOGO - logo.height) // 2))
        text = f"{PurePosixPath(id).stem[:15]}\n{caption}"
        draw.text(
            (middle, top + _LOGO + 12), text, _GREEN if right else _GREY, font, "ma", 0, "center"
        )
        if right:
            draw.rounded_rectangle(
                (left + 4, top, left + _CELL - 4, top + _ROW - 6), 8, None, _GREEN, 2
            )

    draw.text((_CELL // 2, 10), "Query", "black", font, "ma")
    draw.text(
        (_CELL + _GAP + 8, 10), "Look-alikes, best first (green: the same brand)", "black", font
    )
    draw.line((_CELL + _GAP // 2, 10, _CELL + _GAP // 2, size[1] - 10), "#d0d7de")
    for row, query in enumerate(queries):
        top = _TOP + row * _ROW
        cell(query, 0, top, "", right=False)
        hits = [hit for hit in opened.search(ItemId(query), _HITS + 1).hits if hit.id != query]
        for place, hit in enumerate(hits[:_HITS], 1):
            right = groups.get(hit.id) == groups[query]
            cell(hit.id, place * _CELL + _GAP, top, f"{hit.score:.2f}", right)
    sheet.save(path, "PNG", optimize=True)

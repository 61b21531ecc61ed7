"""The demo's images, drawn from two icon packages. The logos belong to their brands."""

import csv
import random
from importlib import resources
from pathlib import Path
from typing import NamedTuple

import resvg_py
import simple_icons_pack

from lookalike.evaluation.results import Label, QuerySet
from lookalike.records import Mark

_SIDE = 256
_DISTRACTORS = 200


class Register(NamedTuple):
    """`table` names the logos of Simple Icons. Its other brands are `word_marks`."""

    labels: QuerySet
    table: Path
    word_marks: list[Mark]


def write_logos(folder: Path) -> Register:
    """Write each brand that both packages have, in both drawings, and some that only one has."""
    icons = {
        icon.slug: icon
        for icon in vars(simple_icons_pack).values()
        if isinstance(icon, simple_icons_pack.Icon)
    }
    brands = resources.files("fontawesomefree") / "static/fontawesomefree/svgs/brands"
    drawings = {file.name.removesuffix(".svg"): file for file in brands.iterdir()}
    shared = {name: slug for name in sorted(drawings) if (slug := name.replace("-", "")) in icons}
    others = random.Random(0).sample(sorted(icons.keys() - shared.values()), _DISTRACTORS)

    drawn = dict.fromkeys([*shared.values(), *others])
    for slug in drawn:
        _draw(icons[slug].svg, f"#{icons[slug].hex}", folder / f"simple-icons/{slug}.png")
    labels = []
    for name, slug in shared.items():
        _draw(drawings[name].read_text("utf-8"), "black", folder / f"font-awesome/{name}.png")
        labels += [Label(f"font-awesome/{name}.png", slug), Label(f"simple-icons/{slug}.png", slug)]
    with (folder / "names.csv").open("w", encoding="utf-8", newline="") as table:
        named = ((f"simple-icons/{slug}.png", icons[slug].title) for slug in drawn)
        csv.writer(table).writerows([("path", "name"), *named])
    words = [Mark(f"word/{slug}", icon.title) for slug, icon in icons.items() if slug not in drawn]
    return Register(QuerySet("brands", tuple(labels)), folder / "names.csv", words)


def _draw(svg: str, colour: str, path: Path) -> None:
    png = resvg_py.svg_to_bytes(
        svg, height=_SIDE, style_sheet=f"path {{ fill: {colour} }}", skip_system_fonts=True
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png)

"""The demo's images, drawn from two icon packages. The logos belong to their brands."""

import random
from importlib import resources
from pathlib import Path

import resvg_py
import simple_icons_pack

from lookalike.evaluation.results import Label, QuerySet

_SIDE = 256
_DISTRACTORS = 200


def write_logos(folder: Path) -> QuerySet:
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

    for slug in (*shared.values(), *others):
        _draw(icons[slug].svg, f"#{icons[slug].hex}", folder / f"simple-icons/{slug}.png")
    labels = []
    for name, slug in shared.items():
        _draw(drawings[name].read_text("utf-8"), "black", folder / f"font-awesome/{name}.png")
        labels += [Label(f"font-awesome/{name}.png", slug), Label(f"simple-icons/{slug}.png", slug)]
    return QuerySet("brands", tuple(labels))


def _draw(svg: str, colour: str, path: Path) -> None:
    png = resvg_py.svg_to_bytes(
        svg, height=_SIDE, style_sheet=f"path {{ fill: {colour} }}", skip_system_fonts=True
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(png)

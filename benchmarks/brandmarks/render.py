#!/usr/bin/env python3
"""Render a Brandmarks manifest into a METU-style folder of JPEG files.

    pip install pillow resvg-py
    python render.py OUT                # the benchmark listed in dev.csv
    python render.py OUT --extra 20000  # plus unlabelled icons, for scale and training

OUT/images gets queries/<n>-<group>.jpg and pool/<n>.jpg, and OUT one labels file (path,group) per
query set. The drawings come from the npm package @iconify/json, fetched once with `npm pack`; each
icon set keeps its own licence.
"""

import argparse
import collections
import csv
import functools
import io
import json
import random
import subprocess
import tarfile
from pathlib import Path

import resvg_py
from PIL import Image

PACKAGE = "@iconify/json@2.2.535"
CACHE = Path.home() / ".cache" / "brandmarks"
EXTRA_SETS = (
    "game-icons",
    "noto",
    "twemoji",
    "openmoji",
    "fluent-emoji-flat",
    "healthicons",
    "solar",
    "fluent",
    "material-symbols",
    "streamline-color",
    "streamline-plump-color",
)


@functools.cache
def icon_set(name: str) -> dict:
    folder = CACHE / "package" / "json"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        subprocess.run(["npm", "pack", "--silent", PACKAGE], cwd=CACHE, check=True)
        with tarfile.open(next(CACHE.glob("*.tgz"))) as archive:
            archive.extractall(CACHE, filter="data")
    return json.loads((folder / f"{name}.json").read_text())


def render(icon_id: str) -> Image.Image:
    """Draw `set:name` on white, at a size and margin that depend on the name alone."""
    set_name, name = icon_id.split(":")
    icons = icon_set(set_name)
    icon = icons["icons"][name]
    left, top, width, height = (
        icon.get(key, icons.get(key, default))
        for key, default in (("left", 0), ("top", 0), ("width", 16), ("height", 16))
    )
    rng = random.Random(icon_id)
    scale = rng.randint(160, 480) / max(width, height)
    svg = (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{max(1, round(width * scale))}" height="{max(1, round(height * scale))}" '
        f'viewBox="{left} {top} {width} {height}">{icon["body"]}</svg>'
    )
    png = resvg_py.svg_to_bytes(svg_string=svg, skip_system_fonts=True)
    mark = Image.open(io.BytesIO(bytes(png))).convert("RGBA")
    margin = round(max(mark.size) * rng.uniform(0, 0.15))
    page = Image.new("RGB", (mark.width + 2 * margin, mark.height + 2 * margin), "white")
    page.paste(mark, (margin, margin), mark)
    return page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    parser.add_argument("--manifest", type=Path, default=Path(__file__).with_name("dev.csv"))
    parser.add_argument("--extra", type=int, default=0, help="unlabelled pictograms to add")
    args = parser.parse_args()

    with args.manifest.open(newline="") as file:
        rows = [(row["icon"], row["query_set"], row["group"]) for row in csv.DictReader(file)]
    if args.extra:
        listed = {icon for icon, _, _ in rows}
        spare = sorted({f"{s}:{n}" for s in EXTRA_SETS for n in icon_set(s)["icons"]} - listed)
        random.Random(0).shuffle(spare)
        if args.extra > len(spare):
            parser.error(f"--extra is at most {len(spare)}")
        rows += [(icon, "", "") for icon in spare[: args.extra]]

    images = args.out / "images"
    for folder in ("queries", "pool"):
        (images / folder).mkdir(parents=True, exist_ok=True)
    labels = collections.defaultdict(list)
    for number, (icon, query_set, group) in enumerate(rows):
        path = f"queries/{number}-{group}.jpg" if group else f"pool/{number}.jpg"
        render(icon).save(images / path, quality=90)
        if group:
            labels[query_set].append((path, group))
    for query_set, entries in labels.items():
        with (args.out / f"{query_set}.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("path", "group"), *entries])
    print(f"{len(rows)} images in {args.out}")


if __name__ == "__main__":
    main()

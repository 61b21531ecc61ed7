"""Marks for tests: real logos from Simple Icons, and the ways in which they are dressed up."""

import io
import tarfile
import zipfile

import numpy as np
import resvg_py
import simple_icons_pack
from PIL import Image, ImageDraw, ImageFont

BRANDS = [
    "apple",
    "airbnb",
    "android",
    "docker",
    "dropbox",
    "firefox",
    "github",
    "gitlab",
    "instagram",
    "linux",
    "nike",
    "pinterest",
    "puma",
    "python",
    "reddit",
    "shell",
    "spotify",
    "tesla",
    "twitch",
    "ubuntu",
]


def cutout(brand, colour="black", side=160):
    svg = simple_icons_pack.get_icon(brand).svg
    png = resvg_py.svg_to_bytes(
        svg, height=side, style_sheet=f"path {{ fill: {colour} }}", skip_system_fonts=True
    )
    return Image.open(io.BytesIO(png)).convert("RGBA")


def logo(brand, colour="black", side=160, page=(200, 200), at=(20, 20), paper="white"):
    image, mark = Image.new("RGB", page, paper), cutout(brand, colour, side)
    image.paste(mark, at, mark)
    return image


def write(image, text, at, size=70):
    ImageDraw.Draw(image).text(at, text, "black", ImageFont.load_default(size))
    return image


def named(brand, name="Northwind"):
    return write(logo(brand, page=(600, 200)), name, (220, 55))


def plated(brand, plate="navy"):
    image, mark = Image.new("RGB", (320, 320), "white"), cutout(brand, "white")
    ImageDraw.Draw(image).rounded_rectangle((20, 20, 299, 299), 50, plate)
    image.paste(mark, (80, 80), mark)
    return image


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    image.copy().save(file, format, **options)  # Pillow leaves the options on the image.
    return file.getvalue()


def put(folder, **images):
    """Save each image as NAME.png, and return the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in images.items():
        image.save(folder / f"{name}.png")
    return folder


def difference(pixels, image):
    return np.abs(pixels.astype(int) - np.asarray(image)).mean()


def pack(path, files):
    """Write a zip or tar archive of bytes by name, and return its path."""
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, data in files.items():
                archive.writestr(name, data)
    else:
        with tarfile.open(path, "w:" + path.suffix[1:].removeprefix("tar")) as archive:
            for name, data in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    return path

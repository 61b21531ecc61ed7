import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms

from lookalike.errors import UnreadableImageError
from lookalike.images.decode import decode
from lookalike.images.files import read_image
from tests.pictures import cutout, difference, logo, saved

MARK = logo("github", page=(240, 200))
GREY = np.asarray(MARK.convert("L"))


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(MARK.rotate(90, expand=True), "JPEG", exif=exif, quality=95)


def after_a_blank_page(format):
    return saved(Image.new("RGB", MARK.size, "white"), format, save_all=True, append_images=[MARK])


SAME = {
    **{name: saved(MARK, name) for name in ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "AVIF")},
    "cmyk": saved(MARK.convert("CMYK"), "JPEG", quality=95),
    "lab": saved(MARK.convert("LAB"), "TIFF"),
    "palette": saved(MARK.convert("P")),
    "fax": saved(MARK.convert("1", dither=None), "TIFF", compression="group4"),
    "16 bits": saved(Image.fromarray(GREY.astype(np.uint16) * 257)),
    "12 bits in 16": saved(Image.fromarray(GREY.astype(np.uint16) * 16), "TIFF"),
    "floating point": saved(Image.fromarray(GREY.astype(np.float32) / 255), "TIFF"),
    "rotated": rotated(),
    "cover page": after_a_blank_page("TIFF"),
    "blank first frame": after_a_blank_page("GIF"),
    "srgb": saved(
        MARK, icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    ),
    "damaged profile": saved(MARK, icc_profile=b"nonsense"),
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_same_picture(form):
    assert difference(decode(SAME[form]), MARK) < 3


@pytest.mark.parametrize("colour", ["black", "white"])
@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_a_cutout_prints_in_black_on_white(colour, mode):
    pixels = decode(saved(cutout("github", colour).convert(mode)))
    assert difference(pixels, logo("github", page=(160, 160), at=(0, 0))) < 3


def test_white_within_a_visible_shape_stays_white():
    plate = Image.new("RGBA", (220, 220))
    plate.paste(logo("github"), (10, 10))
    assert difference(decode(saved(plate))[10:-10, 10:-10], logo("github")) == 0


@pytest.mark.parametrize("colour", ["black", "white", "red"])
def test_colour_under_zero_alpha_changes_nothing(colour):
    clean = np.array(cutout("github", colour))
    dirty, hidden = clean.copy(), clean[..., 3] == 0
    dirty[hidden, :3] = np.random.default_rng(0).integers(0, 256, (hidden.sum(), 3))
    assert np.array_equal(*(decode(saved(Image.fromarray(each))) for each in (clean, dirty)))


BROKEN = {
    "empty": b"",
    "not an image": b"<html><body>404</body></html>",
    "damaged": SAME["JPEG"][: len(SAME["JPEG"]) // 2],
    "blank": saved(Image.new("RGBA", (50, 50))),
    "100 megapixels": saved(Image.new("1", (10_001, 10_000))),
    "limit of 100": saved(Image.new("1", (20_000, 20_000))),
}


@pytest.mark.parametrize("cause", BROKEN)
def test_a_refusal_names_its_cause(cause):
    with pytest.raises(UnreadableImageError, match=cause):
        decode(BROKEN[cause])


def test_an_oversized_file_is_refused(tmp_path):
    with (tmp_path / "big.png").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    with pytest.raises(UnreadableImageError, match="64 MiB"):
        read_image(tmp_path / "big.png")


@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "BMP", "WEBP"]), st.integers(0), st.binary(max_size=4)
)
def test_a_corrupted_file_decodes_or_is_refused(form, place, junk):
    data = SAME[form]
    place %= min(len(data), 600)
    try:
        pixels = decode(data[:place] + junk + data[place + len(junk) :])
    except UnreadableImageError:
        return
    assert (pixels.dtype, pixels.ndim, pixels.shape[2]) == (np.uint8, 3, 3)

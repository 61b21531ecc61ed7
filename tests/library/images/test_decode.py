import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageColor, ImageDraw, PngImagePlugin

from lookalike.errors import UnreadableImageError
from lookalike.images.decode import decode
from lookalike.images.files import read_image
from lookalike.images.views import cut_views
from tests.pictures import cutout, difference, logo, saved

MARK = logo("github", page=(240, 200))
GREY = np.asarray(MARK.convert("L"))


def rotated():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(MARK.rotate(90, expand=True), "JPEG", exif=exif, quality=95)


def after_a_blank_page(format):
    return saved(
        Image.new("RGB", MARK.size, "white"), format, save_all=True, append_images=[MARK.copy()]
    )


def with_bad_comment(at):
    png = saved(MARK)
    return png[:at] + b"\0\0\0\3tEXta\0b" + bytes(4) + png[at:]


SAME = {
    **{name: saved(MARK, name) for name in ("PNG", "JPEG", "TIFF", "GIF", "BMP", "WEBP", "AVIF")},
    "jpeg 2000": saved(MARK, "JPEG2000"),
    "jpeg 2000 codestream": saved(MARK, "JPEG2000", no_jp2=True),
    "icon": saved(MARK, "ICO", sizes=[(16, 16), MARK.size]),
    "no end of the jpeg": saved(MARK, "JPEG")[:-2],
    "half an end of the jpeg": saved(MARK, "JPEG")[:-1],
    "no end of the progressive jpeg": saved(MARK, "JPEG", progressive=True)[:-2],
    "no end of the png": saved(MARK)[:-12],
    "no end of the gif": saved(MARK, "GIF")[:-1],
    "bad checksum before the pixels": with_bad_comment(33),
    "bad checksum after the pixels": with_bad_comment(-12),
    "placeholder for a resolution": saved(MARK, dpi=(96, 1)),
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


@pytest.mark.parametrize(("bar", "printed"), [("red", 0), ("black", 128)])
def test_white_that_touches_a_colour_stays_visible(bar, printed):
    image = cutout("github", "white")
    ImageDraw.Draw(image).rectangle((0, 150, 159, 159), bar)
    pixels, ink = decode(saved(image)), np.asarray(cutout("github"))[:148, :, 3] == 255
    assert (pixels[:148][ink] == printed).all()
    assert tuple(pixels[155, 80]) == ImageColor.getrgb(bar)


@pytest.mark.parametrize(("radius", "inner"), [(62, 58), (95, 20)], ids=["keyline", "plate"])
def test_white_around_a_colour_stays_white(radius, inner):
    image, bare = (Image.new("RGBA", (200, 200)) for _ in range(2))
    ImageDraw.Draw(image).circle((100, 100), radius, "white")
    for each in (image, bare):
        ImageDraw.Draw(each).circle((100, 100), inner, "navy")
    assert np.array_equal(decode(saved(image)), decode(saved(bare)))


@pytest.mark.parametrize("format", ["TIFF", "PNG", "JPEG", "BMP"])
def test_pixels_that_are_not_square_are_corrected(format):
    fax = saved(MARK.resize((240, 100)), format, dpi=(200, 100))
    assert difference(decode(fax), MARK) < 4


def test_pixels_that_are_not_square_turn_with_the_image():
    exif = Image.Exif()
    exif[0x0112] = 6
    fax = MARK.resize((240, 100)).rotate(90, expand=True)
    assert difference(decode(saved(fax, "JPEG", dpi=(100, 200), exif=exif)), MARK) < 4


def drawn_pdf(commands):
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R/Resources"
        b"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d>>stream\n%s\nendstream endobj\ntrailer<</Root 1 0 R>>"
    ) % (len(commands), commands)


@pytest.mark.parametrize("grey", [b"0", b"1"], ids=["black", "white"])
def test_a_pdf_is_drawn(grey):
    pixels = decode(drawn_pdf(grey + b" g 100 50 100 100 re f"))
    assert pixels.shape == (1024, 2048, 3)
    assert cut_views(pixels)[0].view.box == pytest.approx((0.25, 0.25, 0.5, 0.75), abs=0.002)


@pytest.mark.parametrize("sheet", [b"0 0 399.5 199.5", b"20 20 360 160"])
def test_a_white_sheet_under_a_small_mark_stays_paper(sheet):
    mark = b" 1 0 0 rg 20 50 30 20 re f"
    assert (
        difference(decode(drawn_pdf(b"1 g %s re f" % sheet + mark)), decode(drawn_pdf(mark))) < 0.1
    )


@pytest.mark.parametrize("name", ["dpi", "resolution"])
def test_a_comment_is_no_resolution(name):
    comments = PngImagePlugin.PngInfo()
    comments.add_text(name, "1024x1024")
    assert difference(decode(saved(MARK, pnginfo=comments)), MARK) == 0


def test_a_pdf_gives_its_first_page_that_is_not_blank():
    page = Image.fromarray(decode(after_a_blank_page("PDF")))
    assert difference(np.asarray(page.resize(MARK.size)), MARK) < 3


@given(st.sampled_from([{}, {"progressive": True}, {"restart_marker_rows": 1}]), st.floats(0, 0.5))
def test_a_jpeg_that_is_cut_short_is_damaged(options, kept):
    data = saved(MARK, "JPEG", **options)
    with pytest.raises(UnreadableImageError, match="damaged"):
        decode(data[: 4 + int(kept * len(data))])


UNDER_A_CAP = """
import resource, sys, psutil
from concurrent.futures import ThreadPoolExecutor
from lookalike.images.thumbnail import query_picture

cap = psutil.Process().memory_info().data + 1_500_000_000
resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))
with ThreadPoolExecutor(4) as pool:
    assert all(pool.map(query_picture, [open(sys.argv[1], "rb").read()] * 4))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the cap")
def test_four_of_the_largest_images_at_once_fit_under_a_cap(tmp_path):
    poster = Image.new("RGBA", (9990, 9990))
    poster.paste(cutout("github", "white", 4000), (2000, 2000))
    ImageDraw.Draw(poster).rectangle((2000, 5800, 6000, 6200), "red")
    poster.save(tmp_path / "poster.png", compress_level=1)
    subprocess.run([sys.executable, "-c", UNDER_A_CAP, tmp_path / "poster.png"], check=True)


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
    "damaged: its header": SAME["PNG"][:20] + bytes(99),
    "PDF Compatible": drawn_pdf(
        b"BT /F 9 Tf 9 99 Td (File that was saved without PDF Content) Tj ET"
    ),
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
    st.sampled_from(["PNG", "JPEG", "GIF", "BMP", "WEBP", "icon"]),
    st.integers(0),
    st.binary(max_size=4),
)
def test_a_corrupted_file_decodes_or_is_refused(form, place, junk):
    data = SAME[form]
    place %= min(len(data), 600)
    try:
        pixels = decode(data[:place] + junk + data[place + len(junk) :])
    except UnreadableImageError:
        return
    assert (pixels.dtype, pixels.ndim, pixels.shape[2]) == (np.uint8, 3, 3)

"""Serving the page, and what a user does on it."""

import base64
from contextlib import contextmanager

from playwright.sync_api import expect

from lookalike.settings import Settings
from lookalike_services.serving import serving
from tests.pictures import saved
from tests.programs import free_port


@contextmanager
def site(settings, port=None, **changes):
    port = port or free_port()
    with serving(
        Settings(home=settings.home, cache=settings.cache, port=0, web_port=port, **changes)
    ):
        yield f"http{'s' * ('tls' in changes)}://127.0.0.1:{port}/"


def choose(page, data, name="query.tif"):
    page.set_input_files("#file", {"name": name, "mimeType": "image/tiff", "buffer": data})


def pick(page, image, name="query.tif"):
    choose(page, saved(image, "TIFF"), name)
    expect(page.locator("#mark-name")).to_have_text(name)
    expect(page.locator("#status")).to_contain_text("Hits 1")


def hand_over(page, gesture, image):
    """Paste or drop it."""
    page.evaluate(
        """([gesture, data]) => {
            const files = new DataTransfer();
            const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
            files.items.add(new File([bytes], "handed.png"));
            const Kind = gesture === "drop" ? DragEvent : ClipboardEvent;
            const event = new Kind(gesture, { dataTransfer: files, clipboardData: files });
            document.dispatchEvent(event);
        }""",
        [gesture, base64.b64encode(saved(image)).decode()],
    )
    expect(page.locator("#mark-name")).to_have_text("handed.png")
    expect(page.locator("#status")).to_contain_text("Hits 1")


def drag(page, start, end):
    """In fractions of the image that is being cropped."""
    area = page.locator("#scan").bounding_box()
    for (x, y), act in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"], steps=3)
        act()


def crop(page, start, end):
    page.click("#open-cropper")
    drag(page, start, end)
    page.click("#apply-crop")
    expect(page.locator("#status")).to_contain_text("Hits 1")


def add_filter(page, field, value):
    page.click("#add-filter")
    page.get_by_label("Field").last.select_option(field)
    page.get_by_label("Value").last.fill(value)


def tick(page, *ranks):
    for rank in ranks:
        page.locator(".card input").nth(rank - 1).check()


def download(page, format, folder):
    page.click("#show-shortlist")
    with page.expect_download() as arriving:
        page.click(f"[data-format={format}]")
    arriving.value.save_as(path := folder / arriving.value.suggested_filename)
    return path


def ids(page):
    """Those of the cards, once there are any."""
    expect(page.locator(".card").first).to_be_visible()
    labels = page.locator(".card input").evaluate_all("all => all.map((box) => box.ariaLabel)")
    return [label.removeprefix("Shortlist ") for label in labels]

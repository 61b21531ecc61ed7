"""The ways in which a page can lose an examiner's work or hide a hit."""

import csv
import re
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from lookalike import Mark, read_labels
from tests.browsing import (
    add_filter,
    choose,
    crop,
    download,
    drag,
    hand_over,
    ids,
    pick,
    site,
    tick,
)
from tests.pictures import logo, named, saved
from tests.programs import free_port, opened

SEARCH = "**/search"


def test_ticks_outlast_a_search_a_broken_file_a_stray_click_and_a_reload(page):
    pick(page, named("apple"))
    crop(page, (0.01, 0.01), (0.45, 0.99))
    hits = ids(page)
    tick(page, 1, 3)

    def click_beside_the_crop():
        page.click("#open-cropper")
        drag(page, (0.8, 0.5), (0.8, 0.5))
        page.click("#apply-crop")

    def choose_a_broken_file():
        choose(page, b"broken", "broken.png")
        expect(page.locator("#error")).to_be_visible()

    search = page.get_by_role("button", name="Search", exact=True).click
    for step in (search, choose_a_broken_file, click_beside_the_crop, page.reload):
        step()
        assert ids(page) == hits
        expect(page.locator(".card :checked")).to_have_count(2)
        expect(page.locator("#narrowing")).to_have_text("Only the crop")


def test_back_and_forward_retrace_every_step(page, url):
    steps = (
        lambda: pick(page, named("apple")),
        lambda: crop(page, (0.01, 0.01), (0.45, 0.99)),
        lambda: page.check(".status [value=live]"),
        lambda: page.click("#next"),
    )
    seen = []
    for step in steps:
        step()
        seen.append((ids(page), page.locator("#narrowing").inner_text()))
    tick(page, 1)
    for expected in seen[-2::-1]:
        page.go_back()
        assert (ids(page), page.locator("#narrowing").inner_text()) == expected
    page.go_back()
    expect(page.locator("#empty")).to_contain_text("Find the marks")
    assert page.url.startswith(url)
    for _ in steps:
        page.go_forward()
    assert ids(page) == seen[-1][0]
    expect(page.locator(".card input").first).to_be_checked()


def test_another_image_is_compared_whole(page):
    pick(page, named("apple"))
    page.get_by_label("Word", exact=True).check()
    expect(page.locator("#narrowing")).to_have_text("Only the word")
    pick(page, named("github", "Elsewhere"), "second.tif")
    expect(page.get_by_label("Everything")).to_be_checked()
    assert "github" in ids(page)[0]


def test_the_next_page_opens_at_its_top(page):
    pick(page, logo("apple"))
    page.click("#next")
    expect(page.locator(".rank").first).to_have_text("25")
    expect(page.locator(".card").first).to_be_in_viewport(ratio=1)


def test_old_hits_never_stand_under_a_new_query(page, tmp_path):
    pick(page, named("apple"))
    crop(page, (0.01, 0.01), (0.45, 0.99))
    page.locator("#name").press("Space")
    expect(page.locator("#words")).to_be_hidden()
    expect(page.locator("#narrowing")).to_have_text("Only the crop")
    add_filter(page, "owner", "apple")
    assert all("apple" in id for id in ids(page))
    page.route(SEARCH, lambda route: None)
    page.get_by_label("Value").fill("nike")
    assert page.locator(".card").count() == 0
    page.unroute(SEARCH)
    page.keyboard.press("Enter")
    assert all("nike" in id for id in ids(page))
    tick(page, 1)
    assert "owner has the word nike" in download(page, "html", tmp_path).read_text()


def test_a_status_is_ticked_and_means_just_that(page, filled):
    statuses = "live", "dead", "not live"
    opened(filled).put(Mark(each, "Acme", metadata={"status": each}) for each in statuses)
    with site(filled) as url:
        page.goto(f"{url}#name=acme")
        page.check(".status [value=live]")
        assert ids(page) == ["live"]
        page.check(".status [value=dead]")
        assert sorted(ids(page)) == ["dead", "live"]


def test_pages_and_the_viewer_reach_all_1000_hits(page, url):
    page.goto(f"{url}#name=acme&in=words")
    found = ids(page)
    for number in range(2, 43):
        page.locator("#next").dispatch_event("click")
        expect(page.locator("#page")).to_have_text(f"Page {number} of 42")
        found += ids(page)
    assert len(found) == len(set(found)) == 1000
    expect(page.locator("#last")).to_contain_text("first 1,000 hits")
    page.goto(f"{url}#name=acme&in=words&page=5")
    page.locator(".open").last.click()
    page.keyboard.press("ArrowRight")
    expect(page.locator("#viewer-rank")).to_have_text("Hit 121 of 1,000")
    page.keyboard.press("Escape")
    assert ids(page) == found[120:144]


def test_a_paste_closes_the_viewer(page):
    pick(page, logo("apple"))
    page.locator(".open").first.click()
    hand_over(page, "paste", logo("nike"))
    expect(page.locator("#viewer")).to_be_hidden()
    expect(page.locator("#listed")).to_have_text("0")


def test_a_double_click_acts_once(page):
    pick(page, logo("apple"))
    for field, value in (("owner", "ltd"), ("filed", "1981")):
        add_filter(page, field, value)
    page.get_by_label("Remove this filter").first.dblclick()
    expect(page.locator("#narrowing")).to_have_text("Filed is from 1981")
    ids(page)
    page.locator(".open").first.click()
    button, address = page.locator("#viewer-search").bounding_box(), page.url
    page.keyboard.press("Escape")
    page.mouse.dblclick(button["x"] + 9, button["y"] + 9)
    expect(page.locator("#viewer")).to_be_visible()
    assert page.url == address


def test_nothing_covers_the_focused_box(page):
    page.set_viewport_size({"width": 1280, "height": 420})
    for _ in range(4):
        page.click("#add-filter")
    for box in page.get_by_label("Value").all():
        box.focus()
        assert box.evaluate("""(box) => {
            const { x, y, height } = box.getBoundingClientRect();
            return document.elementFromPoint(x + 9, y + height / 2) === box;
        }""")


def test_a_dropped_folder_is_called_one(page, tmp_path):
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 600, "y": 300, "data": data})
    expect(page.locator("#error")).to_contain_text("is a folder")


def test_an_outage_is_said_and_then_forgotten(page, described):
    with site(described, port := free_port()) as url:
        page.goto(f"{url}#id=twin.png")
        expect(page.locator(".card img")).to_have_count(24)
    page.click("#next")
    expect(page.locator(".card .unloaded")).to_have_count(24)
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator("#error")).to_contain_text("cannot be reached")
    with site(described, port):
        page.click("#retry")
        expect(page.locator(".card img")).to_have_count(24)
        expect(page.locator("#error")).to_be_hidden()


def test_a_frozen_server_is_given_up_on(page):
    page.clock.install()
    page.route(SEARCH, lambda route: None)
    with page.expect_request(SEARCH):
        page.check(".status [value=live]")
    page.clock.fast_forward(31_000)
    expect(page.locator("#error")).to_contain_text("no answer in 30 seconds")
    page.unroute(SEARCH)
    page.click("#retry")
    assert len(ids(page)) == 24
    expect(page.locator("#error")).to_be_hidden()


def test_an_open_tab_follows_an_update(page, filled):
    page.clock.install()
    with site(filled) as url:
        page.goto(f"{url}#id=twin.png")
        ids(page)
        opened(filled).put([Mark("new", "Acme", metadata={"status": "filed"})])
        page.clock.fast_forward(31_000)
        expect(page.locator("#facts")).to_contain_text("82 marks")
        expect(page.locator(".status .choice")).to_have_text(["filed1"])
        expect(page.locator("#outdated")).to_be_visible()


def test_the_shortlist_spans_searches_and_tabs_and_makes_the_report(page, url, tmp_path):
    then = datetime.now(UTC) - timedelta(days=400)

    def backdated(route):
        answer = route.fetch().json()
        route.fulfill(json=answer | {"scope": answer["scope"] | {"searched": then.isoformat()}})

    page.route(SEARCH, backdated)
    page.goto(f"{url}#id=red/nike.png")
    tick(page, 9, 2)
    page.locator(".open").nth(8).click()
    page.get_by_label("Risk").select_option("high")
    page.get_by_label("Note").fill("=Oppose")
    page.keyboard.press("Escape")
    page.locator(".card input").nth(8).uncheck()
    tick(page, 9)
    with page.context.new_page() as other:
        other.goto(f"{url}#name=quicksand&in=words")
        tick(other, 1)
        expect(page.locator("#listed")).to_have_text("3")
    page.click("#show-shortlist")
    page.get_by_label("Client").fill("Acme Ltd")
    page.click("#clear")
    page.click("#undo")
    expect(page.locator(".entry")).to_have_count(3)
    page.reload()
    rows = list(csv.DictReader(download(page, "csv", tmp_path).read_text("utf-8-sig").splitlines()))
    assert [(row["query"], row["rank"], row["risk"], row["hit_note"]) for row in rows] == [
        ("red/nike.png", "2", "", ""),
        ("red/nike.png", "9", "high", "'=Oppose"),
        ("quicksand", "1", "", ""),
    ]
    assert rows[0]["searched"].startswith(f"{then:%Y-%m-%d}")
    assert rows[0]["report_client"] == "Acme Ltd"
    assert download(page, "pdf", tmp_path).read_bytes().startswith(b"%PDF")


def test_a_hit_has_its_own_note_for_each_mark_and_none_outlasts_clearing(page, url):
    for name, note in (("quicksand", "First"), ("kwiksand", "Second")):
        page.goto(f"{url}#name={name}&in=words")
        page.locator(".open", has_text="Quicksand").click()
        page.check("#viewer-tick")
        page.get_by_label("Note").fill(note)
        page.go_back()  # It only closes the viewer.
        expect(page.locator("#viewer")).to_be_hidden()
        page.check(".status [value=live]")
        expect(page.locator(".card input").first).to_be_checked()
    page.locator(".card input").first.uncheck()
    page.click("#undo")
    page.click("#show-shortlist")
    notes = page.locator("#entries textarea")
    assert [note.input_value() for note in notes.all()] == ["First", "Second"]
    page.get_by_label("Client").fill("Acme Ltd")
    page.click("#clear")
    page.click("#show-hits")
    tick(page, 1)
    page.click("#show-shortlist")
    expect(notes).to_have_value("")
    expect(page.get_by_label("Client")).to_have_value("")


def test_each_typed_name_is_one_step_of_the_history(page):
    for name in ("apple", "nike"):
        page.fill("#name", "")
        page.keyboard.type(name)
        page.locator("#name").blur()
    page.go_back()
    expect(page.locator("#name")).to_have_value("apple")


def test_a_slow_upload_does_not_take_over_a_new_search(page):
    held = []
    page.route("**/preview", lambda route: held.append(route))
    with page.expect_request("**/preview"):
        choose(page, saved(logo("nike")))
    page.click("#new-search")
    held[0].continue_()
    expect(page.locator("#query")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#mark")).to_be_hidden()


def test_labels_are_given_only_if_they_can_be_evaluated(page, examiner, tmp_path):
    pick(page, logo("nike", "#222"))
    tick(page, 1)
    page.click("#show-shortlist")
    page.click("[data-format=labels]")
    expect(page.locator("#error")).to_contain_text("Add another hit")
    page.click("#show-hits")
    tick(page, 2)
    assert examiner.evaluate(read_labels(download(page, "labels", tmp_path))).queries == 2
    expect(page.locator("#error")).to_be_hidden()


def test_a_search_without_hits_can_be_reported(page, url, tmp_path):
    page.goto(f"{url}#name=Zyzzyva&match=exact&in=words")
    expect(page.locator("#empty")).to_contain_text("No hits")
    page.click("#add-search")
    assert re.search("gave no hits.*Zyzzyva", download(page, "html", tmp_path).read_text(), re.S)


@pytest.mark.parametrize("width", [375, 1280])
def test_the_report_is_readable_at_any_width(page, tmp_path, width):
    pick(page, logo("apple"))
    page.click("#tick-page")
    report = download(page, "html", tmp_path).read_text()
    with page.context.new_page() as reader:
        reader.set_viewport_size({"width": width, "height": 700})
        reader.set_content(report)
        widths = reader.locator("dd, article p").evaluate_all(
            "all => all.map((x) => x.offsetWidth)"
        )
        assert min(widths) > 200
        assert reader.evaluate("document.documentElement.scrollWidth") <= width

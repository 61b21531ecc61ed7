import csv
import io
import re
from dataclasses import replace
from datetime import UTC, datetime

import pypdfium2
import pytest
import typst
from PIL import Image

from lookalike import Cover, Crop, Finding, ItemId, Name, Review, read_labels
from lookalike.errors import InvalidInputError
from lookalike.reports import pdf, render
from lookalike.reports.pictures import Pictures
from lookalike.reports.wording import filter_in_words
from tests.pictures import logo, named, saved

COVER = Cover("Clearance of #ACME", "M\u00fcller & Co", "M-17", "The *search* desk")
HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def finding(examiner):
    query = Crop(saved(named("apple")), (0, 0, 200, 200))
    return Finding(f"={HOSTILE}", query, examiner.search(query, 3, where="status=live", fold=True))


def test_the_html_report_stands_alone_and_keeps_markup_as_text(examiner, finding):
    page = examiner.report([finding]).decode()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:", "#pict"}
    assert page.count("<use ") == 2 * 3  # Each hit has the query beside it.
    for fact in (
        "status is live",
        "crop 0, 0, 200, 200",
        "version v2",
        "less than a day old",
        "2 without an image",
        "09999",
    ):
        assert fact in page


def text_of(report):
    pages = pypdfium2.PdfDocument(report)
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())


@pytest.mark.parametrize("format", ["html", "pdf", "csv"])
def test_a_report_has_its_cover_and_each_hits_rank_risk_note_and_date(examiner, finding, format):
    then = datetime(2020, 2, 3, 4, 5, tzinfo=UTC)
    result = replace(finding.result, scope=replace(finding.result.scope, searched=then))
    reviews = [Review(417, "high", 'Oppose #panic("now") $x$'), Review(528), Review(639, "low")]
    file = examiner.report([replace(finding, result=result, reviews=reviews)], format, COVER)
    text = text_of(file) if format == "pdf" else file.decode()
    for fact in (
        "Clearance of #ACME",
        "M\u00fcller",
        "M-17",
        "The *search* desk",
        "Oppose #panic(",
    ):
        assert fact in text
    assert all(fact in text.lower() for fact in ("417", "528", "639", "high", "2020-02-03 04:05"))


def test_reviews_must_fit_the_hits(examiner, finding):
    with pytest.raises(InvalidInputError, match="one review for each hit"):
        replace(finding, reviews=[Review(1)])
    with pytest.raises(InvalidInputError, match="'dire' is no risk"):
        examiner.report([replace(finding, reviews=[Review(1, "dire")] * 3)])


@pytest.mark.parametrize(
    ("name", "font"),
    [
        ("\u041a\u043e\u043b\u0430", "Libertinus Serif"),
        ("\u53ef\u53e3\u53ef\u4e50", "Noto Sans CJK SC"),
        ("\uc0bc\uc131", "Noto Sans CJK KR"),
        ("\u05e9\u05dc\u05d5\u05dd", "Noto Sans Hebrew"),
        ("\u0e0a\u0e32\u0e44\u0e17\u0e22", "Noto Sans Thai"),
    ],
)
def test_a_pdf_prints_names_in_any_script(examiner, finding, name, font):
    if font not in pdf._fonts().families():
        pytest.skip(f"{font} is not installed")
    text = text_of(examiner.report([Finding(name, Name(name), finding.result)], "pdf"))
    assert name in text or name[::-1] in text
    assert "no font" not in text


def test_a_pdf_spells_out_what_no_font_has(examiner, finding, monkeypatch):
    monkeypatch.setattr(pdf, "_fonts", lambda: typst.Fonts(include_system_fonts=False))
    name = "\u53ef\u4e50\x00\t\U0010fffd\ud800 \u041a"
    text = text_of(examiner.report([Finding(name, None, finding.result)], "pdf"))
    assert "[Ke][Le] [?] \u041a" in text
    assert "no font for some characters" in text


def test_a_pdf_past_its_limit_is_refused(examiner, finding, monkeypatch):
    monkeypatch.setattr(render, "MAX_PDF_HITS", 2)
    with pytest.raises(InvalidInputError, match="3 hits, and a PDF may have 2"):
        examiner.report([finding], "pdf")


def test_a_crop_fills_the_querys_picture(examiner):
    scan = Image.new("RGB", (2480, 3508), "white")
    scan.paste(logo("nike"), (2000, 300))
    query = Crop(saved(scan), (2000, 300, 2200, 500))
    jpeg = Pictures([examiner.snapshot()]).of_query(Finding("", query, examiner.search(query)))
    picture = Image.open(io.BytesIO(jpeg)).convert("L")
    left, _, right, _ = picture.point(lambda grey: 255 * (grey < 50)).getbbox()
    assert right - left > 0.7 * picture.width > 100


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("class=9,35", "class is 9 or 35"),
        ("STATUS != dead", "status is not dead"),
        ("filed>=2020", "filed is from 2020"),
        ("vienna=03.01", "vienna is within 03.01"),
        ("owner~apple ltd", "owner has the word apple, and owner has the word ltd"),
        ("gone=1", "gone=1"),
    ],
)
def test_filters_are_given_in_plain_words(examiner, typed, said):
    assert filter_in_words(typed, examiner.snapshot().version.fields) == said


def test_labels_that_evaluate_would_refuse_are_not_written(examiner, finding, tmp_path):
    first, second = (replace(finding.result, hits=(hit,)) for hit in finding.result.hits[1:])
    with pytest.raises(InvalidInputError, match="two or more marks"):
        examiner.report([Finding("Acme", None, first)], "labels")
    both = [Finding("Acme", None, first), Finding("ACME", None, second)]
    (tmp_path / "labels.csv").write_bytes(examiner.report(both, "labels"))
    assert examiner.evaluate(read_labels(tmp_path / "labels.csv")).queries == 2


def test_the_csv_report_has_every_record_and_no_formula(examiner, finding):
    nothing = Finding("none", None, replace(finding.result, hits=()))
    text = examiner.report([finding, nothing], "csv").decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["rank"], row["serial"]) for row in rows[:2]] == [("1", "00000"), ("1", "09999")]
    assert rows[1]["owner"].startswith("'=")
    assert not any(cell.startswith(("=", "+", "@")) for row in rows for cell in row.values())
    assert (rows[-1]["query"], rows[-1]["id"], rows[-1]["not_searched_without_image"]) == (
        "none",
        "",
        "2",
    )


def test_labels_are_ready_for_evaluate(examiner, tmp_path):
    query = ItemId("red/github.png")
    result = examiner.search(query, 3)
    finding = Finding("cat", query, replace(result, hits=result.hits[1:]))
    (tmp_path / "labels.csv").write_bytes(examiner.report([finding], "labels"))
    evaluation = examiner.evaluate(read_labels(tmp_path / "labels.csv"))
    assert (evaluation.queries, evaluation.per_query[0].ap) == (3, 1)

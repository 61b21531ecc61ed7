import csv
import io
import re
from dataclasses import replace

import pytest

from lookalike import Crop, Finding, ItemId, read_labels
from tests.pictures import named, saved

HOSTILE = "<script>alert(1)</script>"


@pytest.fixture
def finding(examiner):
    query = Crop(saved(named("apple")), (0, 0, 200, 200))
    return Finding(f"={HOSTILE}", query, examiner.search(query, 3, where="status=live", fold=True))


def test_the_html_report_stands_alone_and_keeps_markup_as_text(examiner, finding):
    page = examiner.report([finding]).decode()
    assert "<script" not in page
    assert page.count("&lt;script&gt;") == 3  # In the title, the heading and the twin's owner.
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 4
    for fact in (
        "status=live",
        "crop 0, 0, 200, 200",
        "version v2",
        "less than a day old",
        "2 without an image",
        "09999",
    ):
        assert fact in page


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

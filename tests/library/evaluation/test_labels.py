import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lookalike import read_labels
from lookalike.errors import InvalidInputError


def pairs(folder, content):
    (folder / "set.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return [(label.id, label.group) for label in read_labels(folder / "set.csv").labels]


@pytest.mark.parametrize(
    "text",
    [
        "path,group\na.png,007\nb é.png,x\n",
        "\ufeffPath;GROUP\r\na.png;007\r\nb é.png;x",
        "group\tnote\tpath\n007\t\ta.png\nx\thi, there\tb é.png\n",
        'Query set 3, March\n\npath, group,\n a.png , "007",\n,,\n\nb é.png,x\n',
        "sep=|\npath|group\na.png|007\npath|group\nb é.png|x\n",
    ],
)
def test_a_file_as_people_save_it(tmp_path, text):
    assert pairs(tmp_path, text) == [("a.png", "007"), ("b é.png", "x")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,class\na,1", "no header row with 'path' and 'group'"),
        ("path,group\n", "no labels"),
        ("path,group\na,1\nb,\n", "line 3 has no group"),
        ("path,group\na,b.png,1\n", "line 2 has more cells"),
        ("path,group,Group\na,1,2\n", "more than one column"),
        ("path,group\na,Nike\nb,nike\n", "letter case"),
        ("path,group\na,nike\nb,\uff4eike.\n", "Spell them alike"),
    ],
)
def test_an_ambiguous_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        pairs(tmp_path, content)


cells = st.text("ab ,;|\"'=", min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(cells, cells), min_size=1), st.sampled_from(",;\t|"))
def test_whatever_csv_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=separator).writerows([("path", "group"), *rows])
    assert [(label.id, label.group) for label in read_labels(path).labels] == rows

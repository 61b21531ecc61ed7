from pathlib import Path

import pytest

from lookalike.encoders.catalogue import MARKS
from lookalike.formats import read_record, write_record


@pytest.mark.parametrize("method", ["replace", "read_bytes"])
def test_a_record_outlasts_the_refusals_of_windows(tmp_path, monkeypatch, method):
    """There a file cannot be replaced while another process reads it, nor the other way round."""
    real, refusals = getattr(Path, method), [PermissionError(13, "Access is denied")] * 3

    def refusing(*arguments):
        if refusals:
            raise refusals.pop()
        return real(*arguments)

    monkeypatch.setattr(Path, method, refusing)
    write_record(MARKS, tmp_path / "record.json")
    assert read_record(type(MARKS), tmp_path / "record.json") == MARKS
    assert not refusals

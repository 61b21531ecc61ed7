import errno
import os
from pathlib import Path

import pytest

from lookalike.collection import Collection
from lookalike.encoders.catalogue import MARKS
from lookalike.errors import UnavailableError
from lookalike.formats import read_record, write_record
from lookalike.storage.sweep import sweep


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


def test_a_failing_disk_is_not_taken_for_an_empty_collection(filled, monkeypatch):
    collection, real = Collection(filled), os.stat

    def failing(path, **options):
        if str(path).endswith("collection.json"):
            raise OSError(errno.EIO, "Input/output error")
        return real(path, **options)

    with monkeypatch.context() as patched:
        patched.setattr(os, "stat", failing)
        with pytest.raises(UnavailableError, match="Input/output error"):
            sweep(collection.folder)
    assert collection.info().items == 81

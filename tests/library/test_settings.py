import pytest

from lookalike.errors import InvalidInputError
from lookalike.settings import Settings


def test_arguments_beat_variables_and_variables_beat_the_file(tmp_path, monkeypatch):
    config = tmp_path / "lookalike.toml"
    config.write_text('port = 1\ncpus = 1\ncollection = "file"')
    monkeypatch.setenv("LOOKALIKE_CONFIG", str(config))
    monkeypatch.setenv("LOOKALIKE_PORT", "2")
    monkeypatch.setenv("LOOKALIKE_CPUS", "2")
    settings = Settings.load(port=3, cpus=None)
    assert (settings.port, settings.cpus, settings.collection) == (3, 2, "file")


@pytest.mark.parametrize(
    ("text", "cause"), [("prot = 1", "prot"), ('port = "x"', "port"), ("port ==", "line 1")]
)
def test_a_bad_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InvalidInputError, match=cause):
        Settings.load(config=tmp_path / "bad.toml")

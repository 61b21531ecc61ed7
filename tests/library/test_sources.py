import os

import pytest

from lookalike.errors import InvalidInputError, UnreadableImageError
from lookalike.ingest.sources.files import Gap, SourceFile
from lookalike.ingest.sources.read import Reader, canonical
from tests.pictures import pack

FILES = {
    "a.png": b"first",
    "deep/B.JPG": b"second" * 999,
    "notes.txt": b"",
    "._a.png": b"",
    ".git/c.png": b"",
}
IMAGES = {"a.png": FILES["a.png"], "deep/B.JPG": FILES["deep/B.JPG"]}


def contents(source):
    """Read backwards and with another reader, as a worker might."""
    with Reader() as scanner, Reader() as reader:
        files = [file for file in scanner.scan(str(source)) if isinstance(file, SourceFile)]
        return {file.id: reader.read(file.location) for file in reversed(files)}


@pytest.mark.parametrize(
    "name", ["a.zip", "a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst"]
)
def test_an_archive_is_read_in_place(tmp_path, name):
    assert contents(pack(tmp_path / name, FILES)) == IMAGES
    assert os.listdir(tmp_path) == [name]


def test_a_folder_with_a_loop_odd_names_and_a_pipe(tmp_path):
    for name, data in (FILES | {"e\u0301.png": b"e", os.fsdecode(b"\xff.png"): b"f"}).items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(data)
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    (tmp_path / "unmounted").symlink_to(tmp_path / "nowhere")
    os.mkfifo(tmp_path / "pipe.png")
    assert contents(tmp_path) == IMAGES | {"é.png": b"e", "\\xff.png": b"f"}
    assert [f.id for f in Reader().scan(str(tmp_path)) if isinstance(f, Gap)] == ["unmounted"]


@pytest.mark.parametrize("name", ["a.zip", "a.tar"])
def test_a_members_name_stays_inside(tmp_path, name):
    names = "../../up.png", "/root.png", "./here.png", "win\\dows.png"
    found = contents(pack(tmp_path / name, dict.fromkeys(names, b"x")))
    assert set(found) == {"up.png", "root.png", "here.png", "win/dows.png"}


@pytest.mark.parametrize(
    ("name", "kept"),
    [("a.zip", 200), ("a.tar", 1024), ("a.tar", 3000), ("a.tar.gz", 120), ("a.tar.zst", 120)],
)
def test_an_archive_that_is_cut_short_is_refused(tmp_path, name, kept):
    os.truncate(pack(tmp_path / name, FILES), kept)
    with pytest.raises(InvalidInputError, match=r"archive .* cannot be read"):
        contents(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "cp437"])
def test_a_zip_without_the_flag_for_utf8(tmp_path, encoding):
    name = "Müller".encode(encoding)
    path = pack(tmp_path / "a.zip", {f"{'#' * len(name)}.png": b"x"})
    path.write_bytes(path.read_bytes().replace(b"#" * len(name), name))
    assert list(contents(path)) == ["Müller.png"]


def test_an_oversized_member_is_refused(tmp_path):
    with pytest.raises(UnreadableImageError, match="64 MiB"):
        contents(pack(tmp_path / "a.zip", {"big.png": bytes(64 * 2**20 + 1)}))


def test_a_password_in_an_address_is_refused():
    with pytest.raises(InvalidInputError, match="no password"):
        canonical("s3://key:secret@bucket/week.zip")

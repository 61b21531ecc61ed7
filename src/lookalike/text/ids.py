"""How a path becomes an id."""

import os
import re
import unicodedata

# Halves of surrogate pairs, but for those that stand for a byte of a file's name.
_NO_BYTE = re.compile("[\ud800-\udc7f\udd00-\udfff]")


def to_id(relative_path: str) -> str:
    """Spell a path the same on every system: in NFC, with bytes that are not UTF-8 escaped."""
    if relative_path.isascii():
        return relative_path
    text = os.fsencode(relative_path).decode("utf-8", "backslashreplace")
    return unicodedata.normalize("NFC", text)


def spellings(typed: str) -> tuple[str, str]:
    """The ids that a typed path may mean: itself, or itself with slashes for backslashes."""
    id = to_id(_NO_BYTE.sub("?", typed))
    return id, id.replace("\\", "/").removeprefix("./")


def is_bare(name: str) -> bool:
    """A name such as `0012345` or `12.345` does not say what its file is. Only the bytes do."""
    _, dot, suffix = name.rpartition("/")[2].rpartition(".")
    return not dot or suffix.isdigit()


def without_suffix(path: str) -> str:
    return path if is_bare(path) else path.rpartition(".")[0]

"""Text without the differences that a reader ignores: letter case, accents and typography."""

import re
import unicodedata

from anyascii import anyascii

# A script that has no spaces is cut into single characters.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
# Latin letters that are no base letter with an accent, such as ø, ł and æ, and quotes and dashes.
_LATIN = re.compile("[\u00c6-\u024f\u2010-\u201f]")
_PLACEHOLDERS = frozenset(("", "-", "?", "n/a", "#n/a", "na", "nan", "null", "none", "unknown"))


def folded(text: str) -> str:
    """Greek and Cyrillic lose their accents too, and stay in their scripts."""
    if text.isascii():
        return text.lower()
    bare = unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFKD", text)))
    return _LATIN.sub(lambda match: anyascii(match[0]), bare.casefold()).casefold()


def words(text: str) -> list[str]:
    return _WORD.findall(folded(text))


def is_placeholder(cell: str) -> bool:
    return len(cell) < 8 and cell.lower() in _PLACEHOLDERS


def split(cell: str) -> list[str]:
    """The values of a cell that may be a list."""
    return [value for part in re.split("[;|\n]", cell) if (value := part.strip())]

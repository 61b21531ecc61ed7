"""A name as it is compared: in Latin letters, and respelled by its sound."""

import functools
import re
import unicodedata
from typing import NamedTuple

from anyascii import anyascii

from lookalike.limits import MAX_TEXT_LENGTH

_SIGNS = str.maketrans({"&": " and ", "+": " plus "} | dict.fromkeys("'`´’®™©℠"))  # noqa: RUF001
_WORD = re.compile("[a-z]+|[0-9]+")
_NUMBERS = (
    "zero one to three for five six seven at nine ten eleven twelve thirteen fourteen fifteen "
    "sixteen seventeen eighteen nineteen twenty"
)
_TENS = "thirty forty fifty sixty seventy eighty ninety hundred"
_SPOKEN = {
    **{str(number): word for number, word in enumerate(_NUMBERS.split())},
    **{str(10 * number): word for number, word in enumerate(_TENS.split(), 3)},
    "1000": "thousand",
    "great": "grat",
    "ez": "easy",
    "two": "to",
    "too": "to",
    "four": "for",
    "eight": "at",
    "you": "u",
    "are": "r",
    "n": "and",
}
# In this order. They follow English and the Romance languages. `S` is the sound of "sh".
_RESPELLINGS = [
    (re.compile(pattern), sound)
    for pattern, sound in (
        ("ph", "f"),
        ("igh", "i"),
        ("^kn", "n"),
        ("^wr", "r"),
        ("^ex", "x"),
        ("qu(?=es?$)|ch(?=[lnr]|$)", "k"),
        ("qu", "kw"),
        ("sc?h|t?ch", "S"),
        ("c(?=[eiy])|z", "s"),
        ("[cq]", "k"),
        ("x", "ks"),
        ("(?<=[^aeiou])h", ""),
        ("ee|ea|ie|y", "i"),
        ("oo|ou", "u"),
        ("w", "v"),
        (r"(.)\1+", r"\1"),
        ("(?<=...)[es]+$", ""),  # Plurals, and a silent e.
    )
]
_ALIKE = bytes.maketrans(b"eioubdgvmS", b"aaaaptkfns")
LINKING_WORDS = frozenset(("and", "of", "the", "de", "for"))


class Wording(NamedTuple):
    """A name, or the words that were read in an image.

    Attributes:
        text: without letter case. Two wordings are identical if this is equal.
        words: in lower-case ASCII. A name that is all signs keeps them, as one word.
        sounds: one for each word.
    """

    text: str
    words: tuple[str, ...]
    sounds: tuple[str, ...]

    @classmethod
    def of(cls, name: str) -> Wording:
        words = spelled(name[:MAX_TEXT_LENGTH])
        if not words:
            words = ("".join(re.findall("[!-~]", anyascii(name[:MAX_TEXT_LENGTH]))) or "?",)
        return cls(caseless(name), words, tuple(map(sound_of, words)))

    @property
    def letters(self) -> str:
        return "".join(self.words)

    @property
    def bare(self) -> str:
        """Its letters without an AND, so that H&M is HM."""
        return "".join(word for word in self.words if word != "and") or self.letters

    @property
    def sound(self) -> str:
        return "".join(self.sounds)

    @property
    def initials(self) -> str:
        """Empty for a single word."""
        firsts = [word[0] for word in self.words if word not in LINKING_WORDS]
        return "".join(firsts) if len(firsts) > 1 else ""


def caseless(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def spelled(text: str) -> tuple[str, ...]:
    """Its words and numbers, transliterated."""
    latin = anyascii(unicodedata.normalize("NFC", text).translate(_SIGNS))
    return tuple(_WORD.findall(latin.translate(_SIGNS).lower()))


@functools.lru_cache(maxsize=2**16)
def sound_of(word: str) -> str:
    """KWIK and QUICK get the same, and so do 4 and FOR, and CAT and CATS."""
    sound = _SPOKEN.get(word, word)
    for pattern, respelled in _RESPELLINGS if sound.isalpha() else ():
        sound = pattern.sub(respelled, sound)
    return sound


def blurred(sounds: str) -> str:
    """With one letter for all vowels, and one for each pair such as b and p."""
    return sounds.encode().translate(_ALIKE).decode()

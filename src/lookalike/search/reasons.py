"""Why two wordings matched, in plain words."""

import functools
import os

from rapidfuzz.distance import OSA, Indel

from lookalike.records import Match
from lookalike.text.folding import words
from lookalike.text.names import Wording, blurred

_LEAST_AFFIX = 3
_ALIKE = 0.7
_BY_MODE = {Match.STARTS_WITH: "starts with", Match.CONTAINS: "contains", Match.WILDCARD: "fits"}
_asked = functools.lru_cache(maxsize=64)(Wording.of)


def name_reason(asked: str, found: str, match: Match = Match.SIMILAR) -> str:
    mine, theirs = _asked(asked), Wording.of(found)
    if match in _BY_MODE and (match is Match.WILDCARD or mine.letters != theirs.letters):
        return f"{_BY_MODE[match]} {asked}"
    return _whole(mine, theirs) or _in_words(mine, theirs) or _in_letters(mine, theirs)


def _whole(mine: Wording, theirs: Wording) -> str:
    if mine.text == theirs.text:
        return "identical"
    if mine.bare == theirs.bare or mine.letters == theirs.letters:
        latin = all("".join(words(each.text)).isascii() for each in (mine, theirs))
        return "the same but for spaces, accents or signs" if latin else "the same in Latin letters"
    if mine.sound == theirs.sound:
        plural = any(
            a.letters in (f"{b.letters}s", f"{b.letters}es")
            for a, b in ((mine, theirs), (theirs, mine))
        )
        return "the same but for a plural" if plural else "sounds the same"
    if sorted(mine.sounds) == sorted(theirs.sounds):
        return "the same words in another order"
    if mine.letters == theirs.initials or mine.initials == theirs.letters:
        return "one is the initials of the other"
    if (
        min(len(mine.letters), len(theirs.letters)) > 2
        and OSA.distance(mine.letters, theirs.letters) == 1
    ):
        return "differs by one letter"
    return ""


def _in_words(mine: Wording, theirs: Wording) -> str:
    shared = [word for word in dict.fromkeys(mine.words) if word in theirs.words and len(word) > 1]
    pairs = [
        (a, b, x == y)
        for a, x in zip(mine.words, mine.sounds, strict=True)
        for b, y in zip(theirs.words, theirs.sounds, strict=True)
        if a != b and a not in shared and b not in shared
    ]
    # Each is weighed by the letters that it explains.
    found = [(len("".join(shared)), f"shares the word{'s' * (len(shared) > 1)} {_listed(shared)}")]
    for a, b, same_sound in dict.fromkeys(pairs[:256]):
        short, long = sorted((a, b), key=len)
        if same_sound:
            found.append((len(short), f"{b.upper()} sounds like {a.upper()}"))
        elif len(short) >= _LEAST_AFFIX and short in long:
            place = (
                "begins with"
                if long.startswith(short)
                else "ends in"
                if long.endswith(short)
                else "contains"
            )
            found.append((len(short), f"{long.upper()} {place} {short.upper()}"))
        elif len(short) >= _LEAST_AFFIX and (alike := Indel.normalized_similarity(a, b)) >= _ALIKE:
            found.append((int(alike * len(short)), f"{b.upper()} is spelled like {a.upper()}"))
    best = sorted((each for each in found if each[0]), key=lambda each: -each[0])
    return ", and ".join(reason for _, reason in best[:2])


def _in_letters(mine: Wording, theirs: Wording) -> str:
    both = [mine.letters, theirs.letters]
    if len(beginning := os.path.commonprefix(both)) >= _LEAST_AFFIX:  # noqa: RUF071
        return f"both begin with {beginning.upper()}"
    if len(ending := os.path.commonprefix([each[::-1] for each in both])) >= _LEAST_AFFIX:  # noqa: RUF071
        return f"both end in {ending[::-1].upper()}"
    if min(both, key=len) in max(both, key=len) and len(both[0]) != len(both[1]):
        return f"both contain {min(both, key=len).upper()}"
    if OSA.normalized_similarity(blurred(mine.sound), blurred(theirs.sound)) >= _ALIKE:
        return "sounds similar"
    return "has some letters in common"


def _listed(some: list[str]) -> str:
    return ", ".join(word.upper() for word in some[:4])

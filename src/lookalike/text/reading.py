"""What was read in an image: telling words from noise, and the main words from small print."""

from collections.abc import Iterable
from typing import NamedTuple

# Figures are often read as a character or two, so short texts need more confidence.
_LEAST_CONFIDENCE = {2: 0.9, 3: 0.8}
_LEAST_FOR_LONGER = 0.7
# A line with this share of the tallest one's height belongs to the main words.
_MAIN = 0.7


class Text(NamedTuple):
    """A line as it was recognised, with its centre and its height."""

    text: str
    confidence: float
    x: float
    y: float
    height: float


def is_words(line: Text) -> bool:
    """Rings and bars are read as 000 and III, and one character alone tells nothing."""
    signs = [character for character in line.text if character.isalnum()]
    if len(signs) < 2 or set(signs) <= set("0oO〇口") or set(signs) <= set("1iIl一二三"):  # noqa: RUF001
        return False
    return line.confidence >= _LEAST_CONFIDENCE.get(len(signs), _LEAST_FOR_LONGER)


def as_reading(lines: Iterable[Text]) -> str:
    """The main words, and on a second line any smaller ones. Each is in reading order."""
    rows: list[list[Text]] = []
    for line in sorted(lines, key=lambda line: line.y):
        if rows and line.y - rows[-1][0].y < min(line.height, rows[-1][0].height) / 2:
            rows[-1].append(line)
        else:
            rows.append([line])
    ordered = [line for row in rows for line in sorted(row, key=lambda line: line.x)]
    least = _MAIN * max((line.height for line in ordered), default=0)
    groups = ([x.text for x in ordered if (x.height >= least) is main] for main in (True, False))
    return "\n".join(" ".join(" ".join(group).split()) for group in groups if group)


def by_agreement(readings: Iterable[str]) -> list[str]:
    """The distinct ones that have words, starting with the one that is most like the rest."""
    from rapidfuzz.fuzz import ratio  # Opening a collection should not wait for it.

    found = [reading for reading in readings if reading]
    found.sort(key=lambda one: (sum(ratio(one.lower(), x.lower()) for x in found), len(one)))
    return list(reversed({reading.casefold(): reading for reading in found}.values()))


def wordings_of(reading: str) -> list[str]:
    """Its main words, and all of it. Small print alone is no name."""
    return list(dict.fromkeys([reading.partition("\n")[0], plain(reading)])) if reading else []


def plain(reading: str) -> str:
    return reading.replace("\n", " ")

"""What the USPTO's three formats share: status codes, parties, classes and statements."""

import re
from collections.abc import Iterable

from lookalike.ingest.offices.record import DEAD, LIVE, UNKNOWN, classes, listed

# From the USPTO's table of trademark status codes. It calls 000, 622, 715 and 970 neither.
_CODES = {
    DEAD: "400-406 411 412 414-417 600-610 612 614 618 626 632 709-714 781-783 900 901 968",
    LIVE: "410 413 616 620 624 625 630 631 638 640-661 663-668 672 680-682 686 688-690 692-694 "
    "700-708 717-722 724 725 730-734 739 740 744-746 748 752 753 756 757 760 762-766 771-775 "
    "777-780 790 794 800-804 806-825 969 973",
}
_STATUSES = {
    str(code): status
    for status, runs in _CODES.items()
    for run in runs.split()
    for code in range(int(run[:3]), int(run[-3:]) + 1)
}
_ACTIVE = "6"
# Brackets hold deleted goods, and stars enclose added ones.
_AMENDMENT = re.compile(r"\[[^\][]*\]|\*")
_QUOTED = re.compile(r'["“]([^"“”]+)["”]')
_TRANSLITERATION = re.compile(
    r"transliterat(?:es? (?:to|as|into)|ion\b.{0,120}?\bis)\b:?"
    r"(.+?)(?= and (?:this|it|mean)| which| mean|$)",
    re.IGNORECASE,
)


def status(code: str) -> dict[str, str]:
    return {"status": _STATUSES.get(code, UNKNOWN), "office_status": code}


def owners(parties: Iterable[tuple[str, str]]) -> str:
    """From each party's type and name. The type rises with every change of hands."""
    named = [(int(kind) if kind.isdecimal() else 0, name) for kind, name in parties if name]
    newest = max((kind for kind, _ in named), default=0)
    return listed(name for kind, name in named if kind == newest)


def active_classes(statuses: Iterable[tuple[str, str]]) -> str:
    """From each class and its status. A dead mark, which has no active class, keeps them all."""
    pairs = list(statuses)
    active = classes(number for number, status in pairs if status in (_ACTIVE, ""))
    return active or classes(number for number, _ in pairs)


def goods(statements: Iterable[str]) -> str:
    return listed(" ".join(_AMENDMENT.sub(" ", each).split()) for each in statements)


def transliterations(statement: str) -> list[str]:
    """The names in a sentence such as: The characters transliterate to "MEI LI" and this means."""
    parts = _TRANSLITERATION.findall(statement) or [statement]
    return [name.strip(" .,;") for part in parts for name in _QUOTED.findall(part) or [part]]

"""Telling apart the marks of a portfolio that share an image or a name, from run to run.

Two clients may both own APEX, and each needs its own alerts. So each mark that bears a probe has a
claim on it, and the ledger goes by claims. A probe's first claim has the probe's own hash.
"""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from lookalike.text.cells import valid_unicode
from lookalike.watching.entries import Claim
from lookalike.watching.ledger import Ledger
from lookalike.watching.portfolio import WatchedMark


def claimed(marks: Sequence[WatchedMark], ledger: Ledger) -> list[WatchedMark]:
    """The marks with their claims in place of their probes."""
    earlier, bearers = defaultdict(list), defaultdict(list)
    for claim in ledger.claims():
        earlier[claim.probe].append(claim)
    for number, mark in enumerate(marks):
        unnumbered = Claim(b"", b"", valid_unicode(mark.label), *mark.terms.spelled())
        for probe in mark.probes:
            bearers[probe].append((number, unnumbered._replace(probe=probe)))
    claims: list[dict[bytes, Claim]] = [{} for _ in marks]
    for probe, wanted in bearers.items():
        is_name = probe in marks[wanted[0][0]].names
        digests = _assigned([claim for _, claim in wanted], earlier[probe], is_name)
        for (number, claim), digest in zip(wanted, digests, strict=True):
            claims[number][probe] = claim._replace(digest=digest)
    ledger.remember_claims(claim for its in claims for claim in its.values())
    return [
        replace(
            mark,
            probes=tuple(its[probe].digest for probe in mark.probes),
            pictures={its[probe].digest: each for probe, each in mark.pictures.items()},
            wordings={its[probe].digest: each for probe, each in mark.wordings.items()},
        )
        for mark, its in zip(marks, claims, strict=True)
    ]


def _assigned(wanted: Sequence[Claim], earlier: Sequence[Claim], is_name: bool) -> list[bytes]:
    """A mark keeps its claim while it keeps its label or its owner. The most alike choose first.

    An image also keeps it when an owner is first given, as when a folder becomes a table.
    """
    unchanged = {old[1:]: old.digest for old in earlier}
    digests = {row: unchanged.pop(x[1:]) for row, x in enumerate(wanted) if x[1:] in unchanged}
    free = {old.digest: old for old in earlier}
    for digest in digests.values():
        del free[digest]
    pairs = [
        (new.owners != old.owners, new.classes != old.classes, new.label != old.label, row, old)
        for row, new in enumerate(wanted)
        if row not in digests
        for old in free.values()
        if new.label == old.label
        or new.owners == old.owners
        or not (is_name or (new.owners and old.owners))
    ]
    for *_, row, old in sorted(pairs):
        if row not in digests and old.digest in free:
            digests[row] = free.pop(old.digest).digest
    newcomers = [row for row in range(len(wanted)) if row not in digests]
    for number, row in enumerate(newcomers, len(earlier)):
        probe = wanted[row].probe
        digests[row] = hashlib.sha256(probe + b"%d" % number).digest() if number else probe
    return [digests[row] for row in range(len(wanted))]

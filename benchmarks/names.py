"""Real conflicts between names, and between logos and word marks, among a register's names.

docs/benchmarks.md says what the folder holds.
"""

import argparse
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from anyascii import anyascii
from metaphone import doublemetaphone
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cdist
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.common import BUILD, report
from benchmarks.register_names import distractors, index_names, rows
from lookalike import Mark, Name, open_collection
from lookalike.arrays import Floats
from lookalike.collection import Collection
from lookalike.limits import MAX_HITS
from lookalike.records import Query

HOME, CUTOFFS = BUILD / "names-home", (10, 100, 1000)

type Peer = Callable[[str], Floats]


def plain(name: str) -> str:
    return " ".join(re.findall("[a-z0-9]+", anyascii(name).lower()))


def by_distance(names: Sequence[str], measure: Callable, key: Callable = plain) -> Peer:
    keys = list(map(key, names))
    return lambda query: cdist([key(query)], keys, scorer=measure)[0]


def by_trigrams(names: Sequence[str]) -> Peer:
    """As PostgreSQL's pg_trgm."""

    def trigrams(name: str) -> set[str]:
        padded = (f"  {word} " for word in plain(name).split())
        return {word[at : at + 3] for word in padded for at in range(len(word) - 2)}

    vectorizer = CountVectorizer(analyzer=trigrams)
    table = vectorizer.fit_transform(names).tocsc()
    sizes = table.sum(axis=1).A1

    def scores(query: str) -> Floats:
        shared = table[:, vectorizer.transform([query]).indices].sum(axis=1).A1
        return shared / np.maximum(sizes + len(trigrams(query)) - shared, 1)

    return scores


def metaphone_key(name: str) -> str:
    return " ".join(doublemetaphone(word)[0] for word in plain(name).split())


def rank(collection: Collection, query: Query, wanted: str, left_out: str | None = None) -> float:
    """Ties count against, so one with the last hit is past every cutoff."""
    hits = collection.search(query, MAX_HITS).hits
    scores = np.array([hit.score for hit in hits if hit.names != (left_out,)])
    own = max((hit.score for hit in hits if hit.names == (wanted,)), default=None)
    if own is None or (len(hits) == MAX_HITS and own == hits[-1].score):
        return np.inf
    return (scores >= own).sum()


def peer_rank(peer: Peer, places: dict[str, int], later: str, earlier: str) -> float:
    scores = peer(later)
    if later in places:
        scores[places[later]] = -1
    return (scores >= scores[places[earlier]]).sum()


def recalls(ranks: Sequence[float]) -> list[float]:
    return [float(np.mean(np.array(ranks) <= cutoff)) for cutoff in CUTOFFS]


def add(collection: Collection, names: Sequence[str], known: Sequence[str]) -> None:
    new = sorted(set(names) - set(known))
    collection.put(Mark(f"earlier/{number}", name) for number, name in enumerate(new))


def main(registers: Path) -> None:
    others, folder = distractors(registers), registers / "oppositions"
    pairs = [(row["later"], row["earlier"]) for row in rows(registers / "name_pairs.csv")]
    oppositions = rows(folder / "pairs.csv")
    index_names(others, HOME)
    with open_collection(home=HOME) as collection:
        add(collection, [earlier for _, earlier in pairs], others)
        ours = [rank(collection, Name(later), earlier, later) for later, earlier in pairs]
        collection.rollback()
        add(collection, [name for row in oppositions if (name := row["earlier_name"])], others)
        worded = [row for row in oppositions if row["link"] in ("wording", "both")]
        start = time.perf_counter()
        logos = [
            rank(collection, folder / "images" / r["contested"], r["earlier_name"]) for r in worded
        ]
        seconds = (time.perf_counter() - start) / len(worded)

    names = list(dict.fromkeys([*others, *(earlier for _, earlier in pairs)]))
    places, edits = {name: n for n, name in enumerate(names)}, Levenshtein.normalized_similarity
    peers = {
        "word trigrams, as in pg_trgm": by_trigrams(names),
        "Jaro-Winkler": by_distance(names, JaroWinkler.normalized_similarity),
        "Levenshtein": by_distance(names, edits),
        "Double Metaphone keys, by edit distance": by_distance(names, edits, metaphone_key),
    }
    report(
        (f"{len(pairs)} pairs among {len(names):,} names", *(f"recall@{c}" for c in CUTOFFS)),
        ("Lookalike", *recalls(ours)),
        *(
            (name, *recalls([peer_rank(peer, places, *pair) for pair in pairs]))
            for name, peer in peers.items()
        ),
        (f"Lookalike, from {len(worded)} logos to word marks", *recalls(logos)),
    )
    print(f"\nA logo's {MAX_HITS:,} hits take {1000 * seconds:.0f} ms.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registers", type=Path)
    main(**vars(parser.parse_args()))

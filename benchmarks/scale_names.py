"""Searching a million names through gRPC, beside rapidfuzz and exhaustive scoring."""

import argparse
import random
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process, utils

from benchmarks.common import BUILD, report, server, stored_bytes
from benchmarks.register_names import distractors, index_names, rows
from lookalike import Client, Mark, Name, open_collection
from lookalike.records import Match
from lookalike.search.name_retrieval import NameRetrieval

HOME, NAMES, QUERIES = BUILD / "million-names-home", 1_000_000, 100


def invented(real: list[str], count: int) -> list[str]:
    """The real names, and others of the same lengths from their words, or from halves of two."""
    dice, names = random.Random(0), dict.fromkeys(map(str.upper, real))
    words = [word for name in names for word in name.split()]

    def word(coined: bool) -> str:
        first, second = dice.choices(words, k=2)
        return first[: (len(first) + 1) // 2] + second[len(second) // 2 :] if coined else first

    while len(names) < count:
        length = len(dice.choice(real).split())
        names[" ".join(word(length == 1 or dice.random() < 0.2) for _ in range(length))] = None
    return list(names)


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def main(registers: Path, reuse: bool) -> None:
    names = invented(distractors(registers), NAMES)
    built = "" if reuse else f"{index_names(names, HOME):.0f} s"
    later = sorted({row["later"] for row in rows(registers / "name_pairs.csv")})
    queries, prepared = (
        random.Random(0).sample(later, QUERIES),
        list(map(utils.default_process, names)),
    )
    with (
        server(HOME) as (address, *_),
        Client(address) as client,
        open_collection(home=HOME) as local,
    ):

        def extract(scorer: Callable) -> Callable[[str], object]:
            return lambda q: process.extract(
                utils.default_process(q), prepared, scorer=scorer, limit=10
            )

        searches = {
            "Lookalike, k = 10": lambda query: client.search(Name(query)),
            "Lookalike, k = 100": lambda query: client.search(Name(query), 100),
            "Lookalike, contains": lambda query: client.search(Name(query, match=Match.CONTAINS)),
            "rapidfuzz's extract, by its default WRatio": extract(fuzz.WRatio),
            "the same, by the plain ratio": extract(fuzz.ratio),
        }
        times = [[milliseconds(lambda: search(q)) for search in searches.values()] for q in queries]  # noqa: B023
        means = dict(zip(searches, np.mean(times, axis=0), strict=True))

        snapshot, found = local.snapshot(), {10: [], 100: []}
        for query in queries:
            retrieval = NameRetrieval(snapshot, snapshot.select(), [(query, False)])
            exact = np.sort(retrieval.best(retrieval.to_depth(len(snapshot.names))[0]))
            for k, shares in found.items():
                hits = client.search(Name(query), k).hits
                shares.append(sum(hit.score >= exact[-k] for hit in hits) / k)

        start = time.perf_counter()
        local.put([Mark("new", "ZYXWORTH")])
        assert client.search(Name("ZIXWORTH")).hits[0].id == "new"
        visible = time.perf_counter() - start
        local.rollback()
    ours, recall = means["Lookalike, k = 10"], [statistics.fmean(each) for each in found.values()]
    report(
        (f"{len(names):,} names", "a query", "beside k = 10", "of the exhaustive top k"),
        *(
            (name, f"{mean:.1f} ms", f"{mean / ours:.1f}x", share)
            for (name, mean), share in zip(means.items(), [*recall, "", "", ""], strict=True)
        ),
    )
    size = stored_bytes(snapshot.folder.names) / 1e6
    print(
        f"\nIndexing: {built}. The names take {size:.0f} MB. Put to hit: {1000 * visible:.0f} ms."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("registers", type=Path)
    parser.add_argument("--reuse", action="store_true", help="keep the last run's collection")
    main(**vars(parser.parse_args()))

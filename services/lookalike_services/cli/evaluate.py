"""`lookalike evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.evaluation.results import Evaluation, Protocol
from lookalike_services.cli import options
from lookalike_services.cli.options import CollectionName, Config, Json, collection_of
from lookalike_services.cli.output import emit, note, show, show_table

_COLUMNS = {
    "query set": "query_set",
    "queries": "queries",
    "mAP": "map",
    "mAP@100": "map_at_100",
    "NAR": "nar",
    "NAR sd": "nar_std",
    "R@1": "recall_at_1",
    "R@10": "recall_at_10",
    "R@100": "recall_at_100",
}
_SCDA = {"SCDA@1": "scda_map_at_1", "SCDA@5": "scda_map_at_5"}


def evaluate(
    labels: Annotated[
        list[Path],
        Argument(metavar="LABELS", help="Tables of path and group, or data sets' folders."),
    ],
    protocol: Annotated[
        Protocol, Option(help="By default a query is left out of its own ranking.")
    ] = Protocol.DEFAULT,
    per_query: Annotated[bool, Option("--per-query", help="Add each query's figures.")] = False,
    vectors: Annotated[
        Path | None, Option(metavar="FILE", help="Rank your own vectors instead of a collection.")
    ] = None,
    rankings: Annotated[
        Path | None, Option(metavar="FILE", help="Write each query's first k items to Parquet.")
    ] = None,
    k: Annotated[int, Option("-k", metavar="N", min=1, help="For --rankings.")] = 100,
    by: options.By = None,
    collection: CollectionName = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Measure NAR, mAP and recall for each query set."""
    from lookalike.evaluation.corpus import Corpus
    from lookalike.evaluation.evaluate import evaluate
    from lookalike.evaluation.exchange import parquet_file, read_vectors, write_rankings
    from lookalike.evaluation.labels import read_labels
    from lookalike.records import By

    rankings = rankings and parquet_file(rankings)  # A bad name should fail before the work.
    query_sets = [read_labels(path) for path in labels]
    if vectors:
        corpus = read_vectors(vectors)
    else:
        corpus = Corpus.of(collection_of(collection, config).snapshot(), By.of(by))
    evaluations = [evaluate(corpus, query_set, protocol) for query_set in query_sets]
    if rankings:
        write_rankings(corpus, query_sets, protocol, k, rankings)
    for each in evaluations:
        if each.skipped:
            note(f"{each.query_set}: {each.skipped:,} labelled items have no match to be found.")
        if json:
            means = {name: value for name, value in vars(each).items() if name != "per_query"}
            emit(means | ({"per_query": list(map(vars, each.per_query))} if per_query else {}))
        elif per_query:
            show_table(
                (each.query_set, "group", "AP", "AP@100", "NAR", "best rank"),
                ((q.id, q.group, q.ap, q.ap_at_100, q.nar, q.ranks[0]) for q in each.per_query),
            )
            show()
    if not json:
        show_means(evaluations)


def show_means(evaluations: Sequence[Evaluation]) -> None:
    columns = _COLUMNS | (_SCDA if evaluations[0].protocol is Protocol.SPLIT else {})
    rows = ([getattr(each, name) for name in columns.values()] for each in evaluations)
    show_table(list(columns), rows)

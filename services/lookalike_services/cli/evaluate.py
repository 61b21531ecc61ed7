"""`lookalike evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lookalike.evaluation.results import Evaluation, Protocol
from lookalike_services.cli.options import CollectionName, Config, Json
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


def evaluate(
    labels: Annotated[
        list[Path], Argument(metavar="LABELS...", help="CSV files with the columns path and group.")
    ],
    protocol: Annotated[
        Protocol, Option(help="By default a query is left out of its own ranking.")
    ] = Protocol.DEFAULT,
    per_query: Annotated[bool, Option("--per-query", help="Add each query's figures.")] = False,
    collection: CollectionName = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Measure NAR, mAP and recall for each query set."""
    from lookalike.evaluation.labels import read_labels
    from lookalike.search.searcher import open_collection

    query_sets = [read_labels(path) for path in labels]
    with open_collection(collection, config=config) as searcher:
        evaluations = [searcher.evaluate(query_set, protocol) for query_set in query_sets]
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
    rows = ([getattr(each, name) for name in _COLUMNS.values()] for each in evaluations)
    show_table(list(_COLUMNS), rows)

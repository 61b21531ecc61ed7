"""`lookalike search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.limits import DEFAULT_HITS
from lookalike_services.cli.options import CollectionName, Config, Json, Qdrant, RuntimeName
from lookalike_services.cli.output import complain, emit, show, show_table

if TYPE_CHECKING:
    from lookalike.records import SearchResult


def search(
    images: Annotated[
        list[Path] | None, Argument(metavar="[IMAGE]...", help="Image files.")
    ] = None,
    ids: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="A stored item. May be repeated.")
    ] = None,
    k: Annotated[int, Option("-k", metavar="N", help="Hits for each query.")] = DEFAULT_HITS,
    collection: CollectionName = None,
    runtime: RuntimeName = None,
    qdrant: Qdrant = None,
    config: Config = None,
    json: Json = False,
) -> None:
    """Rank the look-alikes of images or stored items."""
    from lookalike.records import ItemId, Query
    from lookalike.search.searcher import open_collection

    queries: list[Query] = [*(images or []), *map(ItemId, ids or [])]
    names = [*map(str, images or []), *(ids or [])]
    if not queries:
        raise InvalidInputError("Give an image file, or the --id of a stored item.")
    failed = False
    with open_collection(collection, runtime=runtime, qdrant=qdrant, config=config) as searcher:
        for name, outcome in zip(names, searcher.search_many(queries, k), strict=True):
            if isinstance(outcome, LookalikeError):
                failed = True
                complain(f"{name}: {outcome}")
                if json:
                    emit({"query": name, "error": str(outcome)})
            elif json:
                emit({"query": name, **_as_json(outcome)})
            else:
                _show(name, outcome, titled=len(names) > 1)
    if failed:
        raise Exit(1)


def _as_json(result: "SearchResult") -> dict[str, object]:
    hits = [
        vars(hit) | {"query_view": vars(hit.query_view), "item_view": vars(hit.item_view)}
        for hit in result.hits
    ]
    return {"version": result.version, "hits": hits}


def _show(name: str, result: "SearchResult", titled: bool) -> None:
    if titled:
        show(name)
    show_table(
        ("rank", "score", "query ~ item", "id"),
        (
            (rank, hit.score, f"{hit.query_view.kind} ~ {hit.item_view.kind}", hit.id)
            for rank, hit in enumerate(result.hits, 1)
        ),
    )
    if titled:
        show()

"""`lookalike search`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.limits import DEFAULT_HITS
from lookalike_services.cli import options
from lookalike_services.cli.hits import note_scope, report_writer, show_hits
from lookalike_services.cli.output import complain, emit, note, show

if TYPE_CHECKING:
    from lookalike.records import Query


def search(
    images: Annotated[list[Path] | None, Argument(metavar="IMAGE", help="Image files.")] = None,
    ids: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="A stored item. May be repeated.")
    ] = None,
    texts: Annotated[
        list[str] | None, Option("--text", metavar="WORDS", help="A description. May be repeated.")
    ] = None,
    k: Annotated[int, Option("-k", metavar="N", help="Hits for each query.")] = DEFAULT_HITS,
    crop: Annotated[
        str | None, Option(metavar="L,T,R,B", help="In pixels, or in fractions up to 1.")
    ] = None,
    part: Annotated[
        Literal["figure", "word"] | None, Option(help="Only this part of a mark.")
    ] = None,
    where: options.Filters = None,
    min_score: Annotated[
        float | None, Option(metavar="X", help="Rank by the direct score, down to this.")
    ] = None,
    fold: Annotated[bool, Option("--fold", help="Give copies of an image as one hit.")] = False,
    report: options.Report = None,
    collection: options.CollectionName = None,
    runtime: options.RuntimeName = None,
    qdrant: options.Qdrant = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Rank the look-alikes of images, stored items or words."""
    from lookalike.collection import open_collection
    from lookalike.records import Finding

    names, queries = _queries(images or [], ids or [], texts or [], crop, part)
    write_report, findings = report_writer(report), []
    failures: dict[str, LookalikeError] = {}
    with open_collection(collection, runtime=runtime, qdrant=qdrant, config=config) as opened:
        outcomes = opened.search_many(queries, k, where=where or (), min_score=min_score, fold=fold)
        for name, query, outcome in zip(names, queries, outcomes, strict=True):
            if isinstance(outcome, LookalikeError):
                failures[name] = outcome
                unknown = isinstance(query, Path) and not query.suffix and not query.exists()
                complain(f"{name}: {outcome}{'. For words, use --text.' if unknown else ''}")
                if json:
                    emit({"query": name, "error": str(outcome)})
                continue
            findings.append(Finding(name, query, outcome))
            if part and outcome.views[0].kind != part:
                note(f"{name} has no separate {part}, so the whole mark was searched.")
            if json:
                emit({"query": name, **vars(outcome)})
            else:
                if len(names) > 1:
                    show(name)
                show_hits(outcome.hits)
                if len(names) > 1:
                    show()
        if findings:
            version, scope = findings[0].result.version, findings[0].result.scope
            note_scope(scope)
            findings += [Finding.failure(*each, version, scope) for each in failures.items()]
            write_report(opened, findings)
    if failures:
        raise Exit(1)


def _queries(
    images: list[Path], ids: list[str], texts: list[str], crop: str | None, part: str | None
) -> tuple[list[str], list[Query]]:
    from lookalike.images.crop import parse_crop
    from lookalike.records import Crop, ItemId, Part, Text

    marks: list[Path | ItemId] = [*images, *map(ItemId, ids)]
    if not marks and (crop or part or not texts):
        raise InvalidInputError(
            "Give an image file, the --id of a stored item, or --text. Words have no crop or part."
        )
    cropped = [Crop(mark, parse_crop(crop)) if crop is not None else mark for mark in marks]
    queries: list[Query] = [Part(mark, part) if part else mark for mark in cropped]
    return [*map(str, images), *ids, *texts], [*queries, *map(Text, texts)]

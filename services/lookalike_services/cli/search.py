"""`lookalike search`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Exit, Option

from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.limits import DEFAULT_HITS
from lookalike_services.cli import options
from lookalike_services.cli.hits import note_scope, report_writer, show_hits
from lookalike_services.cli.output import complain, emit, note, show

if TYPE_CHECKING:
    from lookalike.records import Picture, Query


def search(
    images: Annotated[list[Path] | None, Argument(metavar="IMAGE", help="Image files.")] = None,
    ids: Annotated[
        list[str] | None, Option("--id", metavar="ID", help="A stored item. May be repeated.")
    ] = None,
    texts: Annotated[
        list[str] | None, Option("--text", metavar="WORDS", help="A description. May be repeated.")
    ] = None,
    names: Annotated[
        list[str] | None,
        Option("--name", metavar="TEXT", help="A name. Beside an image, it replaces its words."),
    ] = None,
    match: Annotated[
        Literal["similar", "exact", "starts-with", "contains", "wildcard"] | None,
        Option(help="How a name is compared.  [default: similar]"),
    ] = None,
    by: options.By = None,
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
    title: options.OnCover = "",
    client: options.OnCover = "",
    matter: options.OnCover = "",
    author: options.OnCover = "",
    collections: Annotated[
        list[str] | None,
        Option("--collection", "-c", metavar="NAME", help="May be repeated.  [default: default]"),
    ] = None,
    runtime: options.RuntimeName = None,
    qdrant: options.Qdrant = None,
    config: options.Config = None,
    json: options.Json = False,
) -> None:
    """Rank the look-alikes of images, names, stored items or descriptions."""
    from lookalike.collection import open_collection
    from lookalike.federation import Federation, distinct
    from lookalike.records import Finding

    pictures = _pictures(images or [], ids or [], texts or [], crop, part)
    titles, queries = zip(*_with_names(pictures, names or [], match, bool(where)), strict=True)
    write_report, findings = report_writer(report, title, client, matter, author), []
    settings: dict[str, Any] = {"runtime": runtime, "qdrant": qdrant, "config": config}
    each = (
        [open_collection(name, **settings) for name in distinct(collections or [])]
        if collections
        else [open_collection(**settings)]
    )
    failures: dict[str, LookalikeError] = {}
    with Federation(each) as opened:
        outcomes = opened.search_many(
            queries, k, where=where or (), min_score=min_score, fold=fold, by=by
        )
        for name, query, outcome in zip(titles, queries, outcomes, strict=True):
            if isinstance(outcome, LookalikeError):
                failures[name] = outcome
                unknown = isinstance(query, Path) and not query.suffix and not query.exists()
                complain(
                    f"{name}: {outcome}{'. For words, use --name or --text.' if unknown else ''}"
                )
                if json:
                    emit({"query": name, "error": str(outcome)})
                continue
            findings.append(Finding(name, query, outcome))
            if part and outcome.views and outcome.views[0].kind != part:
                note(f"{name} has no separate {part}, so the whole mark was searched.")
            if json:
                emit({"query": name, **vars(outcome)})
            else:
                if outcome.read:
                    note(f'Read in {name}: "{outcome.read}". --name corrects it.')
                if len(titles) > 1:
                    show(name)
                show_hits(outcome.hits, listing=query is None)
                if len(titles) > 1:
                    show()
        if findings:
            version, scope = findings[0].result.version, findings[0].result.scope
            note_scope(*(finding.result.scope for finding in findings))
            findings += [Finding.failure(*each, version, scope) for each in failures.items()]
            write_report(opened, findings)
    if failures:
        raise Exit(1)


def _pictures(
    images: list[Path], ids: list[str], texts: list[str], crop: str | None, part: str | None
) -> list[tuple[str, Picture]]:
    from lookalike.images.crop import parse_crop
    from lookalike.records import Crop, ItemId, Part, Text

    marks: list[Path | ItemId] = [*images, *map(ItemId, ids)]
    if not marks and (crop or part):
        raise InvalidInputError("Words have no crop or part. Give an image file or an --id.")
    cropped = [Crop(mark, parse_crop(crop)) if crop is not None else mark for mark in marks]
    queries: list[Picture] = [Part(mark, part) if part else mark for mark in cropped]
    return list(zip([*map(str, images), *ids, *texts], [*queries, *map(Text, texts)], strict=True))


def _with_names(
    pictures: Sequence[tuple[str, Picture]], names: list[str], match: str | None, filtered: bool
) -> Sequence[tuple[str, Query]]:
    """Each name alone is a query. Beside one picture, they are all that mark's."""
    from lookalike.records import Match, Name

    if match and not names:
        raise InvalidInputError("--match says how a name is compared. Add --name.")
    if names and len(pictures) > 1:
        raise InvalidInputError("A name belongs to one mark. Give it beside one image, or alone.")
    if not (names or pictures or filtered):
        raise InvalidInputError(
            "Give an image file, a --name, the --id of a stored item, --text or --where."
        )
    if names and pictures:
        return [(title, Name(names, each, match or Match.SIMILAR)) for title, each in pictures]
    named = [(name, Name(name, None, match or Match.SIMILAR)) for name in names]
    return named or pictures or [("The filters", None)]

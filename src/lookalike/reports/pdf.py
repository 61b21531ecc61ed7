"""The report as PDF/A, set by Typst in the machine's fonts."""

import dataclasses
import functools
import json
import unicodedata
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

import typst
from anyascii import anyascii

from lookalike.reports.layout import Report

_TEMPLATE = files("lookalike.reports").joinpath("report.typ").read_bytes()
_NO_FONT = (
    "This machine has no font for some characters. They are given in Latin letters, in square "
    "brackets. Install the Noto fonts, or use the HTML report."
)
_fonts = functools.cache(typst.Fonts)


def pdf_report(report: Report) -> bytes:
    """The texts reach Typst as JSON, so none of them is ever read as its markup."""
    content = dataclasses.asdict(dataclasses.replace(report, pictures=[]))
    characters = sorted(set(json.dumps(content, ensure_ascii=False)) | set(map(chr, range(32))))
    dropped = {c: " " * c.isspace() for c in characters if _is_control(c)}
    missing = _unprintable([c for c in characters if not c.isascii() and c not in dropped])
    content["notices"] += [_NO_FONT] * bool(missing)
    spelled = str.maketrans(dropped | {c: f"[{anyascii(c) or '?'}]" for c in missing})
    with TemporaryDirectory() as folder:
        for place, jpeg in enumerate(report.pictures):
            Path(folder, f"{place}.jpg").write_bytes(jpeg)
        return _compiled(_TEMPLATE, _translated(content, spelled), folder)


def _is_control(character: str) -> bool:
    invisible = unicodedata.category(character) in ("Cc", "Cs") or character in "\ufeff\ufffe"
    return invisible and character != "\n"


def _unprintable(characters: Sequence[str]) -> list[str]:
    """PDF/A allows no character without a glyph, so Typst's refusals tell which those are."""
    try:
        _compiled(b"#json(bytes(sys.inputs.content))", " ".join(characters))
    except typst.TypstError:
        if (half := len(characters) // 2) == 0:
            return list(characters)
        return _unprintable(characters[:half]) + _unprintable(characters[half:])
    return []


def _translated(content: Any, table: dict[int, str]) -> Any:
    match content:
        case str():
            return content.translate(table)
        case dict():
            return {key: _translated(value, table) for key, value in content.items()}
        case list() | tuple():
            return [_translated(each, table) for each in content]
    return content


def _compiled(source: bytes, content: object, root: str | None = None) -> bytes:
    inputs = {"content": json.dumps(content)}
    compiler = typst.Compiler(source, root=root, font_paths=_fonts(), sys_inputs=inputs)
    return cast(bytes, compiler.compile(pdf_standards="a-2b"))

"""Telling an XML file's format, cutting it into pieces, and parsing those.

No document type is ever applied, so no entity is expanded and nothing outside a file is loaded.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple, NoReturn
from xml.etree import ElementTree
from xml.parsers import expat

from lookalike.errors import InvalidInputError
from lookalike.ingest.offices import euipo, st66, st96, uspto
from lookalike.ingest.offices.record import BadRecordError, OfficeRecord
from lookalike.ingest.sources.files import Failure, is_html
from lookalike.limits import MAX_RECORD_BYTES

# A new office is a module with `ROOTS` and `records`, and a word here.
_READERS: dict[str, Callable[[ElementTree.Element], Iterator[OfficeRecord]]] = {
    root: module.records for module in (uspto, st66, st96, euipo) for root in module.ROOTS
}
PIECE_BYTES = 4 * 2**20
_START, _END = b"<%s>" % uspto.RECORD, b"</%s>" % uspto.RECORD
_NUMBER = re.compile(rb"<serial-number>\s*(\w{1,20})")
_FLAGS = re.compile(rb"(?:<[^>]++(?<=-in)>[TF]</[^>]++>\s*+)++")
_HTML = "it is an HTML page, most likely from a download that failed"
_TOO_LARGE = f"a record is larger than the limit of {MAX_RECORD_BYTES // 2**20} MiB"


class BadFileError(InvalidInputError):
    """The rest of a file cannot be read."""


class ForeignFileError(BadFileError):
    """It is no office's file, and no failed download of one."""


class Piece(NamedTuple):
    """A whole document, or some whole records of one that has many."""

    name: str
    root: str
    encoding: str
    data: bytes


class Parsed(NamedTuple):
    """The records that could be read, by file, and the records and files that could not."""

    records: list[tuple[str, OfficeRecord]]
    failures: list[Failure]
    broken: list[Failure]


def cut(name: str, file: IO[bytes]) -> Iterator[Piece]:
    data = file.read(PIECE_BYTES)
    root, encoding = _root(data)
    if root.lower().endswith("html"):
        raise BadFileError(_HTML)
    if root not in _READERS:
        raise ForeignFileError(f"its root <{root[:200]}> is of no format of the USPTO or the EUIPO")
    if root not in uspto.ROOTS:
        if len(data := data + file.read(MAX_RECORD_BYTES)) > MAX_RECORD_BYTES:
            raise BadFileError(_TOO_LARGE)
        yield Piece(name, root, encoding, data)
        return
    while True:
        before, end, data = data.rpartition(_END)
        if end:
            yield Piece(name, root, encoding, before)
        elif len(data) > MAX_RECORD_BYTES:  # `parse` reports it, from what is kept here.
            data = data[: data.find(_START) + 1024] + b"\0" + data[-1024:]
        if not (more := file.read(PIECE_BYTES)):
            break
        data += more
    if _START in data or not data.rstrip().endswith(b"</%s>" % root.encode()):
        raise BadFileError("it is cut off. The records before that were read. Download it again")


def parse(pieces: Sequence[Piece]) -> Parsed:
    parsed = Parsed([], [], [])
    for name, root, encoding, data in pieces:
        many = root in uspto.ROOTS
        for part in _records(data) if many else [data]:
            try:
                element = _element(part, encoding) if many else _without_namespaces(part)
                found = [(name, record) for record in _READERS[root](element)]
                if not found:
                    raise BadRecordError("it holds no mark")
                parsed.records.extend(found)
            except (ElementTree.ParseError, ValueError) as error:
                number = _NUMBER.search(part) if many else None
                where = f"{name}, record {number[1].decode() if number else '?'}" if many else name
                (parsed.failures if many else parsed.broken).append(Failure(where, _cause(error)))
    return parsed


def _records(data: bytes) -> Iterator[bytes]:
    """One that has lost its end tag stops where the next begins."""
    for record in data.split(_START)[1:]:
        record = record.partition(_END)[0]
        for tag in uspto.SKIPPED:
            if (start := record.find(b"<%s>" % tag)) >= 0:
                end = record.find(b"</%s>" % tag, start)
                record = record[:start] + record[end + len(tag) + 3 :] if end >= 0 else record
        yield _without_flags(record)


def _without_flags(record: bytes) -> bytes:
    """A header has sixty flags of T or F in a row, which take two fifths of the time to parse."""
    first = record.find(b"-in>")
    start = record.rfind(b"<", 0, max(first, 0))
    flags = _FLAGS.match(record, start) if start >= 0 else None
    return record[:start] + record[flags.end() :] if flags else record


def _element(record: bytes, encoding: str) -> ElementTree.Element:
    if b"\0" in record:
        raise BadRecordError(f"it holds a zero byte, or {_TOO_LARGE}")
    parser = ElementTree.XMLParser(encoding=encoding)
    return ElementTree.fromstring(b"".join((_START, record, _END)), parser)


def _without_namespaces(document: bytes) -> ElementTree.Element:
    root = ElementTree.fromstring(document)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.attrib = {key.rpartition("}")[2]: value for key, value in element.items()}
    return root


def _cause(error: Exception) -> str:
    if not isinstance(error, ElementTree.ParseError):
        return str(error)
    endings = expat.errors.XML_ERROR_NO_ELEMENTS, expat.errors.XML_ERROR_UNCLOSED_TOKEN
    cause = expat.ErrorString(error.code)
    return "it is cut off" if cause in endings else f"its XML is broken ({cause})"


def _root(start: bytes) -> tuple[str, str]:
    """The first element's name and the encoding. All declarations come before that element."""
    parser, encodings = expat.ParserCreate(namespace_separator="}"), ["utf-8"]

    def found(name: str, _: object) -> NoReturn:
        raise StopIteration(f"{{{name}" if "}" in name else name)

    def refuse(*_: object) -> NoReturn:
        raise ForeignFileError("it declares entities, which no office does. None is ever loaded")

    parser.StartElementHandler, parser.EntityDeclHandler = found, refuse
    parser.XmlDeclHandler = lambda _, encoding, __: encodings.append(encoding or "utf-8")
    try:
        parser.Parse(start, True)
    except StopIteration as stop:
        return stop.value, encodings[-1]
    except BadFileError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        if is_html(start):
            raise BadFileError(_HTML) from error
        raise ForeignFileError(f"it is cut off, or no XML ({error})") from error
    raise AssertionError("A document has a root.")

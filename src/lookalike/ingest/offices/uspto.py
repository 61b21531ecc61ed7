"""The USPTO's daily and annual files."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lookalike.ingest.offices import us
from lookalike.ingest.offices.record import OfficeRecord, codes, date, text, texts

ROOTS = ("trademark-applications-daily",)
RECORD = b"case-file"
# Most of a record's bytes, and of no use here.
SKIPPED = (
    b"case-file-event-statements",
    b"madrid-international-filing-requests",
    b"prior-registration-applications",
    b"foreign-applications",
    b"correspondent",
)


def records(case: Element) -> Iterator[OfficeRecord]:
    header, names, goods = case.find("case-file-header"), list[str](), []
    for statement in _each(case, "case-file-statements"):
        kind, words = text(statement, "type-code"), text(statement, "text")
        if kind.startswith("GS"):
            goods.append(words)
        elif kind.startswith("PM"):
            names += map(str.strip, words.split(";"))
        elif kind.startswith("TLIT"):
            names += us.transliterations(words)
    classes = (
        (number, text(each, "status-code"))
        for each in _each(case, "classifications")
        for number in texts(each, "international-code")
    )
    parties = (
        (text(x, "party-type"), text(x, "party-name")) for x in _each(case, "case-file-owners")
    )
    cells = us.status(text(header, "status-code")) | {
        "class": us.active_classes(classes),
        "owner": us.owners(parties),
        "filed": date(text(header, "filing-date")),
        "design_code": codes(text(each, "code") for each in _each(case, "design-searches")),
        "goods": us.goods(goods),
    }
    yield OfficeRecord.of(
        "US",
        text(case, "serial-number"),
        dates=(text(case, "transaction-date"), text(header, "status-date")),
        names=[text(header, "mark-identification"), *names],
        cells=cells,
    )


def _each(case: Element, group: str) -> Iterator[Element]:
    return (element for parent in case.findall(group) for element in parent)

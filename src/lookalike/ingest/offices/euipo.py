"""The EUIPO's open data, a dialect of ST.66.

An opposition repeats some of a mark's elements for the earlier mark, so every path starts at the
mark's own children.
"""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lookalike.ingest.offices.record import (
    DEAD,
    LIVE,
    UNKNOWN,
    OfficeRecord,
    classes,
    codes,
    date,
    listed,
    text,
    texts,
)

ROOTS = ("{http://euipo.europa.eu/trademark/data}Transaction",)
# Without a first word "Application" or "Registration".
_STATUSES = dict.fromkeys(("refused", "withdrawn", "cancelled", "surrendered", "expired"), DEAD)
_STATUSES |= dict.fromkeys(("filed", "under examination", "accepted", "published", "opposed"), LIVE)
_STATUSES |= dict.fromkeys(
    ("registered", "pending", "appeal pending", "cancellation pending"), LIVE
)


def records(root: Element) -> Iterator[OfficeRecord]:
    produced = text(root, "TransactionHeader//RequestProducerDateTime")
    return (_record(mark, produced) for mark in root.iterfind(".//TradeMarkDetails/TradeMark"))


def _record(mark: Element, produced: str) -> OfficeRecord:
    descriptions = mark.findall("GoodsServicesDetails//ClassDescription")
    status, language = text(mark, "MarkCurrentStatusCode"), text(mark, "ApplicationLanguageCode")
    state = status.lower().removeprefix("application ").removeprefix("registration ")
    cells = {
        "class": classes(text(each, "ClassNumber") for each in descriptions),
        "status": _STATUSES.get(state, UNKNOWN),
        "office_status": status,
        "owner": listed(texts(mark, "ApplicantDetails/*/Identifier")),
        "filed": date(text(mark, "ApplicationDate")),
        "vienna": codes(texts(mark, "MarkImageDetails//CategoryCode")),
        "goods": listed(_goods(each, language) for each in descriptions),
    }
    spelled = texts(mark, "WordMarkSpecification/MarkTransliteration")
    return OfficeRecord.of(
        text(mark, "RegistrationOfficeCode") or "EM",
        text(mark, "ApplicationNumber"),
        dates=(produced, text(mark, "MarkCurrentStatusDate")),
        names=[text(mark, "WordMarkSpecification/MarkVerbalElementText"), *spelled],
        cells=cells,
        paths=(x.removeprefix("file://") for x in texts(mark, "MarkImageDetails//MarkImageURI")),
        deleted=mark.get("operationCode", "").lower() == "delete",
    )


def _goods(description: Element, language: str) -> str:
    """In English, or else in the language of the application."""
    versions = description.findall("GoodsServicesDescription")
    by_language = {each.get("languageCode"): text(each, ".") for each in versions}
    return (
        by_language.get("en") or by_language.get(language) or next(iter(by_language.values()), "")
    )

"""The USPTO's TSDR in WIPO's ST.96."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lookalike.ingest.offices import us
from lookalike.ingest.offices.record import OfficeRecord, codes, date, text, texts

ROOTS = ("{http://www.wipo.int/standards/XMLSchema/ST96/Trademark}TrademarkTransaction",)
_WORDS = "MarkRepresentation/MarkReproduction/WordMarkSpecification"


def records(root: Element) -> Iterator[OfficeRecord]:
    return map(_record, root.iterfind(".//TrademarkBag/Trademark"))


def _record(mark: Element) -> OfficeRecord:
    groups = mark.findall("GoodsServicesBag/GoodsServices")
    classes = (
        (number, text(group, ".//NationalStatusCode"))
        for group in groups
        for number in texts(
            group, ".//GoodsServicesClassification[ClassificationKindCode='Nice']/ClassNumber"
        )
        or texts(group, ".//ClassDescription/ClassNumber")
    )
    parties = (
        (
            each.get("sequenceNumber", ""),
            text(each, ".//EntityName") or text(each, ".//PersonFullName"),
        )
        for each in mark.iterfind("ApplicantBag/Applicant")
    )
    cells = us.status(text(mark, "MarkCurrentStatusCode")) | {
        "class": us.active_classes(classes),
        "owner": us.owners(parties),
        "filed": date(text(mark, "ApplicationDate")),
        "design_code": codes(texts(mark, "MarkRepresentation//NationalDesignSearchCode")),
        "goods": us.goods(texts(mark, "GoodsServicesBag//GoodsServicesDescriptionText")),
    }
    spelled = us.transliterations(text(mark, f"{_WORDS}/MarkTransliteration"))
    return OfficeRecord.of(
        text(mark, "RegistrationOfficeCode"),
        text(mark, "ApplicationNumber/ApplicationNumberText"),
        dates=[text(mark, "MarkCurrentStatusDate"), *texts(mark, ".//MarkEventDate")],
        names=[text(mark, f"{_WORDS}/MarkVerbalElementText"), *spelled],
        cells=cells,
    )

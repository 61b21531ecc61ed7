"""The USPTO's TSDR in WIPO's ST.66."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from lookalike.ingest.offices import us
from lookalike.ingest.offices.record import OfficeRecord, codes, date, text, texts

ROOTS = ("{http://www.wipo.int/standards/XMLSchema/trademarks}Transaction",)


def records(root: Element) -> Iterator[OfficeRecord]:
    for data in root.iter("TransactionData"):
        parties = [
            (text(each, ".//PartyTypeCode"), text(each, ".//FreeFormatNameLine"))
            for each in data.iterfind("ApplicantDetails/Applicant")
        ]
        for mark in data.iterfind("TradeMarkDetails/TradeMark"):
            yield _record(mark, us.owners(parties))


def _record(mark: Element, owner: str) -> OfficeRecord:
    descriptions = mark.findall("GoodsServicesDetails//ClassDescription")
    classes = ((text(x, "ClassNumber"), text(x, "ClassNumberStatusCode")) for x in descriptions)
    cells = us.status(text(mark, "MarkCurrentStatusCode")) | {
        "class": us.active_classes(classes),
        "owner": owner,
        "filed": date(text(mark, "ApplicationDate")),
        "design_code": codes(texts(mark, ".//DesignSearchCode") + texts(mark, ".//CategoryCode")),
        "goods": us.goods(text(each, "GoodsServicesDescription") for each in descriptions),
    }
    spelled = us.transliterations(text(mark, "WordMarkSpecification/MarkTransliteration"))
    return OfficeRecord.of(
        text(mark, "RegistrationOfficeCode"),
        text(mark, "ApplicationNumber"),
        dates=[text(mark, "MarkCurrentStatusDate"), *texts(mark, ".//MarkEventDate")],
        names=[text(mark, "WordMarkSpecification/MarkVerbalElementText"), *spelled],
        cells=cells,
    )

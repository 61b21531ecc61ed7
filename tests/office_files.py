"""Invented records in the offices' formats."""

from xml.sax.saxutils import escape

PROLOG = '<?xml version="1.0" encoding="utf-8"?>\n'


def case_file(number, name="ACME", day="20240105", status="630", more=""):
    return f"""<case-file>
      <serial-number>{number}</serial-number><transaction-date>{day}</transaction-date>
      <case-file-header>
        <filing-date>20230131</filing-date><status-code>{status}</status-code>
        <trademark-in>T</trademark-in> <service-mark-in>F</service-mark-in>
        <mark-identification>{escape(name)}</mark-identification>
      </case-file-header>
      <case-file-event-statements><case-file-event-statement><code>NWAP</code>
      </case-file-event-statement></case-file-event-statements>{more}
    </case-file>"""


def group(name, member, *rows):
    cells = ("".join(f"<{k}>{escape(v)}</{k}>" for k, v in row.items()) for row in rows)
    return f"<{name}>{''.join(f'<{member}>{each}</{member}>' for each in cells)}</{name}>"


def daily(*cases, doctype="<!ELEMENT case-file (serial-number)>"):
    return (
        f"{PROLOG}<!DOCTYPE trademark-applications-daily [{doctype}]>\n"
        f"<trademark-applications-daily><action-keys>{''.join(cases)}</action-keys>"
        "</trademark-applications-daily>\n"
    ).encode()


def st66(number, name="ACME"):
    owners = "".join(
        f"<Applicant><Name><FreeFormatNameLine>{owner}</FreeFormatNameLine></Name>"
        f"<ApplicantExt><x:PartyTypeCode>{kind}</x:PartyTypeCode></ApplicantExt></Applicant>"
        for kind, owner in ((10, "First Ltd"), (30, "Acme Inc"))
    )
    return f"""{PROLOG}<Transaction xmlns="http://www.wipo.int/standards/XMLSchema/trademarks"
      xmlns:x="urn:us:gov:doc:uspto:trademark:status"><TransactionData><TradeMarkDetails><TradeMark>
      <RegistrationOfficeCode>US</RegistrationOfficeCode>
      <ApplicationNumber>{number}</ApplicationNumber>
      <ApplicationDate>2000-05-09-04:00</ApplicationDate>
      <MarkCurrentStatusCode>702</MarkCurrentStatusCode>
      <MarkCurrentStatusDate>2010-09-08-04:00</MarkCurrentStatusDate>
      <WordMarkSpecification><MarkVerbalElementText>{name}</MarkVerbalElementText>
      <MarkTransliteration/></WordMarkSpecification>
      <GoodsServicesDetails><GoodsServices><ClassDescription><ClassNumber>009</ClassNumber>
      <GoodsServicesDescription>Anvils</GoodsServicesDescription></ClassDescription></GoodsServices>
      </GoodsServicesDetails></TradeMark></TradeMarkDetails>
      <ApplicantDetails>{owners}</ApplicantDetails></TransactionData></Transaction>""".encode()


def st96(number, name="ACME"):
    return f"""{PROLOG}<t:TrademarkTransaction
      xmlns:t="http://www.wipo.int/standards/XMLSchema/ST96/Trademark"
      xmlns:c="http://www.wipo.int/standards/XMLSchema/ST96/Common"><t:TrademarkBag><t:Trademark>
      <c:RegistrationOfficeCode>US</c:RegistrationOfficeCode>
      <c:ApplicationNumber><c:ApplicationNumberText>{number}</c:ApplicationNumberText>
      </c:ApplicationNumber><t:ApplicationDate>2000-05-09-04:00</t:ApplicationDate>
      <t:MarkCurrentStatusCode>702</t:MarkCurrentStatusCode>
      <t:MarkRepresentation><t:MarkReproduction><t:WordMarkSpecification>
      <t:MarkVerbalElementText>{name}</t:MarkVerbalElementText>
      </t:WordMarkSpecification></t:MarkReproduction></t:MarkRepresentation>
      <t:GoodsServicesBag><t:GoodsServices><t:ClassDescription><t:ClassNumber>009</t:ClassNumber>
      <t:GoodsServicesDescriptionText>Anvils</t:GoodsServicesDescriptionText></t:ClassDescription>
      </t:GoodsServices></t:GoodsServicesBag>
      <t:ApplicantBag><t:Applicant c:sequenceNumber="30">
      <c:LegalEntityName>CORPORATION</c:LegalEntityName>
      <c:Name><c:EntityName>Acme Inc</c:EntityName>
      </c:Name></t:Applicant></t:ApplicantBag>
      </t:Trademark></t:TrademarkBag></t:TrademarkTransaction>""".encode()


def euipo(number, name="ACME", day="2024-01-05", status="Registered", operation="Insert"):
    return f"""{PROLOG}<Transaction xmlns="http://euipo.europa.eu/trademark/data">
      <TradeMarkDetails><TradeMark operationCode="{operation}">
      <OppositionDetails><Opposition><ApplicationNumber>999</ApplicationNumber>
      <MarkVerbalElementText>OPPONENT</MarkVerbalElementText></Opposition></OppositionDetails>
      <RegistrationOfficeCode>EM</RegistrationOfficeCode>
      <ApplicationNumber>{number}</ApplicationNumber><ApplicationDate>2020-04-08</ApplicationDate>
      <MarkCurrentStatusCode>{status}</MarkCurrentStatusCode>
      <MarkCurrentStatusDate>{day}</MarkCurrentStatusDate>
      <WordMarkSpecification><MarkVerbalElementText>{name}</MarkVerbalElementText>
      </WordMarkSpecification><MarkImageDetails><MarkImage>
      <MarkImageURI>file://018/222/{number}/000{number}.JPG</MarkImageURI>
      <CategoryCode>01.15.21</CategoryCode></MarkImage></MarkImageDetails>
      <GoodsServicesDetails><ClassDescription><ClassNumber>41</ClassNumber>
      <GoodsServicesDescription languageCode="fr">Théâtre</GoodsServicesDescription>
      <GoodsServicesDescription languageCode="en">Theatre</GoodsServicesDescription>
      </ClassDescription></GoodsServicesDetails>
      <ApplicantDetails><ApplicantKey><Identifier>107</Identifier></ApplicantKey></ApplicantDetails>
      </TradeMark></TradeMarkDetails></Transaction>""".encode()

"""What a report says and in which order. The HTML and the PDF templates both set this."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from lookalike.records import Copy, Cover, Finding, Hit, Name, Review, Risk, Role, Text
from lookalike.reports import wording
from lookalike.reports.pictures import Pictures
from lookalike.storage.snapshot import Snapshot
from lookalike.text.roles import cell_with, role_of

type Fact = tuple[str, str]

_PREAMBLE = (
    "Closeness measures how alike two marks look, read or sound, and is no legal opinion. "
    "A mark that is not listed may still be similar."
)


@dataclass(frozen=True)
class Side:
    """One of two marks side by side. `picture` is a place in `Report.pictures`."""

    picture: int | None
    words: str


@dataclass(frozen=True)
class Row:
    """`records` are those of the hit's items, less what its name and its summary say."""

    rank: int
    mark: Side
    name: str
    summary: str
    likeness: str
    reason: str
    risk: str
    note: str
    records: list[list[Fact]]


@dataclass(frozen=True)
class Section:
    heading: str
    query: Side
    facts: list[Fact]
    notices: list[str]
    rows: list[Row]
    outcome: str


@dataclass(frozen=True)
class Report:
    """`facts` and `notices` hold for every section. `quiet` names marks that need none."""

    title: str
    author: str
    cover: list[Fact]
    preamble: str
    facts: list[Fact]
    notices: list[str]
    sections: list[Section]
    quiet: list[str]
    pictures: list[bytes]


def lay_out(
    findings: Sequence[Finding], cover: Cover, snapshots: Sequence[Snapshot], now: datetime
) -> Report:
    writer = _Writer(snapshots, now)
    made = [finding for finding in findings if not finding.failed] or findings
    facts = _shared([writer.facts(finding) for finding in made])
    notices = _shared([_notices(finding) for finding in made])
    sections = [writer.section(finding, facts, notices) for finding in findings]
    asked = (finding.query is not None for finding in findings)
    quiet = [
        not (has_query or each.rows or each.facts or each.notices or finding.failed)
        for has_query, each, finding in zip(asked, sections, findings, strict=True)
    ]
    given = {"Client": cover.client, "Matter": cover.matter, "Author": cover.author}
    given |= {"Date": wording.moment(now), "Result": _result(findings)}
    return Report(
        title=cover.title.strip() or "Trademark search report",
        author=cover.author,
        cover=[(label, text) for label, text in given.items() if text.strip()],
        preamble=_PREAMBLE,
        facts=facts,
        notices=notices,
        sections=[each for each, is_quiet in zip(sections, quiet, strict=True) if not is_quiet],
        quiet=[each.heading for each, is_quiet in zip(sections, quiet, strict=True) if is_quiet],
        pictures=list(writer.pictures),
    )


class _Writer:
    def __init__(self, snapshots: Sequence[Snapshot], now: datetime) -> None:
        self._draw, self._now = Pictures(snapshots), now
        fields = {f.name.casefold(): f for each in snapshots[::-1] for f in each.version.fields}
        self._fields = list(fields.values())
        self._order = {field.name: field.number for field in snapshots[0].version.fields}
        self.pictures: dict[bytes, int] = {}

    def facts(self, finding: Finding) -> list[Fact]:
        scope, version = finding.result.scope, finding.result.version
        filters = [wording.filter_in_words(each, self._fields) for each in scope.where]
        searched = scope.searched or self._now
        age = wording.age(scope.updated, searched)
        facts = {
            "Searched": wording.moment(searched),
            "Compared": "\n".join(wording.restrictions(finding)),
            "Filters": "\n".join(filters) or "none",
            "Collection": f"{scope.collection}, version {version}, {scope.items:,} items",
            "Data as of": f"{wording.moment(scope.updated)} ({age})",
            "Not searched": "" if scope.caveat() else "0 records",
        }
        return [(label, text) for label, text in facts.items() if text]

    def section(self, finding: Finding, facts: list[Fact], notices: list[str]) -> Section:
        """Without the `facts` and `notices` that head the report."""
        asked, failed = finding.query, finding.failed
        words = " / ".join(asked.texts) if isinstance(asked, Name) else ""
        described = subject.words if isinstance(subject := wording.subject(asked), Text) else ""
        picture = self._place(self._draw.of_query(finding))
        unseen = picture is None and asked is not None and finding.name
        return Section(
            heading=finding.name,
            query=Side(picture, words or described or unseen or ""),
            facts=[fact for fact in self.facts(finding) if fact not in facts and not failed],
            notices=[notice for notice in _notices(finding) if notice not in notices],
            rows=[self._row(*each, finding.result.scope.collection) for each in finding.reviewed()],
            outcome="" if failed or finding.result.hits else "No hits are listed.",
        )

    def _row(self, hit: Hit, review: Review, searched: str) -> Row:
        name = next(iter(hit.names), "") or hit.read or posixpath.basename(hit.id)
        picture = self._place(self._draw.of_hit(hit))
        classes = cell_with(Role.CLASS, hit.metadata).replace(";", ",")
        number = cell_with(Role.NUMBER, hit.metadata).partition(";")[0] or hit.id
        summary = (
            number,
            cell_with(Role.STATUS, hit.metadata),
            classes and f"class{'es' * (',' in classes)} {classes}",
            f"in {hit.collection}" if hit.collection not in ("", searched) else "",
        )
        shown = [(role, cell_with(role, hit.metadata)) for role in (Role.CLASS, Role.STATUS)]
        records = [self._cells(each) for each in hit.records()]
        records[0] = [
            (label, cell)
            for label, cell in records[0]
            if cell not in (name, number) and (role_of(label), cell) not in shown
        ]
        return Row(
            rank=review.rank,
            mark=Side(picture, "" if picture is not None else "removed" if hit.digest else name),
            name=name,
            summary=" \u00b7 ".join(filter(None, summary)),
            likeness=wording.likeness(hit),
            reason=wording.sentence(hit.reason),
            risk=Risk(review.risk),
            note=review.note,
            records=records,
        )

    def _cells(self, item: Copy) -> list[Fact]:
        """As the table had its columns."""
        return [
            ("id", item.id),
            *sorted(item.cells().items(), key=lambda c: self._order.get(c[0], -1)),
        ]

    def _place(self, jpeg: bytes | None) -> int | None:
        return self.pictures.setdefault(jpeg, len(self.pictures)) if jpeg else None


def _notices(finding: Finding) -> list[str]:
    caveat = "" if finding.failed else finding.result.scope.caveat()
    return list(filter(None, (finding.note, caveat)))


def _shared[T](lists: Sequence[list[T]]) -> list[T]:
    return [each for each in lists[0] if all(each in other for other in lists)]


def _result(findings: Sequence[Finding]) -> str:
    risks = Counter(review.risk for finding in findings for _, review in finding.reviewed())
    failed = sum(finding.failed for finding in findings)

    def parts() -> Iterator[str]:
        searched = wording.count(len(findings) - failed, "mark")
        yield f"{wording.count(risks.total(), 'hit')} listed for {searched}"
        yield from (
            f"{risks[risk]:,} of {risk} risk" for risk in reversed(Risk) if risk and risks[risk]
        )
        if failed:
            yield f"{failed:,} not searched"

    return "; ".join(parts())

"""A mark that was found, as a hit with its evidence."""

from collections.abc import Container
from dataclasses import dataclass
from typing import NamedTuple

from lookalike.catalog.marks import File, StoredMark
from lookalike.limits import DEFAULT_FALSE_MATCHES, FALLBACK_WATCH_SCORE
from lookalike.records import Copy, Hit, Match, View
from lookalike.search.calibration import Background
from lookalike.search.criteria import Criteria
from lookalike.search.fusion import RARE, STRONG_NAME
from lookalike.search.question import Question
from lookalike.search.ranking import Found, Pictured, Worded
from lookalike.search.reasons import name_reason
from lookalike.search.scoring import COPY, best_pair, copy_score
from lookalike.storage.snapshot import Snapshot
from lookalike.text.names import caseless
from lookalike.text.reading import plain

# The weaker kind of evidence is named too if it has this share of the stronger one's score.
_WORTH_NAMING = 0.5
# In 10,000.
_ALIKE = 30
# The most false matches of each closeness, and its least score where they cannot be counted.
_CLOSENESS = {
    "very close": (RARE, COPY),
    "close": (DEFAULT_FALSE_MATCHES, FALLBACK_WATCH_SCORE),
    "some likeness": (100, 0.3),
}


class Compared(NamedTuple):
    """The most alike views of two images, their direct score, and its false matches."""

    score: float = 0
    query_view: View | None = None
    item_view: View | None = None
    false_matches: float | None = None


@dataclass(frozen=True)
class HitMaker:
    question: Question
    criteria: Criteria
    background: Background | None
    fold: bool

    def __call__(self, found: Found, seen: Container[str]) -> Hit:
        """If copies are folded, it stands for those that have not been `seen`."""
        copies = self._copies(found, seen) if self.fold else ()
        return as_hit(
            found,
            self._compared(found.picture),
            self.criteria.snapshot,
            self.question.match,
            copies,
        )

    def _compared(self, picture: Pictured | None) -> Compared:
        if not (picture and (asked := self.question.picture)):
            return Compared()
        stored = self.criteria.snapshot.embedding(picture.image)
        direct, mine, theirs = best_pair(asked.embedding, stored, picture.image == asked.own)
        chance = self.background.false_matches(direct) if self.background else None
        direct = direct if self.question.scoring.neighbours else picture.score
        return Compared(direct, mine, theirs, chance)

    def _copies(self, found: Found, seen: Container[str]) -> tuple[Copy, ...]:
        mark, file = found.mark, _shown(found)
        image = self.criteria.snapshot.image_with(file.digest) if file else None
        sharing = () if image is None else self.criteria.passing(image)
        others = [each for each, _ in sharing if each.id != mark.id and each.id not in seen]
        return tuple(Copy(each.id, each.record, each.names) for each in (mark, *others))


def as_hit(
    found: Found,
    compared: Compared,
    snapshot: Snapshot,
    match: Match = Match.SIMILAR,
    copies: tuple[Copy, ...] = (),
) -> Hit:
    (mark, score, picture, wording), file = found, _shown(found)
    chances = compared.false_matches, wording.false_matches if wording else None
    chance = min((each for each in chances if each is not None), default=None)
    is_copy = compared.score >= copy_score(snapshot.encoder.record)
    matched = _as_written(mark, wording) if wording else ""
    return Hit(
        id=mark.id,
        score=score,
        direct_score=compared.score,
        digest=file.digest.hex() if file else "",
        query_view=compared.query_view,
        item_view=compared.item_view,
        metadata=mark.record,
        copies=copies,
        false_matches=chance,
        names=mark.names,
        picture_score=picture.score if picture else None,
        name_score=wording.score if wording else None,
        matched_name=matched,
        reason=_reason(found, matched, is_copy, compared.false_matches, match),
        read=plain(file.words or "") if file else "",
        collection=snapshot.folder.name,
        closeness=_closeness(found, is_copy, chance),
    )


def _shown(found: Found) -> File | None:
    picture = found.picture
    return next((f for f in found.mark.images if not picture or f.digest == picture.digest), None)


def _closeness(found: Found, is_copy: bool, chance: float | None) -> str:
    """A copy and a strong name are very close, however many marks are as alike."""
    if not (found.picture or found.wording):
        return ""
    strong = is_copy or (found.wording and found.wording.score >= STRONG_NAME)
    for closeness, (most, least) in _CLOSENESS.items():
        if strong or (found.score >= least if chance is None else chance <= most):
            return closeness
    return "faint"


def _as_written(mark: StoredMark, wording: Worded) -> str:
    texts = (text for text, read in mark.wordings() if read == wording.read)
    return next((text for text in texts if caseless(text) == wording.text), wording.text)


def _reason(found: Found, matched: str, is_copy: bool, looks: float | None, match: Match) -> str:
    """`looks` is the picture's false matches."""
    reasons = []
    if picture := found.picture:
        alike = is_copy or (
            picture.score >= FALLBACK_WATCH_SCORE if looks is None else looks <= _ALIKE
        )
        how = "looks alike" if alike else "looks faintly alike"
        reasons.append((picture.score, "the same image" if picture.score == 1 else how))
    if wording := found.wording:
        source = f'read "{matched}"' if wording.read else "name"
        reasons.append((wording.score, f"{source}: {name_reason(wording.asked, matched, match)}"))
    reasons.sort(reverse=True)
    least = _WORTH_NAMING * reasons[0][0] if len(reasons) > 1 else -1
    return "; ".join(text for score, text in reasons if score >= least)

"""A mark that was found, as a hit with its evidence."""

from collections.abc import Container
from dataclasses import dataclass

from lookalike.catalog.marks import StoredMark
from lookalike.limits import FALLBACK_WATCH_SCORE
from lookalike.records import Copy, Hit, Match
from lookalike.search.calibration import Background
from lookalike.search.criteria import Criteria
from lookalike.search.question import Question
from lookalike.search.ranking import Found, Worded
from lookalike.search.reasons import name_reason
from lookalike.search.scoring import COPY, best_pair
from lookalike.text.names import caseless
from lookalike.text.reading import plain

# The weaker kind of evidence is named too if it has this share of the stronger one's score.
_WORTH_NAMING = 0.5
# In 10,000.
_ALIKE = 30


@dataclass(frozen=True)
class HitMaker:
    question: Question
    criteria: Criteria
    background: Background | None
    fold: bool

    def __call__(self, found: Found, seen: Container[str]) -> Hit:
        """If copies are folded, it stands for those that have not been `seen`."""
        mark, score, picture, wording = found
        snapshot, asked = self.criteria.snapshot, self.question.picture
        file = next((f for f in mark.images if not picture or f.digest == picture.digest), None)
        direct, mine, theirs, looks = 0.0, None, None, None
        chances = [wording.false_matches] if wording else []
        if picture and asked:
            stored, same = snapshot.embedding(picture.image), picture.image == asked.own
            direct, mine, theirs = best_pair(asked.embedding, stored, same)
            looks = self.background.false_matches(direct) if self.background else None
            direct = direct if self.question.scoring.neighbours else picture.score
        matched = _as_written(mark, wording) if wording else ""
        return Hit(
            id=mark.id,
            score=score,
            direct_score=direct,
            digest=file.digest.hex() if file else "",
            query_view=mine,
            item_view=theirs,
            metadata=mark.record,
            copies=self._copies(mark, file.digest if file else b"", seen) if self.fold else (),
            false_matches=min(
                (each for each in (*chances, looks) if each is not None), default=None
            ),
            names=mark.names,
            picture_score=picture.score if picture else None,
            name_score=wording.score if wording else None,
            matched_name=matched,
            reason=_reason(found, matched, looks, self.question.match),
            read=plain(file.words or "") if file else "",
            collection=snapshot.folder.name,
        )

    def _copies(self, mark: StoredMark, digest: bytes, seen: Container[str]) -> tuple[Copy, ...]:
        image = self.criteria.snapshot.image_with(digest)
        sharing = () if image is None else self.criteria.passing(image)
        others = [each for each, _ in sharing if each.id != mark.id and each.id not in seen]
        return tuple(Copy(each.id, each.record, each.names) for each in (mark, *others))


def _as_written(mark: StoredMark, wording: Worded) -> str:
    texts = (text for text, read in mark.wordings() if read == wording.read)
    return next((text for text in texts if caseless(text) == wording.text), wording.text)


def _reason(found: Found, matched: str, looks: float | None, match: Match) -> str:
    """`looks` is the picture's false matches."""
    reasons = []
    if picture := found.picture:
        alike = picture.score >= COPY or (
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

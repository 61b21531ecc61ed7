"""What a change has done to a mark or a file."""

from enum import StrEnum

from lookalike.catalog.draft import Draft


class Outcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    UNCHANGED = "unchanged"
    WITHHELD = "withheld"


def outcome_for(draft: Draft, id: str) -> Outcome:
    old, new = draft.before.get(id), draft.get(id)
    if not (new and new.present):
        return Outcome.WITHHELD
    if not (old and old.is_item):
        return Outcome.ADDED
    return Outcome.UNCHANGED if old.content == new.content else Outcome.UPDATED

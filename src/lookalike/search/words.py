"""Placing a description among a version's vectors."""

from lookalike.arrays import Floats
from lookalike.encoders.record import Scoring
from lookalike.errors import InvalidInputError
from lookalike.limits import MAX_TEXT_LENGTH
from lookalike.storage.snapshot import Snapshot

# Words score lower than images do, so their neighbours need a lower power to count.
WORDS_SCORING = Scoring(neighbours=6, power=2)


def embed_words(words: str, snapshot: Snapshot) -> Floats:
    record = snapshot.encoder.record
    if not record.siglip:
        raise InvalidInputError(f"The encoder {record.name} reads no words. Only marks does.")
    if len(words) > MAX_TEXT_LENGTH or not any(map(str.isalnum, words)):
        raise InvalidInputError(f"Describe the mark in 1 to {MAX_TEXT_LENGTH:,} characters.")
    from lookalike.encoders.text import text_encoder  # Other searches should not wait for it.

    text = words.encode(errors="replace").decode()
    features = text_encoder(record.siglip.weights, snapshot.folder.settings)(text)
    return snapshot.space.projection.direction(features, snapshot.gallery.vectors.shape[1])

"""What a query asks: a picture, some wordings, or both."""

from collections.abc import Sequence
from typing import NamedTuple

from lookalike.catalog.marks import StoredMark
from lookalike.encoders.record import Scoring
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.index.encoding import open_reader
from lookalike.limits import MAX_QUERY_NAMES
from lookalike.records import By, Crop, ItemId, Match, Name, Part, Picture, Query, Text, ViewKind
from lookalike.search.criteria import Criteria
from lookalike.search.embedder import Embedded, Embedder
from lookalike.search.words import WORDS_SCORING
from lookalike.storage.snapshot import Snapshot
from lookalike.text.reading import plain, wordings_of


class Question(NamedTuple):
    """With neither a picture nor wordings, it asks for whatever passes the filters.

    Attributes:
        wordings: each text, and whether it was read in an image.
        read: the words that were read in the query.
        described: the picture is a description in words.
    """

    wordings: Sequence[tuple[str, bool]] = ()
    match: Match = Match.SIMILAR
    read: str = ""
    picture: Embedded | None = None
    scoring: Scoring = Scoring()
    described: bool = False


def asks_with_wording(snapshot: Snapshot, by: By | None) -> bool:
    """By default a picture brings its words only under an encoder that reads."""
    return by is not By.PICTURE and (by is not None or snapshot.encoder.record.reads)


class Asker:
    def __init__(self, criteria: Criteria, by: By | None) -> None:
        self._criteria, self._snapshot, self._by = criteria, criteria.snapshot, by
        self._with_wording = asks_with_wording(self._snapshot, by)

    def __call__(self, queries: Sequence[Query]) -> list[Question | LookalikeError]:
        begun = list(map(self._begin, queries))
        pictures = [each[1] for each in begun if isinstance(each, tuple) and each[1] is not None]
        embedded = iter(Embedder(self._snapshot)(pictures))

        def finish(question: Question, picture: Picture | None) -> Question | LookalikeError:
            return question if picture is None else self._finish(question, picture, next(embedded))

        return [each if isinstance(each, LookalikeError) else finish(*each) for each in begun]

    def _begin(self, query: Query) -> tuple[Question, Picture | None] | LookalikeError:
        """All that needs no network, and the picture that is still to be embedded."""
        try:
            match query:
                case None if not self._criteria.scope.where:
                    raise InvalidInputError(
                        "A search needs an image, a name, an id, an embedding, a text or a filter."
                    )
                case Name(image=image) if self._by is By.PICTURE:
                    if image is None:
                        raise InvalidInputError("A name alone cannot be searched by picture.")
                    return Question(), image
                case Name(image=image, match=match):
                    named = Question([(text, False) for text in query.texts], Match(match))
                    return named, None if self._by is By.NAME else image
                case ItemId(id) | Part(ItemId(id), ViewKind.WORD):
                    return self._stored(self._snapshot.mark(id), query)
            return Question(), query
        except LookalikeError as error:
            return error

    def _stored(self, mark: StoredMark, query: Picture) -> tuple[Question, Picture | None]:
        if self._by is By.PICTURE or (mark.images and not self._with_wording):
            return Question(), query
        read = next((plain(file.words) for file in mark.images if file.words), "")
        question = Question(mark.wordings()[:MAX_QUERY_NAMES], read=read)
        alone = question.wordings and (self._by is By.NAME or not mark.images)
        return question, None if alone else query

    def _finish(
        self, question: Question, query: Picture, picture: Embedded | LookalikeError
    ) -> Question | LookalikeError:
        if isinstance(picture, LookalikeError):
            return picture
        only_figure = isinstance(query, Part) and query.kind == ViewKind.FIGURE
        if self._with_wording and picture.sheet and not (question.wordings or only_figure):
            try:
                reader = open_reader(self._snapshot.folder.settings)
            except LookalikeError as error:
                return error
            # Most words in a scene are not the mark's, and are not worth reading three times.
            readings = (
                [reader(picture.sheet)] if _is_scene(picture) else reader.carefully(picture.sheet)
            )
            texts = dict.fromkeys(text for each in readings for text in wordings_of(each))
            question = Question([(text, True) for text in texts], read=plain("".join(readings[:1])))
        if self._by is By.NAME:
            return (
                question
                if question.wordings
                else InvalidInputError("No words were read in it. Give its name.")
            )
        return question._replace(
            picture=picture,
            scoring=self._scoring(query, picture),
            described=isinstance(query, Text),
        )

    def _scoring(self, query: Picture, picture: Embedded) -> Scoring:
        scoring = (
            WORDS_SCORING if isinstance(query, Text) else self._snapshot.encoder.record.scoring
        )
        # The neighbours of a crop or a part would bring back what it leaves out, and those of a
        # scene whatever lies around the mark.
        scene = _is_scene(picture)
        if self._criteria.scope.min_score is not None or scene or isinstance(query, Crop | Part):
            return scoring.model_copy(update={"neighbours": 0})
        return scoring


def _is_scene(picture: Embedded) -> bool:
    return any(view.kind is ViewKind.REGION for view in picture.embedding.views)

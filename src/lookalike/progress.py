"""How a job tells its caller how far it is."""

from collections.abc import Callable

# Called with the name of a stage, the images done, and their total if the stage counts any.
type Progress = Callable[[str, int, int | None], None]


def unwatched(stage: str, done: int, total: int | None) -> None:
    """The progress of a job that nobody watches."""

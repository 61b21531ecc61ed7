"""Marks that are written and listed."""

from collections.abc import Iterable

from lookalike.images.files import images_of, readable_images
from lookalike.records import FieldKind, Listed, Mark, MarkPage, Misfit, Written
from lookalike.text.cells import as_cells, as_names, valid_unicode
from lookalike.v1 import lookalike_pb2 as pb
from lookalike.wire.convert import copy


def write_mark(mark: Mark) -> pb.NewMark:
    return _message(valid_unicode(Mark.checked(mark).id), mark, images_of(mark))


def write_watched(mark: Mark, failed: dict[str, str]) -> pb.NewMark:
    """Its id comes back in alerts, so it is not normalised."""
    return _message(mark.id.encode(errors="replace").decode(), mark, readable_images(mark, failed))


def _message(id: str, mark: Mark, images: Iterable[bytes]) -> pb.NewMark:
    return pb.NewMark(
        id=id, names=as_names(mark.names), images=images, metadata=as_cells(id, mark.metadata)
    )


def read_mark(message: pb.NewMark) -> Mark:
    return Mark(
        message.id,
        list(message.names),
        list(message.images),
        dict(sorted(message.metadata.items())),
    )


def write_written(written: Written) -> pb.Written:
    return copy(written, pb.Written, misfits=[copy(each, pb.Misfit) for each in written.misfits])


def read_written(message: pb.Written) -> Written:
    misfits = tuple(copy(each, Misfit, kind=FieldKind(each.kind)) for each in message.misfits)
    return copy(message, Written, misfits=misfits)


def write_page(page: MarkPage) -> pb.ListMarksResponse:
    return copy(
        page, pb.ListMarksResponse, marks=[copy(each, pb.ListedMark) for each in page.marks]
    )


def read_page(message: pb.ListMarksResponse) -> MarkPage:
    marks = tuple(copy(x, Listed, metadata=dict(sorted(x.metadata.items()))) for x in message.marks)
    return copy(message, MarkPage, marks=marks)

"""The routes that read and change collections and their marks."""

from typing import Annotated

from fastapi import Depends, Form, Query, Response

from lookalike.limits import DEFAULT_PAGE, MAX_HITS
from lookalike.records import CollectionInfo, Mark, MarkPage, Removal, Written
from lookalike_services.http import models
from lookalike_services.http.routing import Who, binary, handled, new_router, require_form

router = new_router("collections and marks")
# Briefly, since a mark may be removed.
_CACHING = {"Cache-Control": "private, max-age=300", "Vary": "Authorization"}


@router.get("")
@handled
def list_collections(caller: Who) -> models.Listing:
    """Describes the live version of each collection that the caller may read."""
    return models.Listing(collections=caller.collections(), default=caller.default)


@router.get("/{collection}")
@handled
def get_collection(caller: Who, collection: str) -> CollectionInfo:
    return caller.readable(collection).info()


@router.put("/{collection}")
@handled
def create_collection(
    caller: Who, collection: str, wanted: models.NewCollection | None = None
) -> CollectionInfo:
    """Makes an empty collection, unless there is one."""
    return caller.create(collection, wanted.encoder if wanted else "")


@router.delete("/{collection}")
@handled
def delete_collection(caller: Who, collection: str) -> models.Deletion:
    """Deletes a collection with all its versions."""
    return models.Deletion(deleted=caller.delete(collection))


@router.get("/{collection}/marks")
@handled
def list_marks(
    caller: Who,
    collection: str,
    where: Annotated[list[str] | None, Query()] = None,
    after: Annotated[str, Query(description="The last page's `next`.")] = "",
    limit: Annotated[int, Query(ge=1, le=MAX_HITS)] = DEFAULT_PAGE,
) -> MarkPage:
    """Lists marks in the order of their ids."""
    with caller.reading(collection) as opened:
        return opened.list_marks(where=where or (), after=after, limit=limit)


@router.post("/{collection}/marks")
@handled
def put_marks(caller: Who, collection: str, new: models.NewMarks) -> Written:
    """Stores whole marks, in place of any with their ids. It stores all of them or none."""
    marks = [Mark(**dict(mark)) for mark in new.marks]
    return caller.write(collection, "put", lambda opened: opened.put(marks))


@router.post("/{collection}/removals")
@handled
def remove_marks(caller: Who, collection: str, named: models.Ids) -> Removal:
    """Withdraws marks. An id that was never there refuses the call."""
    return caller.write(collection, "remove", lambda opened: opened.remove(named.ids))


@router.get("/{collection}/marks/{id:path}")
@handled
def get_mark(caller: Who, collection: str, id: str) -> models.StoredMark:
    with caller.reading(collection) as opened:
        return models.StoredMark.model_validate(vars(opened.item(id)))


@router.put("/{collection}/marks/{id:path}", dependencies=[Depends(require_form)])
@handled
def put_mark(
    caller: Who,
    collection: str,
    id: str,
    form: Annotated[models.MarkForm, Form(media_type="multipart/form-data")],
) -> Written:
    """Stores one whole mark."""
    mark = Mark(id, form.name, [image.file for image in form.image], form.record())
    return caller.write(collection, "put", lambda opened: opened.put([mark]))


@router.patch("/{collection}/marks/{id:path}")
@handled
def update_mark(caller: Who, collection: str, id: str, patch: models.Patch) -> Written:
    """Changes part of a mark's record, and leaves the rest."""
    return caller.write(
        collection, "update", lambda x: x.update(id, patch.metadata, names=patch.names)
    )


@router.delete("/{collection}/marks/{id:path}")
@handled
def remove_mark(caller: Who, collection: str, id: str) -> Removal:
    return caller.write(collection, "remove", lambda opened: opened.remove([id]))


@router.get("/{collection}/thumbnails/{digest}", **binary("image/jpeg"))
@handled
def thumbnail(caller: Who, collection: str, digest: str) -> Response:
    """A JPEG of at most 192 pixels a side."""
    with caller.reading(collection) as opened:
        return Response(opened.thumbnail(digest), headers=_CACHING, media_type="image/jpeg")

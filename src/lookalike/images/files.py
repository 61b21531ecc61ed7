"""Reading an image file within the limits."""

import io
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from lookalike.errors import UnreadableImageError
from lookalike.limits import MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS
from lookalike.records import ImageFile, Mark, several


def read_image(image: ImageFile) -> bytes:
    """Return the bytes of an image. An oversized file is refused unread."""
    try:
        if isinstance(image, str | os.PathLike):
            with Path(image).open("rb") as file:
                check_size(os.fstat(file.fileno()).st_size)
                return file.read()
        data = _in_memory(image)
    except (OSError, ValueError) as error:
        if isinstance(error, UnreadableImageError):
            raise
        cause = getattr(error, "strerror", None) or error
        raise UnreadableImageError(f"the file cannot be read: {cause}") from error
    check_size(len(data))
    return data


def images_of(mark: Mark) -> Iterator[bytes]:
    images: Iterable[ImageFile] = several(mark.images)
    for image in images:
        try:
            yield read_image(image)
        except UnreadableImageError as error:
            raise unreadable(mark.id, str(error)) from error


def readable_images(mark: Mark, failed: dict[str, str]) -> Iterator[bytes]:
    """Notes in `failed` why any other is not."""
    images: Iterable[ImageFile] = several(mark.images)
    for image in images:
        try:
            yield read_image(image)
        except UnreadableImageError as error:
            failed[mark.image_label] = str(error)


def unreadable(id: str, reason: str) -> UnreadableImageError:
    return UnreadableImageError(f"An image of {id!r} is unreadable: {reason}. Nothing was put.")


def _in_memory(image: Any) -> bytes:
    data = image.read(MAX_IMAGE_BYTES + 1) if hasattr(image, "read") else image
    if isinstance(data, bytes | bytearray):
        return bytes(data)
    pillow = sys.modules.get("PIL.Image")  # A client need not have it.
    if not (pillow and isinstance(image, pillow.Image)):
        raise UnreadableImageError(
            f"a {type(image).__name__} is no image. Give a path, bytes, a file that is open in "
            "binary mode, or a PIL image"
        )
    check_pixels(image.width * image.height)
    saved, lossless = io.BytesIO(), "TIFF" if image.mode in ("CMYK", "F", "LAB") else "PNG"
    image.save(saved, lossless, exif=image.getexif())
    return saved.getvalue()


def check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise UnreadableImageError(
            f"the file has {size:,} bytes, and the limit is {MAX_IMAGE_BYTES // 2**20} MiB"
        )


def check_pixels(count: int) -> None:
    if count > MAX_IMAGE_PIXELS:
        raise too_many_pixels()


def too_many_pixels() -> UnreadableImageError:
    return UnreadableImageError(
        f"the image is larger than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels"
    )

"""Reading an image file within the limits."""

import os
from pathlib import Path

from lookalike.errors import UnreadableImageError
from lookalike.limits import MAX_IMAGE_BYTES, MAX_IMAGE_PIXELS
from lookalike.records import ImageFile


def read_image(image: ImageFile) -> bytes:
    """Return the bytes of an image. An oversized file is refused unread."""
    if isinstance(image, bytes):
        check_size(len(image))
        return image
    try:
        with Path(image).open("rb") as file:
            check_size(os.fstat(file.fileno()).st_size)
            return file.read()
    except OSError as error:
        raise UnreadableImageError(f"the file cannot be read: {error.strerror}") from error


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

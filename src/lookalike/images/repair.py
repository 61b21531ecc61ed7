"""Flaws that browsers overlook, since they cost no pixel."""

import io
import random
import zlib

from PIL import Image

_PNG, _JPEG, _END_OF_JPEG = b"\x89PNG\r\n\x1a\n", b"\xff\xd8\xff", b"\xff\xd9"
_FILLER = random.Random(0).randbytes(4096).replace(b"\xff", b"")


def without_bad_chunks(data: bytes) -> bytes:
    """Drop a PNG's optional chunks that are cut short or fail their checksums."""
    if not data.startswith(_PNG):
        return data
    view, start, kept, sound = memoryview(data), len(_PNG), [], 0
    while start + 8 <= len(data) and data[start + 4 : start + 8] != b"IEND":
        end = start + 12 + int.from_bytes(view[start : start + 4])
        optional = chr(data[start + 4]).islower()
        if optional and zlib.crc32(view[start + 4 : end - 4]).to_bytes(4) != view[end - 4 : end]:
            kept.append(view[sound:start])
            sound = end
        start = end
    return b"".join([*kept, view[sound:]]) if kept else data


def with_end_marker(data: bytes) -> bytes | None:
    """Return a JPEG that lacks only its end marker with one, and None for any other file.

    A decoder paints grey whatever a file lacks. Only if nothing is missing does it make no
    difference what follows the last byte.
    """
    if not data.startswith(_JPEG) or data.endswith(_END_OF_JPEG):
        return None
    body = data.removesuffix(b"\xff")
    plain, filled = (_checksum(body + filler + _END_OF_JPEG) for filler in (b"", _FILLER))
    return body + _END_OF_JPEG if plain == filled else None


def _checksum(jpeg: bytes) -> int:
    with Image.open(io.BytesIO(jpeg), formats=["JPEG"]) as image:
        return zlib.crc32(image.tobytes())

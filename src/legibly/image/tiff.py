"""Finding a TIFF's pages.

Pillow parses every earlier page's tags on its way to a page, so that a long file costs the square
of its length. Here only the links are followed, and Pillow is shown the wanted page as the first.
"""

from collections.abc import Iterator
from struct import Struct
from typing import Any, BinaryIO, cast

from PIL.ExifTags import Base as Tag

from legibly.errors import InputError

_REDUCED_OR_MASK = 0b101


def page_headers(stream: BinaryIO) -> Iterator[bytes]:
    """For each page, a file header that points at it. Reduced copies and masks are not pages."""
    stream.seek(0)
    header = stream.read(16)
    order, big = "<" if header[:2] == b"II" else ">", b"+" in header[2:4]
    if big and order == ">":
        raise InputError("a big-endian BigTIFF, which Pillow cannot read. Save it as plain TIFF")
    count, link, entry = (
        Struct(order + layout) for layout in (("Q", "Q", "HHQ8s") if big else ("H", "I", "HHI4s"))
    )
    start, [offset] = header[: link.size], link.unpack_from(header, link.size)
    size_bytes, seen, found = stream.seek(0, 2), set(), False
    while offset and offset not in seen:
        seen.add(offset)
        stream.seek(offset)
        length = int.from_bytes(stream.read(count.size), "little" if order == "<" else "big")
        if offset + count.size + length * entry.size + link.size > size_bytes:
            raise InputError(f"damaged or truncated (image {len(seen)} is missing)")
        entries, [following] = stream.read(length * entry.size), link.unpack(stream.read(link.size))
        tag, kind, _, value = entry.unpack_from(entries)  # Tags are sorted, and this is the lowest.
        [flags] = Struct(order + ("H" if kind == 3 else "I")).unpack_from(value)
        if tag != Tag.NewSubfileType or not flags & _REDUCED_OR_MASK:
            found = True
            yield start + link.pack(offset)
        elif len(seen) == 1:
            is_raw = any(each[0] == Tag.SubIFDs for each in entry.iter_unpack(entries))
            if is_raw:
                raise InputError("a camera's raw file. Export it as JPEG, PNG or plain TIFF")
        offset = following
    if not found:
        yield header


def with_header(stream: BinaryIO, header: bytes) -> BinaryIO:
    stream.seek(0)
    return cast(BinaryIO, _Redirected(stream, header))


class _Redirected:
    def __init__(self, stream: BinaryIO, header: bytes):
        self._stream, self._header = stream, header

    def read(self, size: int = -1) -> bytes:
        start, data = self._stream.tell(), self._stream.read(size)
        patch = self._header[start : start + len(data)]
        return patch + data[len(patch) :]

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

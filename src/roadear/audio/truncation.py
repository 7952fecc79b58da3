"""Recognising files that were cut off, in formats that declare no length to check against."""

import os
from typing import BinaryIO

LARGEST_OGG_PAGE = 65_307
OGG_LAST_PAGE_FLAG = 0x04
TS_PACKET = 188
TS_SYNC = b"G"


def is_cut_off(file: BinaryIO, head: bytes, size: int) -> bool:
    """Whether a seekable file that starts with `head` stops in the middle of its structure."""

    def tail(count: int) -> bytes:
        file.seek(-min(count, size), os.SEEK_END)
        return file.read()

    if head.startswith(b"OggS"):
        page = tail(LARGEST_OGG_PAGE).rpartition(b"OggS\0")[2]
        if len(page) < 22 or not page[0] & OGG_LAST_PAGE_FLAG:
            return True
        body = 22 + page[21]  # The header ends with a count of segments, and the size of each.
        return len(page) < body + sum(page[22:body])
    if head.startswith((b"DHAV", b"DAHUA")):
        return not tail(8).startswith(b"dhav")
    if head[::TS_PACKET] == TS_SYNC * 2:
        return size % TS_PACKET != 0
    return False

"""A user's text file, read once and within a limit."""

import re
from collections.abc import Iterator
from pathlib import Path

from roadear.annotations.cells import printable
from roadear.errors import TableError

MAX_BYTES = 500_000_000

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_text(path: Path) -> str:
    data = bytearray()
    with path.open("rb") as file:
        size = path.stat().st_size
        while size <= MAX_BYTES and (block := file.read(1 << 20)):  # A pipe has no size to ask for.
            data += block
            size = max(size, len(data))
    if size > MAX_BYTES:
        raise table_error(path, None, f"is larger than the limit of {MAX_BYTES // 10**6} MB for a table")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise table_error(path, line, "not UTF-8 text: save the table as CSV or TSV in UTF-8") from None
    if "\0" in text:
        raise table_error(path, None, "not UTF-8 text: save the table as CSV or TSV in UTF-8")
    return text


def lines(text: str) -> Iterator[str]:
    """Lines with their endings, one at a time. Unlike `str.splitlines`, only CR and LF end one."""
    return (found[0] for found in _LINE.finditer(text))


def table_error(path: Path, line: int | None, message: str) -> TableError:
    place = printable(str(path)) + (f", line {line}" if line else "")
    return TableError(f"{place}: {message}")

"""Users' text files: found in folders, and read once and within a limit."""

import os
import re
from collections.abc import Collection, Iterator
from operator import itemgetter
from pathlib import Path

from roadear.annotations.cells import printable
from roadear.errors import TableError

MAX_BYTES = 500_000_000
MAX_LINE_BYTES = 1_000_000
"""Cutting a line into cells takes many times its size."""

_NOT_TEXT = "not UTF-8 text: save the table as CSV or TSV in UTF-8"
_LINE_ENDS = (b"\n", b"\r")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def tables_below(folder: Path, suffixes: Collection[str]) -> Iterator[tuple[str, Path]]:
    """Each table, with its path from `folder` less the suffix as its name.

    Hidden files and folders are left out, because editors keep old copies there.
    """
    with os.scandir(folder) as listing:
        entries = sorted((entry for entry in listing if entry.name[0] != "."), key=lambda entry: entry.name)
    for entry in entries:
        path = folder / entry.name
        if entry.is_dir(follow_symlinks=False):
            yield from ((f"{entry.name}/{name}", table) for name, table in tables_below(path, suffixes))
        elif path.suffix.lower() in suffixes and entry.is_file():
            yield path.stem, path


def read_text(path: Path) -> str:
    data = bytearray()
    line_start = 0
    with path.open("rb") as file:
        size = path.stat().st_size
        # No block reaches past the longest line, so a recording named by mistake is refused at once.
        while size <= MAX_BYTES and (block := file.read(line_start + MAX_LINE_BYTES + 1 - len(data))):
            if b"\0" in block:
                raise table_error(path, None, _NOT_TEXT)
            data += block
            size = max(size, len(data))  # A pipe has no size to ask for.
            line_start = max(line_start, *(data.rfind(end, line_start) + 1 for end in _LINE_ENDS))
            if len(data) - line_start > MAX_LINE_BYTES:
                fault = (
                    f"is longer than the limit of {MAX_LINE_BYTES // 10**6} MB: write one row on each line"
                )
                raise table_error(path, _line_at(data, line_start), fault)
    if size > MAX_BYTES:
        raise table_error(path, None, f"is larger than the limit of {MAX_BYTES // 10**6} MB for a table")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise table_error(path, _line_at(error.object, error.start), _NOT_TEXT) from None


def _line_at(data: bytes | bytearray, place: int) -> int:
    return max(data.count(end, 0, place) for end in _LINE_ENDS) + 1


def lines(text: str) -> Iterator[str]:
    """Lines with their endings, one at a time. Unlike `str.splitlines`, only CR and LF end one."""
    return map(itemgetter(0), _LINE.finditer(text))


def table_error(path: Path, line: int | None, message: str) -> TableError:
    place = printable(str(path)) + (f", line {line}" if line else "")
    return TableError(f"{place}: {message}")

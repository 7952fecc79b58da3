"""The one reader of users' tables, as programs, spreadsheets and people write them."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from roadear.annotations.cells import REMARK, quoted, unguard
from roadear.annotations.headers import SPACES, Columns, Layout, find_header, with_tabs
from roadear.annotations.numbers import DecimalMarks, decimal_marks, parse_number, parse_seconds
from roadear.annotations.text import lines, read_text, table_error
from roadear.errors import TableError
from roadear.events import Seconds

BLANKS = frozenset({"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "none", "null"})
"""What people, pandas and R put where there is no value, in lower case."""

_PADDING = " \t\r\n\xa0\u2009\u202f\u3000\u200b\ufeff"
_is_plain_number = re.compile(r"\d{1,15}(?:\.\d*)?").fullmatch
_RULE_OR_UNIT = re.compile(r"[-=:+\s]*|[(\[]?(s|secs?|seconds)[)\]]?")
_ROWS_THAT_SHOW_THE_DECIMAL_MARK = 2000


def read_table(
    path: str | Path,
    required: Sequence[str],
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
) -> Iterator["Row"]:
    """The rows under the header. `aliases` maps other spellings of a header to the column's name."""
    path = Path(path)
    text = read_text(path)
    return iter(Table(path, text, find_header(path, text, Columns(required, optional, aliases))))


class Table:
    """Text in a known layout. Iterating yields the rows that hold data."""

    def __init__(self, path: Path, text: str, layout: Layout, *, quotes: bool = True) -> None:
        self.path = path
        self.layout = layout
        self._text = text
        self._quotes = quotes
        self._marks: set[str] | None = None

    def __iter__(self) -> Iterator["Row"]:
        width = len(self.layout.header)
        for line, cells in self._records():
            if len(cells) > width and any(cells[width:]):
                fault = f"{len(cells)} cells in a table of {width} columns"
                raise table_error(
                    self.path, line, f"{fault}: put quotes around a value that holds a separator"
                )
            yield Row(self, line, cells)

    def decimal_marks(self) -> set[str]:
        """What the table's other numbers use, which decides whether 1,250 is more than a thousand."""
        if self._marks is None:
            places = self.layout.columns.values()
            records = islice(self._records(), _ROWS_THAT_SHOW_THE_DECIMAL_MARK)
            self._marks = decimal_marks(row[at] for _, row in records for at in places if at < len(row))
        return self._marks

    @cached_property
    def has_decimal_comma(self) -> bool:
        return "," in self._text and "," in self.decimal_marks()

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        layout = self.layout
        body: Iterator[str] = islice(lines(self._text), layout.header_line, None)
        if layout.separator == SPACES:
            name_place = layout.columns.get("filename", 0)
            body = (with_tabs(line, len(layout.header), name_place) for line in body)
        reader = csv.reader(
            body,
            delimiter="\t" if layout.separator == SPACES else layout.separator,
            quoting=csv.QUOTE_MINIMAL if self._quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = layout.header_line + 1
        try:
            for record in reader:
                cells = [cell.strip(_PADDING) for cell in record]
                if any(cells) and cells != layout.header and not _is_decoration(cells):
                    yield line, cells
                line = layout.header_line + reader.line_num + 1
        except csv.Error as error:
            raise table_error(
                self.path, line, f"a quote is out of place, or a cell too long ({error})"
            ) from None


class Row:
    """One row of a table, with its cells looked up by column name."""

    __slots__ = ("_cells", "_table", "line")

    def __init__(self, table: Table, line: int, cells: Sequence[str]) -> None:
        self._table = table
        self._cells = cells
        self.line = line

    @property
    def width(self) -> int:
        """The number of cells, with empty ones."""
        return len(self._cells)

    def has(self, column: str) -> bool:
        """Whether the table has this column."""
        return column in self._table.layout.columns

    def text(self, column: str) -> str:
        """The cell without padding; empty if the table or this row lacks it."""
        place = self._table.layout.columns.get(column)
        return "" if place is None or place >= len(self._cells) else unguard(self._cells[place])

    def number(self, column: str) -> float | None:
        """A finite number, or None where the cell is blank."""
        return self._parse(column, parse_number)

    def seconds(self, column: str) -> Seconds | None:
        """Like `number`, but also reads `1.5 s` and `0:01:30.5`."""
        return self._parse(column, parse_seconds)

    def error(self, message: str) -> TableError:
        return table_error(self._table.path, self.line, message)

    def _parse(self, column: str, parse: Callable[[str, DecimalMarks], float]) -> float | None:
        place = self._table.layout.columns.get(column)
        if place is None or place >= len(self._cells):
            return None
        if _is_plain_number(self._cells[place]) and not self._table.has_decimal_comma:
            return float(self._cells[place])
        text = self.text(column).strip()
        if text.casefold() in BLANKS:
            return None
        try:
            return parse(text, self._table.decimal_marks)
        except ValueError as error:
            raise self.error(f"{column} {quoted(text)} {error}") from None


def _is_decoration(cells: Sequence[str]) -> bool:
    """A comment, a total, a line of dashes, or the units under a header."""
    first = cells[0]
    if REMARK.match(first) or (len(cells) == 1 and first.startswith("#")):
        return True
    # A lone dash is standard input's file name.
    return first != "-" and not first[:1].isalnum() and all(map(_RULE_OR_UNIT.fullmatch, cells))

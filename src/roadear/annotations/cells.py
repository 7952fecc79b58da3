"""Names as they are put into table cells, and taken out again."""

import re

REMARK = re.compile(r"# |```|(?i:(grand )?totals?:?|sum)$")
"""How the first cell starts in a row that is about the table and not part of it."""

# A spreadsheet runs a cell that starts with one of = + - @, and the reader drops padding and remarks.
# Apostrophes before these count too, so that removing one always restores the name.
_NEEDS_GUARD = re.compile(rf"'*(?:[=+\-@\s].|{REMARK.pattern})", re.DOTALL)
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def encodable(name: str) -> str:
    r"""Spell a file name's undecodable bytes as `\xe9`, so that the output stays valid UTF-8."""
    return _SURROGATE.sub(lambda found: f"\\x{ord(found[0]) & 0xFF:02x}", name)


def printable(name: str) -> str:
    """Spell out the characters that would break a line or command a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], encodable(name))


def quoted(value: str) -> str:
    """A user's value as a one-line message shows it."""
    return f"'{printable(value if len(value) <= 120 else f'{value[:60]}...{value[-57:]}')}'"


def guard(name: str) -> str:
    """Put an apostrophe before a name that would not stay text."""
    return f"'{name}" if _NEEDS_GUARD.match(name) else name


def delimited_cell(text: str, separator: str) -> str:
    """Guarded and quoted. The csv module leaves a carriage return unquoted when lines end in a line feed."""
    cell = guard(text)
    if any(mark in cell for mark in (separator, *'\t;"\r\n')):
        return '"' + cell.replace('"', '""') + '"'
    return cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell

"""Reading a recording's start time out of its path."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import PurePath

from roadear.annotations.cells import quoted
from roadear.errors import RoadearError

MOST_WILDCARDS = 3

_DIGITS = {"%Y": "4", "%y": "2", "%j": "3", "%s": "10", "%f": "1,6"}
_SMALL_NUMBERS = ("%m", "%d", "%H", "%I", "%M", "%S")
_NUMBERS = (*_DIGITS, *_SMALL_NUMBERS)
_WORDS = {"%b": "[a-z]{3}", "%B": "[a-z]{3,9}", "%p": "[ap]m", "%z": r"Z|[+-]\d\d:?\d\d"}


class TimePattern:
    """A strftime layout, in which `*` stands for any text."""

    def __init__(self, text: str) -> None:
        parts = re.findall(r"%.?|.", text, re.DOTALL)
        if fault := _fault(parts):
            raise RoadearError(f"the time pattern {quoted(text)} {fault}")
        self.text = text
        self._regex = re.compile(_regex(parts), re.ASCII | re.IGNORECASE | re.DOTALL)

    def search(self, path: PurePath) -> datetime | None:
        """The first match in the file's name, or else in the name with as few of its folders as it takes.

        Recorders put the start before the end, and a folder may be named after the day of an export.
        """
        whole = path.as_posix()
        for slash in reversed([0, *(found.start() for found in re.finditer("/", whole))]):
            if found := self._regex.search(whole, slash):
                try:
                    return _moment(found.groupdict())
                except ValueError:
                    return None
        return None


def _fault(parts: list[str]) -> str | None:
    def has(*directives: str) -> bool:
        return any(directive in parts for directive in directives)

    for part in parts:
        if part[0] == "%" and part not in (*_NUMBERS, *_WORDS, "%%"):
            return f"has {quoted(part)}, which is none of {' '.join(sorted((*_NUMBERS, *_WORDS)))}"
    if parts.count("*") > MOST_WILDCARDS:
        return f"has more than {MOST_WILDCARDS} stars"
    if has("%I") != has("%p"):  # Beside %H, strptime ignores %p and reads 2 pm as 02:00.
        return "needs both %I and %p for a 12-hour clock, or else %H alone"
    has_day = has("%j") or (has("%m", "%b", "%B") and has("%d"))
    if not has("%s") and not (has("%Y", "%y") and has_day and has("%H", "%I")):
        return "needs a year, month, day and hour, as in '%Y%m%d_%H%M%S'"
    return None


def _regex(parts: list[str]) -> str:
    pieces = []
    padded = ["*", *parts, "*"]
    for at, (before, part, after) in enumerate(zip(padded, parts, padded[2:], strict=False)):
        if part == "*":
            pieces.append(".*?")
        elif len(part) == 1 or part == "%%":
            pieces.append(re.escape(part[0]))
        else:
            # A leading zero can be left out only between separators.
            digits = _DIGITS.get(part, "2" if before in _NUMBERS or after in _NUMBERS else "1,2")
            shape = _WORDS.get(part, rf"\d{{{digits}}}")
            piece = f"(?P={part[1]})" if part in parts[:at] else f"(?P<{part[1]}>{shape})"
            if part in _NUMBERS:  # Part of a longer number, such as a serial, is no time.
                piece = r"(?<!\d)" * (before == "*") + piece + r"(?!\d)" * (after == "*")
            pieces.append(piece)
    return "".join(pieces)


def _moment(fields: dict[str, str]) -> datetime:
    if "s" in fields:
        fraction = timedelta(seconds=float(f"0.{fields.get('f', '0')}"))
        return datetime.fromtimestamp(int(fields["s"]), UTC) + fraction
    return datetime.strptime(" ".join(fields.values()).upper(), " ".join(f"%{name}" for name in fields))

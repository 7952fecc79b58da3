"""Numbers and times as people and spreadsheets spell them."""

import math
import re
from collections.abc import Callable, Iterable

from roadear.events import Seconds

DecimalMarks = Callable[[], set[str]]
"""Looks up which decimal marks the rest of a table uses. Few numbers need it."""

_DIGIT_GROUP = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))")
_TYPOGRAPHIC = str.maketrans("\u2212\uff0e", "-.")
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_WITH_MARK = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_CLOCK = re.compile(r"(?:(\d{1,6}):(?=[0-5]?\d:))?(\d{1,6}):([0-5]?\d(?:[.,]\d+)?)")
_NUMERIC = re.compile(r"[+-]?\d[\d.,:]*([eE][+-]?\d+)?")
_UNIT = re.compile(r"(?<=[\d\s])(s|secs?|seconds?)\.?$", re.IGNORECASE)


def parse_number(text: str, marks: DecimalMarks) -> float:
    """Raises ValueError with the end of a sentence that starts with the value."""
    if text.endswith("%"):
        return parse_number(text.rstrip("% \xa0\u202f"), marks) / 100
    text = _DIGIT_GROUP.sub("", text).translate(_TYPOGRAPHIC)
    if either := _EITHER_WAY.fullmatch(text):
        mark = either[1]
        if not (marks() == {mark} or (mark == "." and "," not in marks())):
            raise ValueError(
                f"could be {text.replace(',', '.')} or {text.replace(mark, '')}: "
                "use a decimal point and no thousands separator throughout"
            )
        return float(text.replace(",", "."))
    for mark, pattern in _WITH_MARK.items():
        if pattern.fullmatch(text):
            try:
                value = float(text.replace("," if mark == "." else ".", "").replace(",", "."))
            except ValueError:
                break
            if math.isfinite(value):
                return value
    raise ValueError("is not a number")


def parse_seconds(text: str, marks: DecimalMarks) -> Seconds:
    """Seconds, with or without the unit, or m:ss.mmm, or h:mm:ss.mmm."""
    if clock := _CLOCK.fullmatch(text):
        whole = 3600 * int(clock[1] or 0) + 60 * int(clock[2])
        return round(whole + float(clock[3].replace(",", ".")), 9)
    if ":" in text or "%" in text:
        raise ValueError("is not a time: write seconds, or h:mm:ss.mmm from the start of the recording")
    return parse_number(_UNIT.sub("", text).rstrip(), marks)


def looks_numeric(text: str) -> bool:
    """Whether a cell could be a number or a time, as opposed to a name."""
    return _NUMERIC.fullmatch(text) is not None


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks of those cells that can be read in one way only."""
    numbers = {_DIGIT_GROUP.sub("", _UNIT.sub("", cell.strip()).rstrip()) for cell in cells}
    return {
        mark
        for text in numbers
        if text.strip(".,") and not _EITHER_WAY.fullmatch(text)
        for mark, pattern in _WITH_MARK.items()
        if mark in text and pattern.fullmatch(text)
    }

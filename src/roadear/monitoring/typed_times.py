"""Moments and spans of time as people type them."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta

from roadear.annotations.cells import quoted
from roadear.errors import RoadearError
from roadear.monitoring.records import Timestamp
from roadear.monitoring.values import time_of_day

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_PART = (
    r"(\d{1,9}(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?) ?"
)
_SPAN = re.compile(f"(?:{_PART})+")
_DAY_AND_TIME = re.compile(r"(.*?)[ t]?(\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?)?")
_DAY_LAYOUTS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d %Y",
    "%B %d %Y",
)
_LATEST = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def parse_span(text: str) -> float:
    """Such as 90s, 1h30m or 2 days, in seconds."""
    plain = " ".join(text.lower().split())
    if not _SPAN.fullmatch(plain):
        raise RoadearError(f"{quoted(text)} is no span of time; write such as 90s, 45m, 1h30m or 2d")
    return sum(float(count) * _UNITS_S[unit[0]] for count, unit in re.findall(_PART, plain))


def parse_moment(text: str, now: Timestamp, end_of_day: bool = False) -> Timestamp:
    """A span counts back from now. A time without an offset is in UTC, as all output is."""
    plain = " ".join(text.lower().replace(", ", " ").split()).removesuffix(" utc")
    if plain == "now":
        return now
    with suppress(RoadearError):
        return max(0, now - parse_span(plain.removesuffix(" ago")))
    if re.fullmatch(r"\d{10}(\.\d+)?", plain):
        return float(plain)
    with suppress(ValueError, OverflowError):
        moment = _moment(plain, datetime.fromtimestamp(now, UTC).date(), end_of_day)
        return min(max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()), _LATEST)
    raise RoadearError(
        f"{quoted(text)} is no time, or could be two; write such as 2h, yesterday, 14:30, 2027-01-31 "
        "or 2027-01-31T14:30+01:00"
    )


def _moment(text: str, today: date, end_of_day: bool) -> datetime:
    parts = _DAY_AND_TIME.fullmatch(text)
    if text and parts and (day := _day(parts[1], today)):
        if parts[2]:
            return datetime.combine(day + timedelta(parts[2].startswith("24:")), time_of_day(parts[2]))
        return datetime.combine(day + timedelta(end_of_day), time(0))
    return datetime.fromisoformat(re.sub(r" (?=[+-]\d)", "", text).upper())


def _day(text: str, today: date) -> date | None:
    if text in ("", "today", "yesterday"):
        return today - timedelta(text == "yesterday")
    with suppress(ValueError):
        return date.fromisoformat(text)
    for layout in _DAY_LAYOUTS:
        with suppress(ValueError):
            return datetime.strptime(text, layout).date()
    return None

"""The kinds of value in the settings of `watch`, in the forms that people type them."""

import re
from datetime import time
from typing import Annotated
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from roadear.annotations.cells import printable
from roadear.annotations.labels import canonical_label

DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_TIME_OF_DAY = re.compile(r"(?i)\s*(\d\d?):(\d\d)(?::(\d\d))?\s*(?:([ap])m)?\s*")


def _lowered(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: object) -> object:
    return value.split(",") if isinstance(value, str) else value


def _one_line(name: str) -> str:
    if printable(name) != name:
        raise ValueError("must be one line of text")
    return name


def _host(text: str) -> str:
    """As a browser's address bar gives it, too."""
    found = re.fullmatch(r"(?:https?://)?([\w.:\[\]-]+)(?:/\S*)?", text)
    if not found:
        raise ValueError('must list names in full, such as ["console.example.org"]')
    return found[1]


def _day(text: str) -> str:
    for day in DAYS:
        if len(text) >= 3 and day.startswith(text):
            return day
    raise ValueError('must list days of the week, such as ["sat", "sun"]')


def time_of_day(value: object) -> time:
    if isinstance(value, time):
        return value
    if isinstance(value, str) and (found := _TIME_OF_DAY.fullmatch(value)):
        hour, minute, second = (int(part or 0) for part in found.groups()[:3])
        if found[4] and hour <= 12:
            hour = hour % 12 + 12 * (found[4] in "pP")
        return time(0) if (hour, minute, second) == (24, 0, 0) else time(hour, minute, second)
    raise ValueError('must be a time of day, such as "22:30"')


def zone_name(value: object) -> str:
    for name in available_timezones():
        if name.lower() == _lowered(value):
            return name
    raise ValueError('must be a time zone that this host knows, such as "Europe/Oslo"')


AnyCase = BeforeValidator(_lowered)
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=100), AfterValidator(_one_line)
]
Label = Annotated[Name, AfterValidator(canonical_label)]
Labels = Annotated[tuple[Label, ...], Field(min_length=1), BeforeValidator(_listed)]
Hosts = Annotated[tuple[Annotated[str, AnyCase, AfterValidator(_host)], ...], BeforeValidator(_listed)]
Days = Annotated[
    tuple[Annotated[str, AnyCase, AfterValidator(_day)], ...], Field(min_length=1), BeforeValidator(_listed)
]

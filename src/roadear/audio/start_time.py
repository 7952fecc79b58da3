"""When a recording began, as far as its container says."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta

EARLIEST_YEAR = 2001
"""Clocks that were never set count from 1904, 1970, 1980 or 2000."""

_ZONES_AHEAD = timedelta(days=1)


def tagged_start(tags: Mapping[str, str]) -> datetime | None:
    """The time in a container's tags. It has a zone only where the format gives one."""
    created = tags.get("creation_time", "")
    # Apple's tag outlives an export, which renews the other. Broadcast WAV splits the time over two tags.
    broadcast = f"{tags.get('date', '')} {created.replace('-', ':').replace('.', ':')}"
    for text in (tags.get("com.apple.quicktime.creationdate", ""), created, broadcast):
        if ":" in text:  # A date alone would pass for midnight.
            with suppress(ValueError):
                if start := plausible(datetime.fromisoformat(text.strip())):
                    return start
    return None


def dahua_start(zero_s: float | None) -> datetime | None:
    """Its timestamps are the camera's own date and time, in whatever zone that was set to."""
    return plausible(datetime(1970, 1, 1) + timedelta(seconds=zero_s or 0))


def plausible(start: datetime) -> datetime | None:
    """`start`, unless it is from a clock that was never set, or in the future."""
    latest = datetime.now(UTC) + _ZONES_AHEAD
    return start if start.year >= EARLIEST_YEAR and start.replace(tzinfo=UTC) <= latest else None

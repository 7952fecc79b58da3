"""What can go wrong while reading, before the input's name is attached to it."""

from collections.abc import Callable

Warn = Callable[[str], None]
"""Receives one line about something that was skipped or repaired."""


class Unreadable(Exception):
    """Reading cannot go on. The message is the cause."""


def position(seconds: float) -> str:
    """A time as a player shows it: 1:02:03.4."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    return f"{minutes // 60}:{minutes % 60:02}:{tenths / 10:04.1f}"

"""Messages for people, on standard error."""

import sys

from roadear.annotations.cells import printable


def say(message: str) -> None:
    """One line. A file name in it cannot break the line or steer the terminal."""
    print(printable(message), file=sys.stderr, flush=True)

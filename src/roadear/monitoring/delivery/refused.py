"""Messages that a destination refused. They leave the outbox, where they would hold up every later alarm."""

import json
import logging
from collections import deque
from dataclasses import asdict
from pathlib import Path

from roadear.files import atomic_path
from roadear.monitoring.records import Message, MessageType

log = logging.getLogger(__name__)

VERSION = 1
DIGITS = 12


class RefusedMessages:
    """A folder with a numbered file for each message. An operator gives a message up by deleting its file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._paths = deque(sorted(folder.glob("[0-9]" * DIGITS + ".json")))
        self._last = int(self._paths[-1].stem) if self._paths else 0
        self._unwritten: dict[Path, Message] = {}

    def __len__(self) -> int:
        return len(self._paths)

    def keep(self, message: Message) -> None:
        self._last += 1
        path = self.folder / f"{self._last:0{DIGITS}}.json"
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            with atomic_path(path, 0o600) as partial:
                partial.write_text(json.dumps({"version": VERSION, "message": asdict(message)}))
        except OSError as error:
            # A full disk must not stop alarms.
            if not self._unwritten:
                log.warning("%s: %s; refused messages are kept in memory", self.folder, error.strerror)
            self._unwritten[path] = message
        self._paths.append(path)

    def read(self, place: int) -> Message | None:
        """The message at this place in line, where the oldest is at 0."""
        while place < len(self._paths):
            path = self._paths[place]
            try:
                return self._unwritten.get(path) or _read(path)
            except FileNotFoundError:
                pass
            except (OSError, ValueError, LookupError, TypeError):
                log.warning("%s: cannot be read as a message, and is left where it is", path)
            del self._paths[place]
        return None

    def remove(self, place: int) -> None:
        path = self._paths[place]
        del self._paths[place]
        if not self._unwritten.pop(path, None):
            path.unlink(missing_ok=True)


def _read(path: Path) -> Message:
    stored = json.loads(path.read_bytes())
    if stored["version"] != VERSION:
        raise ValueError
    fields = stored["message"]
    return Message(
        str(fields["id"]),
        MessageType(fields["type"]),
        float(fields["time"]),
        str(fields["camera"]),
        dict(fields["data"]),
    )

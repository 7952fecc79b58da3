"""What the console sees of a running `watch`."""

from collections.abc import Callable
from typing import Protocol

from roadear.monitoring.records import CameraStatus, DestinationStatus, Mute
from roadear.monitoring.settings import WatchSettings
from roadear.monitoring.store import Store, StoredEvent


class Site(Protocol):
    """Any thread may call it. A camera, class or span that makes no sense is a `RoadearError`."""

    store: Store
    settings: WatchSettings

    def cameras(self) -> list[CameraStatus]: ...

    def labels(self) -> dict[str, tuple[str, ...]]:
        """The classes of each camera's model."""

    def destinations(self) -> list[DestinationStatus]: ...

    def faults(self) -> list[str]:
        """What is wrong with this host, such as a full disk or a stalled detector."""

    def counts(self) -> dict[tuple[str, str, str], int]:
        """The events since the start, by camera, label and status."""

    def subscribe(self, listener: Callable[[StoredEvent], None]) -> Callable[[], None]:
        """Have `listener` called when an event starts, ends or gets its clip. Returns what ends that.

        It is called on any thread, and must not wait for anything.
        """

    def mutes(self) -> list[Mute]:
        """Those in force, with any that a schedule sets now."""

    def mute(self, camera: str | None, label: str | None, seconds: float) -> Mute:
        """None stands for every camera, or every class."""

    def unmute(self, id: str) -> None: ...

    def test_alarm(self, camera: str | None = None) -> StoredEvent: ...

"""The console's reviews, as labelled sounds."""

from collections.abc import Iterator, Sequence

from roadear.audio import load_audio
from roadear.audio.timebase import to_samples
from roadear.errors import RoadearError
from roadear.events import Event
from roadear.monitoring.store import Filter, Status, Store, StoredEvent, Verdict
from roadear.synthesis.sounds import Sound

_MOST = 2000
"""The newest of each verdict."""
_LEAD_S = 4.0
_TAIL_S = 0.5


def reviewed_incidents(store: Store, cameras: Sequence[str]) -> Iterator[list[Sound]]:
    """For each incident, its reviewed events that have a clip. A rejected one is a sound without events."""
    if unknown := sorted(set(cameras) - store.labels().keys()):
        raise RoadearError(f"the store has no camera {unknown[0]}; it has {', '.join(store.labels())}")
    chosen: Sequence[str | None] = cameras or (None,)
    filters = [Filter(camera=camera, verdict=verdict) for camera in chosen for verdict in Verdict]
    incidents = dict.fromkeys(event.incident for each in filters for event in store.events(each, _MOST))
    for incident in incidents:
        events = store.events(Filter(incident=incident), _MOST)
        reviewed = (event for event in events if event.verdict and event.status != Status.test)
        if sounds := [sound for event in reviewed if (sound := _sound(store, event, events))]:
            yield sounds


def _sound(store: Store, event: StoredEvent, neighbours: Sequence[StoredEvent]) -> Sound | None:
    """Cut short of any other event that may be real, which would otherwise be taught as nothing."""
    path, zero = store.clip_path(event.id), event.clip_start
    if path is None or zero is None or event.offset is None:
        return None
    others = [other for other in neighbours if other.id != event.id and other.verdict != Verdict.rejected]
    start = max([event.onset - _LEAD_S, zero, *(o.offset or 0 for o in others if o.onset < event.onset)])
    stop = min([event.offset + _TAIL_S, *(o.onset for o in others if o.onset > event.onset)])
    real = Event(event.reviewed_label or event.label, event.onset - zero, event.offset - zero)
    clip = Sound(load_audio(path), () if event.verdict == Verdict.rejected else (real,))
    sound = clip.cut(to_samples(start - zero), to_samples(stop - zero))
    return sound if sound.samples.any() and len(sound.events) == len(clip.events) else None

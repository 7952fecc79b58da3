"""Times for clips that are labelled with a class alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from roadear.audio.timebase import to_samples, to_seconds
from roadear.detection.decoding import Decoder
from roadear.detection.features import CLIP_STEP_SAMPLES
from roadear.detection.thresholds import Thresholds
from roadear.events import Event
from roadear.synthesis.effects import faded
from roadear.synthesis.sounds import DECAY_S, Sound, audible_span, rms
from roadear.training.teachers import Teachers

_LEAST_SCORE = 0.15
"""Under this, the best moment is as likely to be speech, and the clip is left untimed."""
_SHARE_OF_BEST = Thresholds(sure=0.3, edge=0.25, gap_steps=2, sure_steps=1)
_SHARE_OF_LOUDEST = 0.3


def timed(clip: Sound, label: str, teachers: Teachers) -> Sound:
    """The clip with events of its class where the teachers hear an incident, whatever they would call it.

    The label says that there is one, so scores count against the clip's best. Faint ones are left unlabelled.
    """
    heard = teachers.scores(clip.samples).sum(axis=1)
    if heard.max() < _LEAST_SCORE:
        return clip
    rows = np.column_stack([heard / heard.max(), np.zeros_like(heard)])
    spans = Decoder([label], _SHARE_OF_BEST, CLIP_STEP_SAMPLES).finish(rows, clip.duration)
    peaks = [float(np.abs(_during(clip, span).samples).max()) for span in spans]
    loud = (span for span, peak in zip(spans, peaks, strict=True) if peak >= _SHARE_OF_LOUDEST * max(peaks))
    return Sound(clip.samples, tuple(_audible(clip, span) for span in loud))


def cuts(clips: Iterable[Sound]) -> Iterator[tuple[Sound, int]]:
    """Each timed event on its own, as an event clip would hold it, and how many its clip has."""
    for clip in clips:
        limits = [event.onset for event in clip.events[1:]] + [clip.duration]
        for event, limit in zip(clip.events, limits, strict=True):
            end = min(event.offset + DECAY_S / 2, limit)
            cut = Sound(clip.samples, (event,)).cut(to_samples(event.onset), to_samples(end))
            if cut.events and rms(cut.samples) > 0.1 * rms(clip.samples):
                yield faded(cut, 0, max(end - event.offset, 0.02)), len(clip.events)


def _during(clip: Sound, event: Event) -> Sound:
    return clip.cut(to_samples(event.onset), to_samples(event.offset))


def _audible(clip: Sound, event: Event) -> Event:
    """Bounded by the rule that bounds event clips. Scores lag a bang, so the search starts a step early."""
    wider = replace(event, onset=max(event.onset - to_seconds(CLIP_STEP_SAMPLES), 0))
    first, last = audible_span(_during(clip, wider).samples)
    return Event(event.label, wider.onset + first, wider.onset + last)

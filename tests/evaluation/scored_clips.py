"""Generated test sets with the scores of an imperfect detector."""

import numpy as np

from roadear.evaluation.frame_scores import FrameScores
from roadear.events import LABELS, Event


def scored_clips(seed, clips, labels=LABELS[:3], strength=5.0):
    """Clips of 10 s, some without events, scored with noise and with leaks between classes."""
    random = np.random.RandomState(seed)  # Its stream never changes, so recorded figures stay true.
    centres = (np.arange(156) + 0.5) * 0.064
    reference, scores = {}, {}
    for clip in range(clips):
        events, logits = [], random.normal(-4, 0.4, (156, len(labels)))
        logits += np.repeat(random.normal(0, 1.1, (26, len(labels))), 6, axis=0)
        for half in range(random.randint(3)):
            label, onset = random.randint(len(labels)), round(5 * half + random.uniform(0, 2), 3)
            events.append(Event(labels[label], onset, round(onset + random.uniform(0.3, 2.9), 3)))
            heard = (centres > onset + random.normal(0, 0.1)) & (
                centres < events[-1].offset + random.normal(0, 0.2)
            )
            logits[heard, label] += random.normal(strength, 1.5)
            logits[heard, random.randint(len(labels))] += random.uniform(0, 2.5)
        reference[f"{clip}.wav"] = events
        scores[f"{clip}.wav"] = FrameScores(labels, (1 / (1 + np.exp(-logits))).round(4), 0.064, 10.0)
    return reference, scores

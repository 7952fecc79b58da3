"""When a network reader sends a block, and when it sleeps.

Waking and converting cost about the same for any length, so on a large site the blocks are long. After
a sudden sound they are short for a while, and its alarm is as early as on a small site.
"""

import time

import numpy as np

from roadear.audio.timebase import Samples, to_seconds

STEP_S = 0.064
"""Blocks end just after the model's steps do, so that no audio waits in the detector for the next block."""
_RESAMPLER_LAG_S = 0.005
_WAKE_EARLY_S = 0.02

_SUDDEN_POWER_RATIO = 3
_USUAL_S = 3
_HURRY_S = 0.7

FASTEST = 8
"""A flood is read at no more than this times real time, which still allows for 48 kHz declared as 8 kHz."""
BURST_S = 30
_SHORTEST_PACKET_S = 0.01


class Pace:
    """It counts from the last block. A running total would drift off the steps after some weeks."""

    def __init__(self, block_s: float) -> None:
        self._block_s = block_s
        self._lacking_s = _RESAMPLER_LAG_S
        self._hurry_s = self._usual_power = self._paid_until = 0.0

    def count(self, packet_s: float, now: float) -> bool:
        """Whether a packet of this length completes a block. In a flood, this sleeps."""
        cost_s = max(packet_s, _SHORTEST_PACKET_S) / FASTEST
        self._paid_until = max(self._paid_until, now - BURST_S / FASTEST) + cost_s
        if self._paid_until > now + STEP_S:
            time.sleep(self._paid_until - now)
        self._lacking_s -= packet_s
        return self._lacking_s <= 0

    def note(self, block: Samples) -> None:
        if self._block_s > STEP_S:
            seconds = to_seconds(len(block))
            slopes = block[1:] - block[:-1]  # Traffic is mostly rumble, and this leaves it out.
            power = float(np.dot(slopes, slopes)) / len(block)
            sudden = power > _SUDDEN_POWER_RATIO * self._usual_power
            self._hurry_s = _HURRY_S if sudden else self._hurry_s - seconds
            self._usual_power += (power - self._usual_power) * min(seconds / _USUAL_S, 1)

    def rest(self, caught_up: bool) -> None:
        """Plan the next block, and sleep until most of it has arrived.

        A small site does not sleep: where packets come in bursts, that would hold up the rest of each.
        """
        block_s = STEP_S if self._hurry_s > 0 else self._block_s
        self._lacking_s = block_s - abs(self._lacking_s) % STEP_S
        if caught_up and self._block_s > STEP_S:
            time.sleep(block_s - _WAKE_EARLY_S)

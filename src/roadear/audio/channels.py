"""Mixing channels to one, without losing any sound that one of them carries.

The mix is the plain mean, which hears every channel and adds nothing of its own, with two exceptions:
a channel that would cancel the loudest one is inverted, and one that holds only faint hiss is left out.
"""

import numpy as np
from numpy.typing import NDArray

from roadear.audio.timebase import Samples

HOP = 512
LOOKAHEAD_HOPS = 2
OPPOSED_CORRELATION = -0.5
WHITE_CORRELATION = 0.3  # Between neighbouring samples. Street noise is mostly low tones, and is near 1.
FAINT_POWER_RATIO = 0.25
WAKING_POWER_RATIO = 2.0

Channels = NDArray[np.float32]
"""Audio at SAMPLE_RATE, shaped (channels, samples)."""


class Downmix:
    """A stream's mixer. Its output lags by at most 96 ms, and does not depend on how the input is cut."""

    def __init__(self, channels: int) -> None:
        self._pending = np.empty((channels, 0), np.float32)
        self._signs = np.ones(channels, np.float32)  # 1, -1, or 0 for a channel that is left out.
        self._waking_power = np.full(channels, np.inf)
        # A mix is a weight for each channel, then a constant. There is one for each edge of a pending hop,
        # and the output fades between them.
        self._mixes: list[NDArray[np.float32]] = []
        self._mix: NDArray[np.float32] = np.array([1 / channels] * channels + [0], np.float32)

    def push(self, audio: Channels, last: bool = False) -> Samples:
        """Return the samples that are settled: with `last`, all that remain."""
        pending = np.concatenate([self._pending, audio], axis=1)
        length = pending.shape[1]
        if last and length % HOP:
            pending = np.pad(pending, ((0, 0), (0, -length % HOP)), "edge")
        count = pending.shape[1] // HOP
        hops = pending[:, : count * HOP].reshape(len(pending), count, HOP)
        if count and not self._mixes:
            self._leave_out_hiss(hops[:, 0])
            self._mixes.append(self._mix)
        if count:
            self._plan(hops[:, len(self._mixes) - 1 :])
        settled = count if last else max(count - LOOKAHEAD_HOPS, 0)
        self._pending = pending[:, settled * HOP :]
        if not settled:
            return np.empty(0, np.float32)
        mixed = _render(hops[:, :settled], np.array(self._mixes[: settled + 1]))
        del self._mixes[:settled]
        return mixed[:length]

    def _leave_out_hiss(self, hop: Channels) -> None:
        power = hop.var(axis=1)
        white = np.diff(hop).var(axis=1) > 2 * (1 - WHITE_CORRELATION) * power
        hiss = white & (power < FAINT_POWER_RATIO * power.max())
        self._signs[hiss] = 0
        self._waking_power[hiss] = WAKING_POWER_RATIO * power[hiss]
        self._mix = _remix(self._mix, self._signs, hop)

    def _plan(self, hops: NDArray[np.float32]) -> None:
        """Add the mix at the end of each of `hops`, shaped (channels, hops, HOP)."""
        count = hops.shape[1]
        # Differences drop DC, and the rumble that correlates by chance within so short a hop.
        slopes = np.diff(hops)
        size = np.sqrt(np.einsum("chs,chs->ch", slopes, slopes)) + 1e-15
        # Between channels of about one level the first leads, so that the lead does not wander.
        lead = (size >= 0.7 * size.max(axis=0)).argmax(axis=0)
        leads = lead, np.arange(count)
        correlation = np.einsum("chs,hs->ch", slopes, slopes[leads]) / (size * size[leads])
        power = np.zeros_like(size) if self._signs.all() else hops.var(axis=2)

        at = 0
        while at < count:
            agreement = correlation[:, at:] * self._signs[:, None] * self._signs[lead[at:]]
            opposed = agreement < OPPOSED_CORRELATION
            awake = power[:, at:] > self._waking_power[:, None]
            changes = (opposed | awake).any(axis=0)
            steady = int(changes.argmax()) if changes.any() else count - at
            self._mixes += [self._mix] * steady
            at += steady
            if at < count:
                self._change(hops[:, at], opposed[:, steady], awake[:, steady], lead[at])
                at += 1

    def _change(self, hop: Channels, opposed: NDArray[np.bool], awake: NDArray[np.bool], lead: int) -> None:
        self._signs[awake] = 1
        self._waking_power[awake] = np.inf
        # The sign turned somewhere in this hop or the one before. Over both, the lead stands in for the
        # opposed channels, because either sign would cancel on one side of the turn.
        bridge = np.where(opposed, 0, self._signs)
        if opposed.any():
            level = hop.std(axis=1, dtype=np.float64)
            bridge[lead] *= 1 + level[opposed].sum() / level[lead]
        self._signs[opposed] *= -1
        self._mixes[-2:] = [_remix(self._mix, bridge, hop)] * (len(self._mixes[-2:]) + 1)
        self._mix = _remix(self._mix, self._signs, hop)


def _remix(mix: NDArray[np.float32], gains: NDArray[np.float32], hop: Channels) -> NDArray[np.float32]:
    """A mix with new gains and the same DC level, since a step in that level is a thump."""
    weights = gains / len(gains)
    constant = mix[-1] + ((mix[:-1] - weights) * hop.mean(axis=1)).sum()
    return np.append(weights, constant).astype(np.float32)


def _render(hops: NDArray[np.float32], mixes: NDArray[np.float32]) -> Samples:
    def apply(mix: NDArray[np.float32], audio: NDArray[np.float32]) -> NDArray[np.float32]:
        mixed: NDArray[np.float32] = np.einsum("hc,chs->hs", mix[:, :-1], audio)
        mixed += mix[:, -1:]
        return mixed

    mixed = apply(mixes[:-1], hops)
    steps = np.diff(mixes, axis=0)
    fading = steps.any(axis=1)
    mixed[fading] += apply(steps[fading], hops[:, fading]) * (np.arange(HOP) / HOP)
    return mixed.ravel()

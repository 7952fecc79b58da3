"""The small causal network that users run.

It takes any whole number of steps together with the state that the previous call left, so training,
files and live audio all use one forward pass.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from roadear.detection.features import BINS
from roadear.training.mel import mel_filters

FRAMES_PER_STEP = 4
DELAY_STEPS = 6
"""Each output describes the step this many before the newest: 384 ms of look-ahead."""

_BANDS = 64
_MEAN_STEPS = 64
_SILENT_POWER = 1e-15  # 23 dB below the rounding noise of 16-bit audio.
_WIDTH = 128
_TAPS = 32
_CONTEXT_FRAMES = 28
"""How far the convolutions reach back before a step."""
_MEL = mel_filters(BINS, _BANDS, 50, 7800)


class Design(NamedTuple):
    """A student's sizes. Every design has the same state, and reaches back `_CONTEXT_FRAMES`."""

    layers: tuple[tuple[int, tuple[int, int], tuple[int, int]], ...]
    """Channels, kernel (time, band) and stride (time, band) of each convolution."""
    lags: tuple[int, ...]
    """In steps, one for each residual layer after the convolutions."""
    head: int


DESIGNS = (
    Design(
        ((24, (6, 4), (2, 2)), (32, (2, 3), (2, 2)), (64, (2, 3), (1, 2)), (80, (2, 3), (1, 2))), (1, 3), 128
    ),
    Design(
        (
            (16, (4, 4), (2, 2)),
            (32, (3, 3), (2, 2)),
            (32, (3, 3), (1, 1)),
            (48, (3, 3), (1, 2)),
            (64, (3, 3), (1, 2)),
        ),
        (),
        64,
    ),
)
"""New students have the first. Model files from roadear 0.3 and before hold the second."""


class State(NamedTuple):
    """What the network remembers. All zeros is the state after a long digital silence."""

    levels: Tensor  # batch x steps x (bands + 1): summed log power, and the count of frames summed
    features: Tensor  # batch x 2 x frames x bands
    hidden: Tensor  # batch x width
    taps: Tensor  # batch x steps x taps


STATE_SHAPES = ((_MEAN_STEPS - 1, _BANDS + 1), (2, _CONTEXT_FRAMES, _BANDS), (_WIDTH,), (DELAY_STEPS, _TAPS))


def mel_bands(power: Tensor) -> Tensor:
    """Power spectra, frames x bins, to the student's input."""
    return power @ _MEL


class _Projection(nn.Conv2d):
    """All bands of a step to one vector. As a matrix product, it trains three times as fast on a CPU."""

    def forward(self, input: Tensor) -> Tensor:
        rows = input.permute(0, 2, 3, 1).flatten(2)
        return functional.linear(rows, self.weight.permute(0, 2, 3, 1).flatten(1)).transpose(1, 2)


class _Residual(nn.Module):
    """Adds to each step what it makes of that step and an earlier one."""

    def __init__(self, lag: int) -> None:
        super().__init__()
        self.lag, self.mix, self.norm = lag, nn.Linear(2 * _WIDTH, _WIDTH, bias=False), nn.BatchNorm1d(_WIDTH)

    def forward(self, steps: Tensor) -> Tensor:
        now, before = steps[:, :, self.lag :], steps[:, :, : -self.lag]
        mixed = self.mix(torch.cat([now, before], dim=1).transpose(1, 2)).transpose(1, 2)
        return now + torch.relu(self.norm(mixed))


class Student(nn.Module):
    """Scores each 64 ms step: one of the classes or nothing, and whether an event starts there."""

    def __init__(self, classes: int, dropout: float = 0.0, design: Design = DESIGNS[0]) -> None:
        super().__init__()
        self.design = design
        layers: list[nn.Module] = []
        channels, bands = 2, _BANDS
        for out, kernel, stride in design.layers:
            layers += [
                nn.Conv2d(channels, out, kernel, stride, (0, 1), bias=False),
                nn.BatchNorm2d(out),
                nn.ReLU(inplace=True),
            ]
            channels, bands = out, bands // stride[1]
        layers += [
            nn.Dropout(dropout),
            _Projection(channels, _WIDTH, (1, bands), bias=False),
            nn.BatchNorm1d(_WIDTH),
            nn.ReLU(inplace=True),
            *map(_Residual, design.lags),
        ]
        self.trunk = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.gru = nn.GRU(_WIDTH, _WIDTH, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        # The GRU says what the sound is. The taps span the look-ahead, and say exactly when.
        self.tap = nn.Linear(2 * _WIDTH, _TAPS)
        self.timing = nn.Linear(_TAPS * (DELAY_STEPS + 1), design.head)
        self.identity = nn.Linear(_WIDTH, design.head)
        self.output = nn.Linear(design.head, classes + 2)

    def initial_state(self, batch: int) -> State:
        return State(*(self.output.bias.new_zeros(batch, *shape) for shape in STATE_SHAPES))

    def forward(self, mel: Tensor, state: State) -> tuple[Tensor, State]:
        """Mel power (batch x frames x bands) to logits (batch x steps x [nothing, classes, start])."""
        activations, state = self.encode(mel, state)
        return self.classify(activations, state)

    def encode(self, mel: Tensor, state: State) -> tuple[Tensor, State]:
        """The convolutions' activations, batch x steps x width."""
        features, levels = self._normalise(mel, state.levels)
        features = torch.cat([state.features, features], dim=2)
        activations = self.trunk(features.contiguous(memory_format=torch.channels_last)).transpose(1, 2)
        return activations, state._replace(levels=levels, features=features[:, :, -_CONTEXT_FRAMES:])

    def classify(self, activations: Tensor, state: State) -> tuple[Tensor, State]:
        memory, hidden = self.gru(activations, state.hidden[None].contiguous())
        memory = self.dropout(memory)
        taps = torch.cat([state.taps, self.tap(torch.cat([activations, memory], dim=2))], dim=1)
        # As a Conv1d, this would round differently in ONNX Runtime when a block holds a single step.
        span = torch.cat([taps[:, lag : lag - DELAY_STEPS or None] for lag in range(DELAY_STEPS + 1)], dim=2)
        logits = self.output(torch.relu(self.timing(span) + self.identity(memory)))
        return logits, state._replace(hidden=hidden[0], taps=taps[:, -DELAY_STEPS:])

    def _normalise(self, mel: Tensor, past: Tensor) -> tuple[Tensor, Tensor]:
        """Each band against its own last 4 s, and against the last 4 s of all bands: gain cancels in both.

        Digital silence is left out of the means, so that traffic after a dropout is not a sudden bang.
        """
        mel = torch.unflatten(mel, 1, (-1, FRAMES_PER_STEP))
        loudness = mel.mean(dim=3, keepdim=True)
        heard = (loudness > _SILENT_POWER).to(mel.dtype)
        # The floor follows the level, so a band that a codec has emptied looks the same at any gain.
        # It is clamped because the ONNX optimiser takes a tiny added constant for zero, and drops it.
        log_mel = torch.log(mel + 1e-6 * loudness.clamp(min=_SILENT_POWER)) * heard
        levels = torch.cat([past, torch.cat([log_mel.sum(dim=2), heard.sum(dim=2)], dim=2)], dim=1)
        sums, span = levels, 1
        while span < _MEAN_STEPS:  # Unlike a running total, this rounds alike wherever a block starts.
            sums, span = sums[:, span:] + sums[:, :-span], 2 * span
        mean = (sums[..., :-1] / sums[..., -1:].clamp(min=1))[:, :, None]
        channels = [
            (log_mel - reference) * (heard / 3) for reference in (mean, mean.mean(dim=3, keepdim=True))
        ]
        return torch.stack(channels, dim=1).flatten(2, 3), levels[:, 1 - _MEAN_STEPS :]


def probabilities(logits: Tensor) -> Tensor:
    """Batch x steps x [classes, start]. The classes sum to the chance that any event is sounding."""
    return torch.cat([logits[..., :-1].softmax(dim=-1)[..., 1:], logits[..., -1:].sigmoid()], dim=-1)

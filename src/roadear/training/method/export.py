"""The method's network as a model file that takes 10 s windows."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import Any

import onnx
import torch
from torch import Tensor, nn

from roadear.detection.description import Description
from roadear.detection.features import CLIP_SAMPLES, CLIP_STEP_SAMPLES
from roadear.detection.sensitivity import Sensitivity
from roadear.detection.thresholds import Thresholds
from roadear.training.export import trace
from roadear.training.method.network import AtstSed
from roadear.training.method.spectra import Fourier


class _MatrixFourier(Fourier):
    """One Cooley-Tukey split, as two matrix products, which ONNX Runtime runs twice as fast as its STFT.

    With sample n = n1 * N2 + n2 and bin k = k1 + N1 * k2, the first sums over n1 and the second over n2.
    """

    first: Tensor  # (k1, real or imaginary) x n1
    second: Tensor  # k1 x (real or imaginary, k2) x (real or imaginary, n2)

    def __init__(self, source: Fourier) -> None:
        super().__init__(source.window.cpu(), source.hop, source.power)
        size = len(self.window)
        inner = max(n for n in range(1, math.isqrt(size) + 1) if size % n == 0)
        outer = size // inner
        k1, k2, n2 = (torch.arange(n, dtype=torch.float64) for n in (outer, inner // 2 + 1, inner))
        first = torch.exp(-2j * math.pi / outer * k1[:, None] * k1)
        second = torch.exp(-2j * math.pi / size * (k1[:, None] + outer * k2)[..., None] * n2)
        rows = [torch.cat([second.real, -second.imag], dim=2), torch.cat([second.imag, second.real], dim=2)]
        self.register_buffer("first", torch.stack([first.real, first.imag], dim=1).flatten(0, 1).float())
        self.register_buffer("second", torch.cat(rows, dim=1).float())

    def squares(self, padded: Tensor) -> Tensor:
        size, outer = len(self.window), len(self.second)
        count, span = (padded.shape[1] - size) // self.hop + 1, math.ceil(size / self.hop)
        # Frames are cut as slices, because `unfold` exports as an index for every sample of every frame.
        hops = (
            nn.functional.pad(padded[0], (0, self.hop))[: (count + span - 1) * self.hop].view(-1, self.hop).T
        )
        frames = torch.cat([hops[:, at : at + count] for at in range(span)])[:size] * self.window[:, None]
        parts = self.second @ (self.first @ frames.reshape(outer, -1)).view(outer, -1, count)
        real, imaginary = (parts * parts).chunk(2, dim=1)
        return (real + imaginary).transpose(0, 1).reshape(-1, count)[: size // 2 + 1].T[None]


class _Window(nn.Module):
    def __init__(self, network: AtstSed) -> None:
        super().__init__()
        # A copy that shares the weights, so the original keeps its mode and device at no cost in memory.
        stand_ins: dict[int, Any] = {
            id(p): nn.Parameter(p.detach().cpu(), False) for p in network.parameters()
        }
        stand_ins |= {
            id(part): _MatrixFourier(part) for part in network.modules() if isinstance(part, Fourier)
        }
        self.network = copy.deepcopy(network, stand_ins).cpu()

    def forward(self, audio: Tensor) -> Tensor:
        strong: Tensor = self.network(audio)[0]
        return strong


def to_onnx(network: AtstSed) -> onnx.ModelProto:
    """A graph from one window of samples to its frame scores, features included."""
    return trace(_Window(network), {"audio": torch.zeros(1, CLIP_SAMPLES)}, ["scores"])


def window_description(
    labels: Sequence[str], thresholds: Mapping[Sensitivity, Thresholds], provenance: Mapping[str, Any]
) -> Description:
    return Description(tuple(labels), CLIP_STEP_SAMPLES, 0, dict(thresholds), dict(provenance), "windows")

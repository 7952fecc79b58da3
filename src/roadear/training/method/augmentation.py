"""Mixup and frequency warping, on features."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor


@dataclass(frozen=True)
class Mixup:
    """Blends each clip with another of its own label kind. The same blend serves features and targets."""

    partners: Tensor
    shares: Tensor

    @classmethod
    def draw(cls, random: Generator, counts: Iterable[int], beta: float) -> "Mixup":
        partners: list[int] = []
        shares: list[float] = []
        for count in counts:
            partners += (len(partners) + random.permutation(count)).tolist()
            shares += [random.beta(beta, beta)] * count
        return cls(torch.tensor(partners), torch.tensor(shares))

    def __call__(self, batch: Tensor) -> Tensor:
        shares = self.shares.to(batch).view(-1, *[1] * (batch.ndim - 1))
        return torch.lerp(batch[self.partners.to(batch.device)], batch, shares)


def warped(features: Tensor, random: Generator, least: float) -> Tensor:
    """Stretch a random part of each clip's bands, `least` of them or more, to the full height."""
    clips, bands, frames = features.shape
    height = random.uniform(least, 1, (clips, 1)) * (bands - 1)
    bottom = random.random((clips, 1)) * (bands - 1 - height)
    sources = torch.from_numpy(bottom + height * np.linspace(0, 1, bands)).to(features.device, torch.float32)
    below = sources.long().clamp(max=bands - 2)[..., None]
    lower, upper = (features.gather(1, band.expand(-1, -1, frames)) for band in (below, below + 1))
    return torch.lerp(lower, upper, (sources[..., None] - below).to(features.dtype))

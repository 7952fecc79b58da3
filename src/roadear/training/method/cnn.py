"""The CRNN's convolutions."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from roadear.training.method.spectra import clip_by_clip

POOLING = ((2, 2), (2, 2), (1, 2), (1, 2), (1, 2), (1, 2), (1, 2))
"""Frames and bands that each block averages."""

_SHUT = -1e4
"""A logit whose sigmoid is exactly 0, and that half precision can hold."""
_BYTE_LOGITS = (torch.arange(256)[:, None] >> torch.arange(8) & 1) * _SHUT


class Block(nn.Module):
    """Convolution, batch norm, context gating, dropout and average pooling."""

    def __init__(self, inputs: int, outputs: int, pooling: tuple[int, int], dropout: float) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.norm = nn.BatchNorm2d(outputs, eps=1e-3)
        self.gate = nn.Linear(outputs, outputs)
        self.pooling = pooling
        self.dropout = dropout

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.norm(self.conv(maps)).permute(0, 2, 3, 1)
        return clip_by_clip(self._gated, maps).permute(0, 3, 1, 2)

    def _gated(self, maps: Tensor) -> Tensor:
        """Batch x frames x bands x channels, in and out."""
        cells = maps.flatten(0, 2)
        area = None
        if self.training and self.dropout == 0.5 and cells.is_cpu and cells.dtype == torch.float32:
            # Dropping a value is shutting its gate, which needs no mask to be stored or multiplied.
            logits = _coin_logits(cells.shape).addmm_(cells, self.gate.weight.T)
            gated = cells * logits.add_(self.gate.bias).sigmoid_()
            area = math.prod(self.pooling) // 2  # Doubles the half that is kept.
        else:
            gated = nn.functional.dropout(cells * self.gate(cells).sigmoid(), self.dropout, self.training)
        maps = gated.view_as(maps).permute(0, 3, 1, 2)
        return nn.functional.avg_pool2d(maps, self.pooling, divisor_override=area).permute(0, 2, 3, 1)


def _coin_logits(shape: torch.Size) -> Tensor:
    """0 or `_SHUT` at even odds, from one random bit each. PyTorch's dropout draws 64 for each on a CPU."""
    words = torch.empty(math.ceil(shape.numel() / 64), dtype=torch.int64).random_(-(2**63), None)
    logits = _BYTE_LOGITS.index_select(0, words.view(torch.uint8).int())
    return logits.resize_(shape)  # Not a view, which autograd would copy after each step done in place.


class Cnn(nn.Module):
    """Batch x 128 bands x frames to batch x a quarter of the frames x channels."""

    def __init__(self, channels: Sequence[int], dropout: float) -> None:
        super().__init__()
        sizes = zip((1, *channels[:-1]), channels, POOLING, strict=True)
        self.blocks = nn.Sequential(*(Block(*size, dropout) for size in sizes))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, features: Tensor) -> Tensor:
        maps: Tensor = self.blocks(features.mT.contiguous()[..., None].permute(0, 3, 1, 2))
        return maps.squeeze(3).mT

"""The CRNN's convolutions."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

POOLING = ((2, 2), (2, 2), (1, 2), (1, 2), (1, 2), (1, 2), (1, 2))
"""Frames and bands that each block averages."""


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, pooling: tuple[int, int], dropout: float) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, padding=1)
        self.norm = nn.BatchNorm2d(outputs, eps=1e-3)
        self.gate = nn.Linear(outputs, outputs)
        self.pooling = pooling
        self.dropout = dropout

    def forward(self, maps: Tensor) -> Tensor:
        maps = self.norm(self.conv(maps)).permute(0, 2, 3, 1)
        maps = nn.functional.dropout(maps * self.gate(maps).sigmoid_(), self.dropout, self.training)
        return nn.functional.avg_pool2d(maps.permute(0, 3, 1, 2), self.pooling)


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

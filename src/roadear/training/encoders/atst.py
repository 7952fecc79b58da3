"""ATST-Frame: a transformer over 40 ms patches of a mel spectrogram."""

import torch
from torch import Tensor, nn

from roadear.training.encoders.transformer import Block, Transformer
from roadear.training.mel import mel_filters
from roadear.training.method.spectra import MelSpectrogram

_BANDS = 64
_PATCH_FRAMES = 4
_LOW_DB, _HIGH_DB = -79.6482, 50.6842
"""The range that its pretraining mapped to [-1, 1]."""


class AtstFrame(Transformer):
    frames = 250

    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.width = width
        self.mel = MelSpectrogram(
            torch.hann_window(1024), 160, mel_filters(513, _BANDS, 60, 7800), power=True
        )
        self.patch_embed = nn.Linear(_BANDS * _PATCH_FRAMES, width)
        self.pos_embed = nn.Parameter(torch.zeros(1, self.frames + 1, width))
        self.blocks = nn.ModuleList(Block(width, qkv_bias=False, eps=1e-6) for _ in range(depth))
        self.norm = nn.LayerNorm(width, 1e-6)

    def features(self, audio: Tensor) -> Tensor:
        decibels = 10 * torch.log10(self.mel(audio).clamp(min=1e-10))
        decibels = decibels.maximum(decibels.amax(dim=(1, 2), keepdim=True) - 80).clamp(-50, 80)
        return (decibels - _LOW_DB) * (2 / (_HIGH_DB - _LOW_DB)) - 1

    def forward(self, features: Tensor) -> Tensor:
        patches = torch.unflatten(features[:, :, : self.frames * _PATCH_FRAMES], 2, (self.frames, -1))
        # Position 0 belongs to a class token, which the frame model does not have.
        frames = self.patch_embed(patches.transpose(1, 2).flatten(2)) + self.pos_embed[:, 1:]
        for block in self.blocks:
            frames = block(frames)
        normalised: Tensor = self.norm(frames)
        return normalised

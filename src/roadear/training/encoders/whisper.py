"""Whisper's encoder, with its table of positions cut from 30 s to 10 s."""

import torch
from torch import Tensor, nn

from roadear.training.encoders.transformer import Block, Transformer
from roadear.training.mel import slaney_filters
from roadear.training.method.spectra import MelSpectrogram


class Whisper(Transformer):
    """Gives every layer, because the last ones are tuned to speech and keep less of other sounds."""

    frames = 500
    positions: Tensor

    def __init__(self, width: int, depth: int, bands: int) -> None:
        super().__init__()
        self.width = width
        self.layers = depth + 1
        self.mel = MelSpectrogram(torch.hann_window(400), 160, slaney_filters(201, bands), power=True)
        self.conv1 = nn.Conv1d(bands, width, 3, padding=1)
        self.conv2 = nn.Conv1d(width, width, 3, stride=2, padding=1)
        self.register_buffer("positions", torch.zeros(self.frames, width))
        self.blocks = nn.ModuleList(Block(width, qkv_bias=True, eps=1e-5) for _ in range(depth))
        self.norm = nn.LayerNorm(width)

    def features(self, audio: Tensor) -> Tensor:
        bels = torch.log10(self.mel(audio)[:, :, :-1].clamp(min=1e-10))
        return (bels.maximum(bels.amax(dim=(1, 2), keepdim=True) - 8) + 4) / 4

    def forward(self, features: Tensor) -> Tensor:
        frames = nn.functional.gelu(self.conv2(nn.functional.gelu(self.conv1(features)))).mT + self.positions
        layers = []
        for block in self.blocks:
            # Activations grow with depth, and unnormalised the deepest would drown the others in a mix.
            layers.append(nn.functional.layer_norm(frames, (self.width,)))
            frames = block(frames)
        return torch.stack([*layers, self.norm(frames)], dim=1)

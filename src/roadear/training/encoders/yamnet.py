"""YAMNet, a MobileNetV1 trained on AudioSet, run over a whole clip at once."""

import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from roadear.detection.features import CLIP_SAMPLES, CLIP_STEP_SAMPLES, CLIP_STEPS
from roadear.training.encoders.base import Encoder
from roadear.training.encoders.yamnet_file import Convolution, YamnetWeights, read_yamnet
from roadear.training.method.spectra import MelSpectrogram

_HOP = 160
_FFT = 512
_TAPS = (5, 11, 13)
"""The last blocks with a stride of 80, 160 and 320 ms: the first says when, and the last says what."""
_WEIGHT_RMS = 0.1


class _Layer(nn.Module):
    """A convolution and ReLU6, on maps whose frames and bands both run backwards.

    With a stride of 2 TensorFlow pads only after the data, and PyTorch reads only the padding before it.
    Reversing maps and kernels makes the two agree without a padded copy.

    Folding batch norm into the file's kernels left their sizes up to a thousandfold apart, and Adam takes
    steps of one size. So each kernel is learned at a common size, and multiplied by a fixed gain.
    """

    gain: Tensor

    def __init__(self, source: Convolution) -> None:
        super().__init__()
        kernels = source.weight.flip(2, 3).contiguous()
        gain = kernels.square().mean(dim=(1, 2, 3), keepdim=True).sqrt().clamp(min=1e-12) / _WEIGHT_RMS
        self.register_buffer("gain", gain)
        self.weight = nn.Parameter(kernels / gain)
        self.bias = nn.Parameter(source.bias.clone())
        self.stride, self.groups, self.padding = source.stride, source.groups, kernels.shape[2] // 2

    def forward(self, maps: Tensor) -> Tensor:
        weight = self.weight * self.gain
        maps = nn.functional.conv2d(maps, weight, self.bias, self.stride, self.padding, groups=self.groups)
        return nn.functional.relu6(maps, inplace=not maps.requires_grad)  # Else autograd makes a copy.


class _Frames(nn.Module):
    """A block's reversed map as normalised frames at the network's times."""

    interpolation: Tensor

    def __init__(self, stride: int) -> None:
        super().__init__()
        centres = np.arange(CLIP_SAMPLES, -1, -stride * _HOP)[::-1]
        times = (np.arange(CLIP_STEPS) + 0.5) * CLIP_STEP_SAMPLES
        columns = [np.interp(times, centres, one) for one in np.eye(len(centres))[::-1]]
        interpolation = torch.tensor(np.stack(columns, axis=1), dtype=torch.float32)
        self.register_buffer("interpolation", interpolation, persistent=False)

    def forward(self, maps: Tensor) -> Tensor:
        frames = maps.permute(0, 2, 3, 1).mean(dim=2)
        return self.interpolation @ nn.functional.layer_norm(frames, frames.shape[-1:], eps=1e-3)


class Yamnet(Encoder):
    frames = CLIP_STEPS

    def __init__(self, weights: YamnetWeights) -> None:
        super().__init__()
        margin = (_FFT - len(weights.window)) // 2
        window = nn.functional.pad(weights.window, (margin, margin))
        self.mel = MelSpectrogram(window, _HOP, weights.filters, power=False)
        layers = [_Layer(source) for source in weights.convolutions]
        pairs = zip(layers[1::2], layers[2::2], strict=True)
        self.blocks = nn.ModuleList([layers[0], *(nn.Sequential(*pair) for pair in pairs)])
        strides = (math.prod(layer.stride for layer in layers[: 2 * tap + 1]) for tap in _TAPS)
        self.taps = nn.ModuleList(_Frames(stride) for stride in strides)
        self.width = sum(len(layers[2 * tap].bias) for tap in _TAPS)

    def features(self, audio: Tensor) -> Tensor:
        return torch.log(self.mel(audio) + 0.001)

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([tap(maps) for tap, maps in zip(self.taps, self.maps(features), strict=True)], dim=2)

    def maps(self, features: Tensor) -> list[Tensor]:
        """The tapped blocks' outputs, for any length: batch x channels x frames x bands, reversed."""
        maps = features.mT.flip(1, 2).contiguous()[..., None].permute(0, 3, 1, 2)
        tapped = []
        for index, block in enumerate(self.blocks):
            maps = block(maps)
            if index in _TAPS:
                tapped.append(maps)
        return tapped

    def groups(self) -> list[list[nn.Parameter]]:
        return [list(block.parameters()) for block in reversed(self.blocks)]


def load_yamnet(path: Path) -> Yamnet:
    return Yamnet(read_yamnet(path))

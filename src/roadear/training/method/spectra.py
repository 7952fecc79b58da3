"""Mel spectrograms of whole clips, for the CRNN and for the encoders."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from roadear.training.mel import mel_filters


def clip_by_clip(function: Callable[[Tensor], Tensor], batch: Tensor) -> Tensor:
    """`function(batch)`, in parts on a CPU: one clip's working values fit its cache, and a batch's do not."""
    if not batch.is_cpu or len(batch) == 1:
        return function(batch)
    return torch.cat([function(clip) for clip in torch.split(batch, 1)])


class Fourier(nn.Module):
    """Windowed frames, centred with reflection, to their power or magnitude: batch x frames x bins."""

    window: Tensor

    def __init__(self, window: Tensor, hop: int, power: bool) -> None:
        super().__init__()
        self.register_buffer("window", window, persistent=False)
        self.hop = hop
        self.power = power

    def forward(self, audio: Tensor) -> Tensor:
        size = len(self.window)
        squares = self.squares(nn.functional.pad(audio, (size // 2, size // 2), mode="reflect"))
        return squares if self.power else squares.sqrt()

    def squares(self, padded: Tensor) -> Tensor:
        bins: Tensor = torch.fft.rfft(padded.unfold(1, len(self.window), self.hop) * self.window)
        return torch.addcmul(bins.real.square(), bins.imag, bins.imag)


class MelSpectrogram(nn.Module):
    """Batch x samples to batch x bands x frames, in float32 whatever the precision of training."""

    filters: Tensor

    def __init__(self, window: Tensor, hop: int, filters: Tensor, *, power: bool) -> None:
        super().__init__()
        self.fourier = Fourier(window, hop, power)
        self.register_buffer("filters", filters, persistent=False)

    def forward(self, audio: Tensor) -> Tensor:
        with torch.autocast(audio.device.type, enabled=False):
            return clip_by_clip(lambda clips: self.fourier(clips) @ self.filters, audio.float()).mT


class CrnnFeatures(nn.Module):
    """Decibels in 128 bands every 16 ms, scaled to [0, 1] within each clip."""

    def __init__(self) -> None:
        super().__init__()
        window = torch.hamming_window(2048, periodic=False)
        self.mel = MelSpectrogram(window, 256, mel_filters(1025, 128, 0, 8000), power=False)

    def forward(self, audio: Tensor) -> Tensor:
        decibels = (20 * torch.log10(self.mel(audio).clamp(min=1e-5))).clamp(-50, 80)
        low, high = decibels.amin(dim=(1, 2), keepdim=True), decibels.amax(dim=(1, 2), keepdim=True)
        # The method adds 1e-8. The ONNX exporter drops so small a sum, and silence would give 0 / 0.
        return (decibels - low) / (high - low).clamp(min=1e-8)

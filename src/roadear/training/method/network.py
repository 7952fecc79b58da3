"""ATST-SED: a CNN and a pretrained encoder side by side, merged into a bidirectional GRU."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from roadear.detection.features import CLIP_STEPS
from roadear.training.encoders import Encoder
from roadear.training.method.cnn import Cnn
from roadear.training.method.spectra import CrnnFeatures

_MEMORY = 128
_RARE_LOGIT = -3.5
"""A class sounds in about 3% of frames."""


class AtstSed(nn.Module):
    """Scores 10 s clips. With no encoder it is the CRNN baseline."""

    pooling: Tensor | None

    def __init__(
        self,
        classes: int,
        encoder: Encoder | None,
        channels: Sequence[int] = (16, 32, 64, 128, 128, 128, 128),
        dropout: float = 0.5,
    ) -> None:
        super().__init__()
        width = channels[-1]
        self.spectrogram = CrnnFeatures()
        self.cnn = Cnn(channels, dropout)
        self.encoder = encoder
        # As a matrix, adaptive pooling is deterministic on a GPU and exports as one operation.
        pooling = None
        if encoder and encoder.frames != CLIP_STEPS:
            pooling = nn.functional.adaptive_avg_pool1d(torch.eye(encoder.frames), CLIP_STEPS).T.contiguous()
        self.register_buffer("pooling", pooling, persistent=False)
        self.layer_mix = nn.Parameter(torch.zeros(encoder.layers)) if encoder and encoder.layers > 1 else None
        self.merge = nn.Linear(width + encoder.width, width) if encoder else nn.Identity()
        self.rnn = nn.GRU(width, _MEMORY, num_layers=2, bidirectional=True, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.classifier = nn.Linear(2 * _MEMORY, classes)
        # Starting at even odds, the GRU saturates to push every score down, and takes long to recover.
        nn.init.constant_(self.classifier.bias, _RARE_LOGIT)
        self.attention = nn.Linear(2 * _MEMORY, classes)

    def forward(self, audio: Tensor) -> tuple[Tensor, Tensor]:
        """Batch x samples to probabilities: batch x frames x classes, and batch x classes."""
        crnn_features, encoder_features = self.features(audio)
        return self.head(crnn_features, self.embed(encoder_features))

    def features(self, audio: Tensor) -> tuple[Tensor, Tensor | None]:
        """The CRNN's input and the encoder's, each batch x bands x frames. No parameter takes part."""
        return self.spectrogram(audio), self.encoder.features(audio) if self.encoder else None

    def embed(self, encoder_features: Tensor | None) -> Tensor | None:
        """What `head` needs from the encoder, batch first. Only the encoder's parameters take part."""
        if self.encoder is None:
            return None
        frames: Tensor = self.encoder(encoder_features)
        return frames if self.pooling is None else self.pooling @ frames

    def head(self, crnn_features: Tensor, embedding: Tensor | None) -> tuple[Tensor, Tensor]:
        """Frame and clip probabilities, in float32 even under autocast."""
        frames = self.cnn(crnn_features)
        if embedding is not None:
            frames = torch.cat([frames, self._mixed(embedding)], dim=2)
        memory = self.dropout(self.rnn(self.merge(frames))[0])
        with torch.autocast(memory.device.type, enabled=False):
            strong = self.classifier(memory.float()).sigmoid()
            weights = self.attention(memory.float()).softmax(dim=2).clamp(min=1e-7)
            return strong, (strong * weights).sum(dim=1) / weights.sum(dim=1)

    def frame_embeddings(self, audio: Tensor) -> Tensor:
        """Batch x frames x width: the encoder's view of the audio, or the CNN's if there is no encoder."""
        embedding = self.embed(self.encoder.features(audio)) if self.encoder else None
        frames: Tensor = self.cnn(self.spectrogram(audio)) if embedding is None else self._mixed(embedding)
        return frames

    def _mixed(self, embedding: Tensor) -> Tensor:
        if self.layer_mix is None:
            return embedding
        return (embedding * self.layer_mix.softmax(dim=0)[:, None, None]).sum(dim=1)

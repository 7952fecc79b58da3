"""What the network asks of an encoder."""

from abc import ABC, abstractmethod

from torch import Tensor, nn


class Encoder(nn.Module, ABC):
    """A pretrained network from 10 s of audio to frames. It computes the same in training as in use."""

    width: int
    frames: int
    """How many it gives for a clip, evenly spread over it."""
    layers: int = 1
    """Above 1, it gives that many layers' frames, and the network learns how to mix them."""

    @abstractmethod
    def features(self, audio: Tensor) -> Tensor:
        """Batch x samples to batch x bands x frames, lowest band first. No parameter takes part."""

    @abstractmethod
    def forward(self, features: Tensor) -> Tensor:
        """Features to batch x frames x width, or to batch x layers x frames x width."""

    @abstractmethod
    def groups(self) -> list[list[nn.Parameter]]:
        """Every parameter once, from the output end to the input end, for rates that fall with depth."""

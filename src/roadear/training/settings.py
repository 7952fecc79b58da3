"""The choices that define a training run of the student."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults are the shipped model's."""

    steps: int = 15_000
    seed: int = 0
    batch_size: int = 16
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    dropout: float = 0.1
    taught_share: float = 0.5
    """Of the mixtures, where there are teachers."""
    round_steps: int = 250
    """Validation and a checkpoint follow each round."""

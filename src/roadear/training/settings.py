"""The choices that define a training run of the student."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """The defaults are those of the shipped model's first stage."""

    steps: int = 15_000
    seed: int = 0
    batch_size: int = 16
    learning_rate: float = 2e-3
    weight_decay: float = 0.1
    dropout: float = 0.1
    taught_share: float = 0.5
    """Of the mixtures, where there are teachers."""
    repeats: int = 1
    """How many times each batch is learned."""
    keep: float = 0.0
    """The share of the starting model in the final weights."""
    round_steps: int = 250
    """Validation and a checkpoint follow each round."""

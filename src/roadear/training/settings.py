"""The choices that define a training run of the student."""

from dataclasses import dataclass

from roadear.errors import RoadearError


@dataclass(frozen=True)
class Settings:
    """The defaults are those of the shipped model's first stage."""

    steps: int = 15_000
    seed: int = 0
    batch_size: int = 16
    learning_rate: float = 3e-3
    weight_decay: float = 0.1
    dropout: float = 0.1
    taught_share: float = 0.5
    """Of the mixtures, where there are teachers."""
    repeats: int = 1
    """How many batches each scene is in. Labelling a scene can take a teacher longer than learning it."""
    keep: float = 0.0
    """The share of the starting model in the final weights."""
    round_steps: int = 250
    """Validation and a checkpoint follow each round."""

    def __post_init__(self) -> None:
        if self.batch_size % self.repeats:
            raise RoadearError(f"--batch-size, {self.batch_size}, must be a multiple of --repeats")

    @property
    def fresh_scenes(self) -> int:
        """In each batch."""
        return self.batch_size // self.repeats

"""How many clips of each kind a dataset has, and how they are mixed."""

import math
from dataclasses import dataclass

from roadear.synthesis.dataset.layout import DatasetError
from roadear.synthesis.sounds import Decibels

_MAX_CLIPS = 1_000_000
_MAX_SNR_DB = 60


@dataclass(frozen=True)
class DatasetSettings:
    """The sizes of the three splits, and the ratios, are the paper's."""

    train: int = 21_256
    val: int = 4_459
    test: int = 9_001
    distance: int = 1_000
    """Pairs of test clips at 0 dB: `near` with the event at scale 1, and `far` at 0.25."""
    strong_share: float = 0.2
    """With the next two, divides the training clips. The defaults are the proportions of a batch."""
    weak_share: float = 0.4
    unlabelled_share: float = 0.4
    event_free_share: float = 0.1
    """Of every part, so that false alarms count."""
    snrs_db: tuple[Decibels, ...] = (0, 5)
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("train", "val", "test", "distance"):
            _check(name, getattr(self, name), 0, _MAX_CLIPS, whole=True)
        _check("seed", self.seed, 0, 2**63 - 1, whole=True)
        for name in ("strong_share", "weak_share", "unlabelled_share", "event_free_share"):
            _check(name, getattr(self, name), 0, 1)
            object.__setattr__(self, name, float(getattr(self, name)))
        if not isinstance(self.snrs_db, tuple | list) or not self.snrs_db:
            raise DatasetError(f"snrs_db is {self.snrs_db!r}; give a list of one or more ratios")
        for snr_db in self.snrs_db:
            _check("an SNR", snr_db, -_MAX_SNR_DB, _MAX_SNR_DB)
        # One spelling for 5 and 5.0, which must give the same fingerprint.
        object.__setattr__(self, "snrs_db", tuple(map(float, self.snrs_db)))
        if not math.isclose(total := self.strong_share + self.weak_share + self.unlabelled_share, 1):
            raise DatasetError(f"the strong, weak and unlabelled shares add up to {total:g}, and not to 1")
        if not self.total:
            raise DatasetError("train, val, test and distance are all 0; ask for at least one clip")

    @property
    def sizes(self) -> dict[str, int]:
        """The number of clips in each part."""
        strong = round(self.train * self.strong_share)
        labelled = round(self.train * (self.strong_share + self.weak_share))
        return {
            "strong": strong,
            "weak": labelled - strong,
            "unlabelled": self.train - labelled,
            "val": self.val,
            "test": self.test,
            "near": self.distance,
            "far": self.distance,
        }

    @property
    def total(self) -> int:
        return sum(self.sizes.values())


def _check(name: str, value: object, least: float, most: float, *, whole: bool = False) -> None:
    if not isinstance(value, int | float) or not least <= value <= most or (whole and type(value) is not int):
        kind = "whole number" if whole else "number"
        raise DatasetError(f"{name} is {value!r}; give a {kind} from {least:,} to {most:,}")

"""The operating points that every model file stores thresholds for."""

from enum import StrEnum


class Sensitivity(StrEnum):
    low = "low"
    normal = "normal"
    high = "high"

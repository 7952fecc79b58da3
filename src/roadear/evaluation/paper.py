"""The overall figures that the method's paper publishes, as fractions."""

from dataclasses import dataclass

from roadear.evaluation.scores import Average

CITATION = 'Shukla, Rameshan and Gupta, "Anomalous Event Detection in Traffic Audio", ICPRAM 2025'


@dataclass(frozen=True, slots=True)
class Published:
    segment: Average
    event: Average


# F1, precision, recall, error rate, accuracy.
PUBLISHED = {
    "CRNN alone": Published(
        Average(0.8305, 0.7497, 0.9308, 0.35, None), Average(0.6395, 0.6186, 0.6619, 0.71, None)
    ),
    "Stage 1": Published(
        Average(0.8465, 0.8773, 0.8178, 0.22, 0.9745), Average(0.6385, 0.6611, 0.6174, 0.62, None)
    ),
    "Stage 2": Published(
        Average(0.9612, 0.9573, 0.9651, 0.06, 0.9933), Average(0.9330, 0.9274, 0.9386, 0.10, None)
    ),
    "Stage 2, event scale 1": Published(
        Average(0.9597, 0.9553, 0.9642, 0.06, 0.9930), Average(0.9298, 0.9248, 0.9349, 0.11, None)
    ),
    "Stage 2, event scale 0.25": Published(
        Average(0.9255, 0.9499, 0.9023, 0.12, 0.9874), Average(0.7832, 0.7559, 0.8126, 0.41, None)
    ),
}

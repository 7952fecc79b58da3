"""How well estimated events agree with a reference."""

from roadear.evaluation.metrics import Evaluation, evaluate
from roadear.evaluation.overlaps import Confusion, FalseAlarms
from roadear.evaluation.scores import Average, Metrics, Scores

__all__ = ["Average", "Confusion", "Evaluation", "FalseAlarms", "Metrics", "Scores", "evaluate"]

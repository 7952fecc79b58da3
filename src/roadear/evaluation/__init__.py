"""How well estimated events, or frame scores, agree with a reference."""

from roadear.evaluation.frame_scores import FrameScores
from roadear.evaluation.metrics import Evaluation, evaluate
from roadear.evaluation.overlaps import Confusion, FalseAlarms
from roadear.evaluation.score_metrics import ScoreEvaluation, evaluate_scores
from roadear.evaluation.scores import Average, Metrics, Scores

__all__ = [
    "Average",
    "Confusion",
    "Evaluation",
    "FalseAlarms",
    "FrameScores",
    "Metrics",
    "ScoreEvaluation",
    "Scores",
    "evaluate",
    "evaluate_scores",
]

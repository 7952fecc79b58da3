"""An evaluation as tables for people."""

from collections.abc import Sequence

from rich.cells import cell_len

from roadear.annotations.cells import printable
from roadear.annotations.writers import clock
from roadear.evaluation.metrics import Evaluation
from roadear.evaluation.score_metrics import ScoreEvaluation
from roadear.evaluation.scores import Average, Metrics, Scores
from roadear.evaluation.tradeoff import before_merging


def report(evaluation: Evaluation) -> str:
    audio = "" if evaluation.duration_s is None else f", {clock(evaluation.duration_s)} of audio"
    collar = f"onset within {evaluation.collar_s:g} s"
    if evaluation.offset_fraction is not None:
        collar += f", offset within that or {evaluation.offset_fraction:.0%} of the length"
    sections = [
        f"{evaluation.files:,} {'file' if evaluation.files == 1 else 'files'}{audio}",
        f"Segment-based: {evaluation.segment_s:g} s segments\n{_metrics(evaluation.segment)}",
        f"Event-based: {collar}\n{_metrics(evaluation.event)}",
        f"Confusions: what covers most of each reference event\n{_confusions(evaluation)}",
        f"False alarms: detections that overlap no reference event\n{_false_alarms(evaluation)}",
    ]
    if isinstance(evaluation, ScoreEvaluation):
        smoothing = (
            "no median filter"
            if evaluation.median_frames == 1
            else f"median filter {evaluation.median_frames}"
        )
        sections[0] += f"; {smoothing}, threshold {evaluation.threshold:g}"
        psds1, psds2 = shown(evaluation.psds1, ".3f"), shown(evaluation.psds2, ".3f")
        sections += [
            f"Over all thresholds: PSDS1 {psds1}, PSDS2 {psds2}",
            f"Caught: reference events that a detection of their class overlaps\n{_curve(evaluation)}",
        ]
    return "\n\n".join(sections)


def _metrics(metrics: Metrics) -> str:
    def row(name: str, scores: Average) -> list[str]:
        shares = (shown(value, ".1%") for value in (scores.f1, scores.precision, scores.recall))
        accuracy = [] if metrics.accuracy is None else [shown(scores.accuracy, ".1%")]
        count = f"{scores.true_positives + scores.false_negatives:,}" if isinstance(scores, Scores) else ""
        return [name, *shares, shown(scores.error_rate, ".3f"), *accuracy, count]

    accuracy = [] if metrics.accuracy is None else ["Accuracy"]
    named = [("Overall", metrics), ("Class average", metrics.macro), *metrics.classes.items()]
    header = ["Class", "F1", "Precision", "Recall", "Error rate", *accuracy, "Reference"]
    return _aligned([header, *(row(name, scores) for name, scores in named)])


def _confusions(evaluation: Evaluation) -> str:
    rows = [["Class", "Right", "Missed", "Misnamed", "As"]]
    for label, confusion in evaluation.confusions.items():
        wrong = sorted((-count, other) for other, count in confusion.named.items() if other != label)
        counts = confusion.named.get(label, 0), confusion.missed, -sum(count for count, _ in wrong)
        names = ", ".join(f"{other} {-count:,}" for count, other in wrong[:3]) + ", ..." * (len(wrong) > 3)
        rows.append([label, *(f"{count:,}" for count in counts), names])
    return _aligned(rows, text_columns=(0, 4))


def _false_alarms(evaluation: Evaluation) -> str:
    alarms = evaluation.false_alarms
    rows = [["Class", "Count", "Per hour"]]
    for label, count in [("Overall", alarms.count), *alarms.classes.items()]:
        per_hour = 3600 * count / evaluation.duration_s if evaluation.duration_s else None
        rows.append([label, f"{count:,}", shown(per_hour, ",.2f")])
    return _aligned(rows)


def _curve(evaluation: ScoreEvaluation) -> str:
    rows = [["Threshold", "Caught", "False alarms", "Per hour"]]
    for point in before_merging(evaluation.curve, evaluation.threshold):
        alarms = f"{point.false_alarms:,}", f"{point.false_alarms_per_hour:,.2f}"
        rows.append([f"{point.threshold:g}", shown(point.caught, ".1%"), *alarms])
    return _aligned(rows)


def shown(value: float | None, spec: str) -> str:
    return "-" if value is None else format(value, spec)


def _aligned(rows: Sequence[Sequence[str]], text_columns: Sequence[int] = (0,)) -> str:
    """Plain padding, because a table fitted to the terminal would cut labels short in a pipe."""
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        gap = " " * (widths[column] - cell_len(cell))
        return cell + gap if column in text_columns else gap + cell

    return "\n".join("  ".join(padded(*item) for item in enumerate(row)).rstrip() for row in rows)

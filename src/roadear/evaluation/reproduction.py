"""A study of the published method as one HTML page, with the paper's figures beside ours."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import median
from typing import Any

from roadear.annotations.writers import clock
from roadear.evaluation import markup, plots
from roadear.evaluation.frame_scores import median_filtered
from roadear.evaluation.paper import CITATION, PUBLISHED, Published
from roadear.evaluation.report import shown
from roadear.evaluation.score_metrics import ScoreEvaluation, evaluate_scores
from roadear.evaluation.scores import Average
from roadear.evaluation.study import Distance, Embeddings, Study, System
from roadear.evaluation.timeline import Timeline
from roadear.evaluation.tradeoff import peak_scores
from roadear.files import atomic_path

__all__ = ["Distance", "Embeddings", "Figures", "Study", "System", "write_report"]

_Peaks = dict[str, dict[float, list[float]]]


@dataclass(frozen=True, slots=True)
class Figures:
    """What the page shows. Results are named after their system, or as "Stage 2, event scale 0.25"."""

    results: Mapping[str, ScoreEvaluation]
    paper: Mapping[str, Published]
    median_peak_scores: Mapping[str, Mapping[str, float]]
    """By class, and then by event scale."""

    def record(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        return asdict(self)


def write_report(path: Path, study: Study) -> Figures:
    """The page is one file, and loads nothing."""
    tests = {system.name: (study.reference, system.scores) for system in study.systems}
    for test in sorted(study.distances, key=lambda test: -test.scale):
        tests[f"{study.systems[-1].name}, event scale {test.scale:g}"] = test.reference, test.scores
    results = {
        name: evaluate_scores(reference, scores, study.threshold, median_frames=study.median_frames)
        for name, (reference, scores) in tests.items()
    }
    peaks = _peaks(study)
    figures = Figures(
        results,
        {name: PUBLISHED[name] for name in results if name in PUBLISHED},
        {label: {f"{scale:g}": median(found[scale]) for scale in found} for label, found in peaks.items()},
    )
    parts = [*_summary(study, figures), *_tables(figures), *_pictures(study, figures, peaks), *_facts(study)]
    with atomic_path(path) as scratch:
        scratch.write_text(markup.page("Anomalous event detection in traffic audio", parts), encoding="utf-8")
    return figures


def _peaks(study: Study) -> _Peaks:
    peaks: _Peaks = {}
    for test in study.distances:
        scores = {name: median_filtered(found, study.median_frames) for name, found in test.scores.items()}
        timeline = Timeline(test.reference, scores)
        for label, peak in zip(timeline.events.label, peak_scores(timeline).clip(0).tolist(), strict=True):
            peaks.setdefault(timeline.labels[label], {}).setdefault(test.scale, []).append(peak)
    return dict(sorted(peaks.items()))


def _summary(study: Study, figures: Figures) -> Iterator[str]:
    yield markup.paragraph(f"A run by roadear of the method of {CITATION}.")
    yield markup.paragraph(
        "The paper's data is private and comes from one site, so its figures are a reference and not the "
        "same test. Compare the order of the systems, not the size of the gaps between ours and the paper's.",
        "notice",
    )
    rows = []
    for name, ours in figures.results.items():
        paper = figures.paper.get(name)
        segment = _percent(ours.segment.f1), _percent(paper.segment.f1 if paper else None)
        event = _percent(ours.event.f1), _percent(paper.event.f1 if paper else None)
        psds = shown(ours.psds1, ".3f"), shown(ours.psds2, ".3f")
        rows.append(markup.Row([name, *segment, *event, *psds, shown(ours.false_alarms.per_hour, ",.1f")]))
    groups = {
        "Segment F1, %": ["Ours", "Paper"],
        "Event F1, %": ["Ours", "Paper"],
        "PSDS": ["1", "2"],
        "False alarms": ["Per hour"],
    }
    yield markup.heading("Summary")
    yield markup.table("System", groups, rows)
    first = figures.results[study.systems[0].name]
    yield markup.paragraph(
        f"F1 counts all classes together, at a threshold of {study.threshold:g}. Segments are "
        f"{first.segment_s:g} s long. An event is right when its onset is within {first.collar_s:g} s, and "
        f"its offset within that or {first.offset_fraction:.0%} of its length; the paper states no collar. "
        "PSDS needs no threshold: scenario 1 rewards exact times, and scenario 2 right names. An event "
        "scale multiplies the event's amplitude, to stand for distance; the paper runs that test at 0 dB.",
        "caption",
    )


def _tables(figures: Figures) -> Iterator[str]:
    columns = ["Precision", "Recall", "F1", "Error rate"]
    groups = {"Segment-based": [*columns, "Accuracy"], "Event-based": [*columns, "Events"]}
    yield markup.heading("Results by class")
    yield markup.paragraph("Error rates are ratios, and the other scores percentages.", "caption")
    for number, (name, ours) in enumerate(figures.results.items(), 1):
        counts = {
            label: scores.true_positives + scores.false_negatives
            for label, scores in ours.event.classes.items()
        }
        rows = [
            markup.Row([label, *_cells(ours.segment.classes[label], ours.event.classes[label]), f"{count:,}"])
            for label, count in counts.items()
        ]
        rows.append(
            markup.Row(["Overall", *_cells(ours.segment, ours.event), f"{sum(counts.values()):,}"], "total")
        )
        if paper := figures.paper.get(name):
            rows.append(
                markup.Row(["Paper, on its own data", *_cells(paper.segment, paper.event), ""], "aside")
            )
        yield markup.heading(f"Table {number}. {name}", 3)
        yield markup.table("Class", groups, rows)
        yield markup.paragraph(f"Files: {ours.files:,}. Audio: {clock(ours.duration_s or 0)}.", "caption")


def _cells(segment: Average, event: Average) -> list[str]:
    def four(scores: Average) -> list[str]:
        return [*map(_percent, (scores.precision, scores.recall, scores.f1)), shown(scores.error_rate, ".2f")]

    return [*four(segment), _percent(segment.accuracy), *four(event)]


def _percent(fraction: float | None) -> str:
    return shown(None if fraction is None else 100 * fraction, ".2f")


def _pictures(study: Study, figures: Figures, peaks: _Peaks) -> Iterator[str]:
    last = study.systems[-1].name
    yield markup.figure(
        "Events caught against false alarms",
        plots.tradeoff_plot(
            {name: result.curve for name, result in figures.results.items()}, study.threshold
        ),
        "An event is caught when a detection of its class overlaps it. A false alarm overlaps no event. "
        f"Each line follows the threshold down, and its dot marks {study.threshold:g}. It bends back where "
        "detections merge.",
    )
    yield markup.figure(
        f"Confusions of {last}",
        plots.confusion_plot(figures.results[last].confusions),
        "Each event counts under the detected class that covers most of it. Shading is the share of the row.",
    )
    if peaks:
        yield markup.figure(
            "Score against distance",
            plots.distance_plot(peaks, study.threshold),
            "Each event's highest score for its class. A box holds the middle half of the events, and its "
            "whiskers 90%. The dashed line is the threshold. In the open, scale 0.25 is four times as far.",
        )
    if study.embeddings and (count := len(study.embeddings.labels)):
        yield markup.figure(
            "The encoder's embeddings",
            plots.embedding_plot(study.embeddings),
            f"t-SNE of {min(count, plots.MAX_EMBEDDINGS):,} sounds. Neighbours are alike; the size of a "
            "cluster and the distance between clusters mean little.",
        )
    if curves := {system.name: system.curve for system in study.systems if system.curve}:
        yield markup.figure("Training", plots.training_plot(curves), "Each system counts its own steps.")


def _facts(study: Study) -> Sequence[str]:
    decoding = {"Median filter, frames": study.median_frames, "Threshold": study.threshold}
    return markup.heading("How this was run"), markup.facts({**study.facts, **decoding})

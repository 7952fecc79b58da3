"""The shipped model, any teachers and YAMNet on the same clips. Prints Markdown tables and draws a figure.

python benchmarks/accuracy.py CORPUS YAMNET [--teacher MODEL]... [--figure docs/images/accuracy.png]
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import accuracy_clips as clips
import numpy as np
from accuracy_systems import Roadear, Yamnet
from matplotlib.figure import Figure

from roadear.events import LABELS, Event

RESAMPLES = 2000
BINS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1.001)


class Case(NamedTuple):
    kind: str
    source: str
    seconds: float
    event: Event | None


class Scored:
    def __init__(self, system: Roadear | Yamnet, cases: list[Case], rows: list[np.ndarray]) -> None:
        self.system, self._scored = system, list(zip(cases, rows, strict=True))

    def found(self, setting: object, *kinds: str) -> Iterable[tuple[Case, list[Event]]]:
        return ((c, self.system.decode(rows, setting)) for c, rows in self._scored if c.kind in kinds)

    def tallies(self, setting: object, kind: str, label: str | None = None) -> np.ndarray:
        """Sources x [what happened, out of how much], scaled so that their ratio is the figure."""
        sums = defaultdict(lambda: np.zeros(2))
        for case, events in self.found(setting, kind):
            if kind == clips.STREETS:
                sums[case.source] += len(events), case.seconds / 3600
            elif label is None or case.event.label == label:
                sums[case.source] += 100 * happened(case, events), 1
        return np.array(list(sums.values()))


def happened(case: Case, events: list[Event]) -> bool:
    if case.event is None:
        return bool(events)
    if case.kind == clips.FILMED:
        return any(event.label == case.event.label for event in events)
    shared = [(min(e.offset, case.event.offset) - max(e.onset, case.event.onset), e.label) for e in events]
    overlap, label = max(shared, default=(0, ""))
    return overlap > 0 and label == case.event.label


def ratio(tallies: np.ndarray) -> np.ndarray:
    return tallies[..., 0].sum(axis=-1) / tallies[..., 1].sum(axis=-1)


def with_interval(tallies: np.ndarray, decimals: int) -> str:
    draws = np.random.default_rng(0).integers(len(tallies), size=(RESAMPLES, len(tallies)))
    low, high = np.percentile(ratio(tallies[draws]), [2.5, 97.5])
    return f"{ratio(tallies):.{decimals}f} ({low:.0f}-{high:.0f})"


def print_table(results: list[Scored]) -> None:
    columns = [(r, name, setting) for r in results for name, setting in r.system.settings.items()]
    print("| |", " | ".join(f"{r.system.name} {name}" for r, name, _ in columns), "|")
    print("|---|" + "---:|" * len(columns))
    near, *others = [*clips.SCALES, *clips.CODECS, clips.FILMED]
    nuisances = [clips.FILMED_NONE, clips.DISTRACTORS, clips.STREETS]
    rows = [
        (near, None),
        *((near, label) for label in LABELS),
        *((kind, None) for kind in others + nuisances),
    ]
    for kind, label in rows:
        cells = (with_interval(r.tallies(s, kind, label), int(kind in nuisances)) for r, _, s in columns)
        print(f"| - `{label}` |" if label else f"| {kind} |", " | ".join(cells), "|")


def reliability(result: Scored) -> np.ndarray:
    """For each band of confidence at `high`: its mean, the share that is right, and the count."""
    kinds = ("Near", "Amplitude x 0.25", clips.DISTRACTORS, clips.STREETS)
    pairs = np.array(
        [
            (e.confidence, bool(case.event and e.catches(case.event)))
            for case, events in result.found(result.system.settings["`high`"], *kinds)
            for e in events
        ]
    )
    bands = np.digitize(pairs[:, 0], BINS)
    return np.array([(*pairs[bands == band].mean(axis=0), sum(bands == band)) for band in np.unique(bands)])


def draw(results: list[Scored], bands: np.ndarray, path: Path) -> None:
    figure = Figure((12, 3.8), layout="constrained")
    streets, distractors, calibration = figure.subplots(1, 3)
    for result in results:
        sweep = result.system.sweep
        caught = [ratio(result.tallies(setting, "Near")) for setting in sweep]
        for axes, kind in ((streets, clips.STREETS), (distractors, clips.DISTRACTORS)):
            axes.plot([ratio(result.tallies(s, kind)) for s in sweep], caught, ".-", label=result.system.name)
    streets.set(xlabel=clips.STREETS, xlim=(-1, 30), ylabel="Near events caught, %", ylim=(0, 100))
    distractors.set(xlabel=f"{clips.DISTRACTORS}, %", xlim=(-0.5, 20), ylim=(0, 100))
    streets.legend(loc="lower right")
    mean, right, count = bands.T
    calibration.plot([0, 1], [0, 1], ":", color="grey")
    calibration.errorbar(mean, right, 2 * np.sqrt(right * (1 - right) / count), fmt="o-", capsize=3)
    calibration.set(xlabel="The shipped model's confidence", ylabel="Share that is real and rightly named")
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("yamnet", type=Path)
    parser.add_argument("--model", type=Path, help="in place of the shipped one")
    parser.add_argument("--teacher", type=Path, action="append", default=[])
    parser.add_argument("--split", default="test")
    parser.add_argument("--figure", type=Path, default=Path("accuracy.png"))
    parser.add_argument("--keep", type=Path, help="a folder that keeps each model's scores between runs")
    options = parser.parse_args()
    systems = [Roadear("Shipped", options.model, ("normal", "high"))]
    systems += [Roadear(f"Teacher {n}", path, ("normal",)) for n, path in enumerate(options.teacher, 1)]
    systems.append(Yamnet(options.yamnet))
    files = {s: options.keep / f"{options.split}-{s.digest}.npz" for s in systems} if options.keep else {}
    kept = {system: list(np.load(file).values()) for system, file in files.items() if file.exists()}
    cases, fresh = [], {system: [] for system in systems if system not in kept}
    for trial in clips.trials(options.corpus, options.split):
        cases.append(
            Case(trial.kind, trial.source, trial.sound.duration, next(iter(trial.sound.events), None))
        )
        for system, rows in fresh.items():
            rows.append(system.score(trial.sound.samples))
    for system in fresh.keys() & files.keys():
        np.savez(files[system], *fresh[system])
    results = [Scored(system, cases, (kept | fresh)[system]) for system in systems]
    print_table(results)
    bands = reliability(results[0])
    error = np.average(np.abs(bands[:, 0] - bands[:, 1]), weights=bands[:, 2])
    print(
        f"\nOver {bands[:, 2].sum():.0f} detections, confidence is {error:.3f} from the share that is right."
    )
    draw(results, bands, options.figure)


if __name__ == "__main__":
    main()

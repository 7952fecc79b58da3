"""Time and peak memory of `roadear evaluate`, on small and large tables.

python benchmarks/evaluating.py                   # 10,000 and 1,000,000 annotated events
python benchmarks/evaluating.py --events 100000
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measure import ROADEAR, machine, measure

from roadear.events import LABELS

SPACING_S = 5
"""From one event to the next, on average."""


def write_tables(folder: Path, events: int, per_file: int, as_tracks: bool) -> list[str | Path]:
    """The arguments of `evaluate`. The estimate is a little off in time, and a tenth of it is misnamed.

    Its file names have a folder, as `detect` writes them. The reference's have none, and with `as_tracks`
    it is a folder of Audacity label files.
    """
    random = np.random.default_rng(0)
    duration_s = per_file * SPACING_S
    files = np.arange(events) // per_file
    onsets = random.uniform(0, duration_s - 1, events)
    onsets = onsets[np.lexsort((onsets, files))]
    offsets = onsets + random.uniform(0.5, 3, events)
    labels = random.integers(len(LABELS), size=events)
    starts = np.abs(onsets + random.normal(0, 0.1, events))
    stops = np.maximum(offsets + random.normal(0, 0.2, events), starts)
    named = np.where(random.random(events) < 0.1, random.permutation(labels), labels)

    reference, estimate, durations = (folder / f"{name}.tsv" for name in ("truth", "found", "durations"))
    rows = [
        f"{a:.3f}\t{b:.3f}\t{LABELS[label]}\n" for a, b, label in zip(onsets, offsets, labels, strict=True)
    ]
    if as_tracks:
        reference = folder / "truth"
        reference.mkdir()
        for file, first in enumerate(range(0, events, per_file)):
            (reference / f"clip-{file:07}.txt").write_text("".join(rows[first : first + per_file]))
    else:
        with reference.open("w") as table:
            table.write("filename\tonset\toffset\tevent_label\n")
            table.writelines(f"clip-{file:07}.wav\t{row}" for file, row in zip(files, rows, strict=True))
    with estimate.open("w") as table:
        table.write("filename\tonset\toffset\tevent_label\tconfidence\n")
        for file, onset, offset, label in zip(files, starts, stops, named, strict=True):
            table.write(f"archive/clip-{file:07}.wav\t{onset:.3f}\t{offset:.3f}\t{LABELS[label]}\t0.912\n")
    with durations.open("w") as table:
        table.write("filename\tduration\n")
        table.writelines(f"clip-{file:07}.wav\t{duration_s}\n" for file in range(files[-1] + 1))
    return [reference, estimate, "--durations", durations]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--events", type=int, nargs="+", default=[10_000, 1_000_000], help="in each table")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print(machine())
    print("| Events in each table | Recordings | Reference | CPU s | Wall s | Peak MB |")
    print("|---|---|---|---|---|---|")
    for events in options.events:
        for per_file, as_tracks in ((events, False), (2, False), (20, True)):
            with tempfile.TemporaryDirectory() as scratch:
                arguments = write_tables(Path(scratch), events, per_file, as_tracks)
                cost = measure([ROADEAR, "evaluate", *arguments], options.runs)
            print(
                f"| {events:,} | {-(-events // per_file):,} | {'label files' if as_tracks else 'one table'} "
                f"| {cost.cpu_s:.2f} | {cost.wall_s:.2f} | {cost.peak_mb:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()

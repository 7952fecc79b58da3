"""What `roadear adapt` does for a city that the base model never heard. Prints a Markdown table.

    python benchmarks/adapting.py CORPUS FOLDER [--steps 2000]

It trains a base model without Lima's streets, adapts it on Lima's train part, and scores both on the rest of
Lima, alone and with real events mixed in. FOLDER keeps the base model between runs.
"""

import argparse
import csv
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
from accuracy import Case, happened
from accuracy_systems import Roadear
from measure import ROADEAR

from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.trials import event_trials

CITY = "Lima"
SHARES = (0.5, 0.6, 0.65, 0.7, 0.75)


def train_base(corpus: Path, folder: Path, steps: int) -> Path:
    with (corpus / "manifest.tsv").open() as source, (folder / "manifest.tsv").open("w") as target:
        rows = csv.DictReader(source, delimiter="\t")
        writer = csv.DictWriter(target, rows.fieldnames, delimiter="\t")
        writer.writeheader()
        writer.writerows(r | {"file": corpus.resolve() / r["file"]} for r in rows if CITY not in r["origin"])
    base = folder / "base.onnx"
    if not base.exists():
        subprocess.run([ROADEAR, "train", target.name, "--steps", str(steps), "-o", base], check=True)
    return base


def curve(path: Path, bank: Bank) -> list[tuple[float, int]]:
    """The share of near and far events caught, and the count of false alarms, at each threshold."""
    system = Roadear("", path, ("high",))
    events = [(s.events[0], system.score(s.samples)) for s in event_trials(bank, np.random.default_rng(0))]
    streets = [system.score(sound.samples) for sound in bank.backgrounds.sounds]
    points = []
    for sure in np.linspace(0.1, 0.98, 45):
        setting = replace(system.settings["`high`"], sure=sure, edge=min(sure / 2, 0.4))
        hits = [happened(Case("", "", 0, event), system.decode(rows, setting)) for event, rows in events]
        points.append((np.mean(hits), sum(len(system.decode(rows, setting)) for rows in streets)))
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=2000, help="of the base model")
    parser.add_argument("--splits", nargs="+", default=["val", "test"], help="to score on")
    options = parser.parse_args()
    clips, folder = read_corpus(options.corpus), options.folder
    site = [clip.path for clip in clips if CITY in clip.origin and clip.split == "train"]
    for clip in (clip for clip in clips if (clip.role, clip.split) == ("event", "train")):
        recording = folder / "events" / clip.label / clip.group.replace("/", "_")
        recording.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(clip.path, recording / clip.path.name)
    models = {"Base": train_base(options.corpus, folder, options.steps)}
    for name, extra in (("Adapted", []), ("Adapted, with event clips", ["--events", folder / "events"])):
        models[name] = folder / f"adapted{len(models)}.onnx"
        models[name].unlink(missing_ok=True)
        subprocess.run(
            [ROADEAR, "adapt", *site, "--model", models["Base"], "-o", models[name], *extra], check=True
        )
    rest = [clip for clip in clips if clip.split in options.splits]
    bank = Bank.load(clip for clip in rest if clip.role == "event" or CITY in clip.origin)
    minutes = sum(sound.duration for sound in bank.backgrounds.sounds) / 60
    print(f"\n| False alarms in {minutes:.1f} minutes, catching |", *(f"{share:.0%} |" for share in SHARES))
    print("|---|" + "---:|" * len(SHARES))
    for name, path in models.items():
        points = curve(path, bank)
        fewest = (min((n for caught, n in points if caught >= share), default="-") for share in SHARES)
        print(f"| {name} |", *(f"{count} |" for count in fewest))


if __name__ == "__main__":
    main()

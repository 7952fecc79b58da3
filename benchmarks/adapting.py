"""What `roadear adapt` does for a city that the base model never heard. Prints a Markdown table.

    python benchmarks/adapting.py CORPUS FOLDER [--steps 2000]

It trains a base model without Lima's streets, adapts it on Lima's train part, and scores both on the rest of
Lima, alone and with real events mixed in. FOLDER keeps the base model between runs.
"""

import argparse
import csv
import shutil
import subprocess
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np
from accuracy import Case, happened
from accuracy_systems import Roadear
from measure import ROADEAR

from roadear.audio import write_wav
from roadear.synthesis.bank import Bank, load_clips
from roadear.synthesis.corpus import Clip, read_corpus
from roadear.synthesis.sounds import Sound, mixed
from roadear.synthesis.trials import event_trials

CITY = "Lima"
SHARES = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8)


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


def curve(path: Path, bank: Bank, sounds: list[Sound]) -> list[tuple[float, int]]:
    """The share of near and far events caught, and the count of false alarms, at each threshold."""
    system = Roadear("", path, ("high",))
    trials = enumerate(event_trials(bank, np.random.default_rng(0)))
    turn = 2 * len(bank.events)  # Trials run through the classes, near and far.
    events = [(s.events[0], system.score(s.samples)) for at, s in trials if at // turn % 3 == 0]
    streets = [system.score(sound.samples) for sound in sounds]
    points = []
    for sure in 1 / (1 + np.exp(-np.arange(-3, 4, 0.2))):
        setting = replace(system.settings["`high`"], sure=sure, edge=min(sure, 0.4))
        hits = [happened(Case("", "", 0, event), system.decode(rows, setting)) for event, rows in events]
        points.append((np.mean(hits), sum(len(system.decode(rows, setting)) for rows in streets)))
    return points


def with_sirens(streets: list[Sound], clips: list[Clip], split: str) -> list[Sound]:
    """As beside a hospital: a siren in each recording, as loud as a near event."""
    sirens = [sound for _, sound in load_clips([c for c in clips if (c.label, c.split) == ("siren", split)])]
    return [
        mixed(siren, street.samples, max(len(street.samples) - len(siren.samples), 0) // 2, 0)
        for street, siren in zip(streets, cycle(sirens))
    ]


def adapted(base: Path, name: str, streets: list[Sound], *options: str | Path) -> Path:
    site, model = base.with_name(name), base.with_name(f"{name}.onnx")
    site.mkdir(exist_ok=True)
    for number, sound in enumerate(streets):
        write_wav(site / f"{number}.wav", sound.samples * (0.5 / np.abs(sound.samples).max()))
    model.unlink(missing_ok=True)
    started = time.monotonic()
    subprocess.run([ROADEAR, "adapt", site, "--model", base, "-o", model, "--force", *options], check=True)
    print(f"{name}: {time.monotonic() - started:.0f} s", flush=True)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--steps", type=int, default=2000, help="of the base model")
    options = parser.parse_args()
    clips, folder = read_corpus(options.corpus), options.folder
    for clip in (clip for clip in clips if (clip.role, clip.split) == ("event", "train")):
        recording = folder / "events" / clip.label / clip.group.replace("/", "_")
        recording.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(clip.path, recording / clip.path.name)
    base = train_base(options.corpus, folder, options.steps)
    site = Bank.load(c for c in clips if CITY in c.origin and c.split == "train").backgrounds.sounds
    bank = Bank.load(c for c in clips if c.split != "train" and (c.role == "event" or CITY in c.origin))
    rest = bank.backgrounds.sounds
    noisy, noisy_rest = with_sirens(site, clips, "val"), with_sirens(rest, clips, "test")
    rows = [
        (CITY, "Base", base, rest),
        (CITY, "Adapted", adapted(base, "plain", site), rest),
        (
            CITY,
            "Adapted, with event clips",
            adapted(base, "clips", site, "--events", folder / "events"),
            rest,
        ),
        (f"{CITY} with sirens", "Base", base, noisy_rest),
        (f"{CITY} with sirens", "Adapted", adapted(base, "sirens", noisy), noisy_rest),
    ]
    print(
        f"\nFalse alarms in {sum(sound.duration for sound in rest) / 60:.1f} minutes, by the share caught:\n"
    )
    print("| Site | Model |", *(f"{share:.0%} |" for share in SHARES))
    print("|---|---|" + "---:|" * len(SHARES))
    for place, name, path, streets in rows:
        points = curve(path, bank, streets)
        fewest = (min((n for caught, n in points if caught >= share), default="-") for share in SHARES)
        print(f"| {place} | {name} |", *(f"{count} |" for count in fewest), flush=True)


if __name__ == "__main__":
    main()

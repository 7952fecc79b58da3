"""The method's training speed in clips a second, and the share of a step that goes into making its batch.

    python benchmarks/training.py CORPUS YAMNET.tflite [SETTINGS.toml]

Batches are made in the training process, so that their whole cost shows.
"""

import sys
import tempfile
import time
from pathlib import Path

from measure import machine

from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.dataset import Dataset, DatasetSettings, build_dataset
from roadear.training.encoders import load_encoder
from roadear.training.method.batches import FreshScenes, StoredClips
from roadear.training.method.module import StageModule
from roadear.training.method.network import AtstSed
from roadear.training.method.settings import read_settings

STEPS = 5


def seconds_a_step(module: StageModule, scenes: StageModule) -> tuple[float, float, float]:
    """For training, for a batch from the dataset, and for a batch of scenes. The first step is a warm-up."""
    optimiser = module.configure_optimizers()["optimizer"]
    totals = [0.0, 0.0, 0.0]
    for step in range(STEPS + 1):
        marks = [time.perf_counter()]
        scenes.batches[step]
        marks.append(time.perf_counter())
        batch = module.batches[step]
        marks.append(time.perf_counter())
        optimiser.zero_grad()
        module.loss(batch, step).backward()
        optimiser.step()
        module.on_train_batch_end()
        marks.append(time.perf_counter())
        totals = [
            total + bool(step) * (marks[3 - at] - marks[2 - at]) / STEPS for at, total in enumerate(totals)
        ]
    return totals[0], totals[1], totals[2]


def main(corpus: str, yamnet: str, settings_file: str | None = None) -> None:
    settings = read_settings(Path(settings_file) if settings_file else None)
    clips = [clip for clip in read_corpus(Path(corpus)) if clip.split == "train"]
    fresh = FreshScenes(Bank.load(clips[::4]))
    with tempfile.TemporaryDirectory() as scratch:
        build_dataset(clips, Path(scratch), DatasetSettings(train=200, val=0, test=0, distance=0), jobs=2)
        dataset = Dataset.open(scratch)
        stored = StoredClips(dataset, settings.batch.counts)
        print(f"{machine()}\n\n| System | Clips/s | Batch from the dataset | Batch of scenes |")
        print("|---|---:|---:|---:|")
        for name, stage in (
            ("CRNN alone", settings.stage1),
            ("Stage 1", settings.stage1),
            ("Stage 2", settings.stage2),
        ):
            encoder = None if name == "CRNN alone" else load_encoder("yamnet", yamnet)
            network = AtstSed(
                len(dataset.labels), encoder, settings.network.channels, settings.network.dropout
            )
            modules = (
                StageModule(network, c, [], dataset.labels, settings, stage, 100) for c in (stored, fresh)
            )
            step_s, read_s, mixed_s = seconds_a_step(*modules)
            rate = sum(settings.batch.counts.values()) / (step_s + read_s)
            shares = " | ".join(f"{batch_s / (step_s + batch_s):.1%}" for batch_s in (read_s, mixed_s))
            print(f"| {name} | {rate:.1f} | {shares} |")


if __name__ == "__main__":
    main(*sys.argv[1:])

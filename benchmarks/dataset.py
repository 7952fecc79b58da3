"""Time and peak memory of `roadear dataset`, and how fast its clips load. Needs Linux or macOS.

python benchmarks/dataset.py --hours 60       # the paper's size, from generated hour-long AAC files
python benchmarks/dataset.py --corpus PATH    # the paper's size, from a corpus
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from roadear.audio import SAMPLE_RATE, to_samples, write_wav
from roadear.events import LABELS
from roadear.synthesis.dataset import Dataset, DatasetSettings

EVENT_CLIPS = 670
TAKE_S = 20
TAKES = 12


def encode_take(path: Path, random: np.random.Generator, rate: int) -> bytes:
    noise = random.normal(0, 10 ** random.uniform(-2.5, -1), (1, TAKE_S * rate)).astype(np.float32)
    frame = av.AudioFrame.from_ndarray(noise, format="fltp", layout="mono")
    frame.sample_rate = rate
    with av.open(str(path), "w", "adts") as container:
        stream = container.add_stream("aac", rate=rate, layout="mono")
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path.read_bytes()


def generate_site(root: Path, hours: float, rate: int) -> Path:
    """ADTS streams can be joined end to end, which spares encoding every hour."""
    random = np.random.default_rng(0)
    (root / "backgrounds").mkdir(parents=True)
    takes = [encode_take(root / "take.aac", random, rate) for _ in range(TAKES)]
    for hour in range(int(np.ceil(hours))):
        chosen = random.integers(TAKES, size=round(min(hours - hour, 1) * 3600 / TAKE_S))
        with (root / f"backgrounds/{hour:03}.aac").open("wb") as file:
            file.writelines(takes[index] for index in chosen)
    for number in range(EVENT_CLIPS):
        folder = root / "events" / LABELS[number % len(LABELS)]
        folder.mkdir(parents=True, exist_ok=True)
        write_wav(folder / f"{number}.wav", random.normal(0, 0.1, to_samples(random.uniform(0.5, 9.9))))
    return root


def measure_build(corpus: Path, folder: Path, scale: float, jobs: int) -> None:
    paper = DatasetSettings()
    sizes = [f"--{n}={round(getattr(paper, n) * scale)}" for n in ("train", "val", "test", "distance")]
    command = [sys.executable, "-m", "roadear", "dataset", corpus, "-o", folder, f"--jobs={jobs}", *sizes]
    started = time.perf_counter()
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the build failed")
    print(f"build: {time.perf_counter() - started:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of CPU")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print(f"peak memory of the largest process: {megabytes:.0f} MB")


def measure_reading(folder: Path) -> None:
    started = time.perf_counter()
    items = [item for part in Dataset.open(folder).parts.values() for item in part]
    print(f"open: {time.perf_counter() - started:.2f} s for {len(items):,} clips")
    chosen = [items[index] for index in np.random.default_rng(0).permutation(len(items))[:2000]]
    started = time.perf_counter()
    for item in chosen:
        item.load()
    print(f"load: {len(chosen) / (time.perf_counter() - started):,.0f} clips a second, in random order")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", type=Path, help="use this corpus, and generate nothing")
    parser.add_argument("--hours", type=float, default=60, help="of generated camera audio")
    parser.add_argument("--rate", type=int, default=SAMPLE_RATE, help="of generated camera audio, in Hz")
    parser.add_argument("--scale", type=float, default=1, help="the share of the paper's size to build")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--scratch", type=Path, help="a folder on the disk to test; 60 hours need 21 GB")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.scratch) as scratch:
        corpus = options.corpus or generate_site(Path(scratch, "site"), options.hours, options.rate)
        measure_build(corpus, Path(scratch, "dataset"), options.scale, options.jobs)
        measure_reading(Path(scratch, "dataset"))


if __name__ == "__main__":
    main()

"""`roadear detect` beside YAMNet, as whole processes on one core. Prints a Markdown table.

    ROADEAR_SHARED=FOLDER make benchmark
    ROADEAR_SHARED=FOLDER python benchmarks/speed.py --cases files files-2-jobs

The audio is the corpus's validation streets, with one of its events about every 30 s.
"""

import argparse
import os
import sys
import tempfile
import wave
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import islice
from pathlib import Path

import av
import numpy as np
from measure import ROADEAR, machine, measure

from roadear.audio import SAMPLE_RATE, write_wav
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.trials import event_trials

CLIPS_AN_HOUR = 360
FPS = 25
LIBRARY = "import sys, roadear; list(roadear.detect(sys.argv[1]))"
LIVE = """
import sys, wave, numpy, roadear
stream, file = roadear.Detector().stream(), wave.open(sys.argv[1])
while block := file.readframes(320):
    stream.push(numpy.frombuffer(block, numpy.int16))
"""


def clips(bank: Bank) -> Iterator[np.ndarray]:
    random = np.random.default_rng(0)
    while True:
        for trial in event_trials(bank, random):
            for clip in (trial.samples, *(bank.traffic(random, len(trial.samples)) for _ in range(2))):
                yield (clip * (0.5 / np.abs(clip).max())).astype(np.float32)


def write_long_wav(path: Path, bank: Bank, hours: int) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for clip in islice(clips(bank), hours * CLIPS_AN_HOUR):
            file.writeframes((clip * 32767).astype("<i2").tobytes())


def write_aac(path: Path, bank: Bank, rate: int, layout: str, video: bool = False) -> None:
    """An hour. The video is 10 s of H.264 at 1 Mb/s, repeated."""
    with av.open(str(path), "w") as container:
        audio = container.add_stream("aac", rate, {"aac_coder": "fast"}, layout=layout, bit_rate=2 * rate)
        pictures = []
        if video:
            track = container.add_stream("libx264", FPS, {"preset": "ultrafast"}, bit_rate=1_000_000)
            track.codec_context.width, track.codec_context.height = 320, 240
            noise = np.random.default_rng(0).integers(100, 140, (10 * FPS, 360, 320), np.uint8)
            for picture in (*(av.VideoFrame.from_ndarray(plane, "yuv420p") for plane in noise), None):
                pictures += [(bytes(packet), packet.is_keyframe) for packet in track.encode(picture)]
        for index, clip in enumerate(islice(clips(bank), CLIPS_AN_HOUR)):
            frame = av.AudioFrame.from_ndarray(clip[None], "flt", "mono")
            frame.rate, frame.pts, frame.time_base = SAMPLE_RATE, index * len(clip), Fraction(1, SAMPLE_RATE)
            container.mux(audio.encode(frame))
            for number, (data, is_keyframe) in enumerate(pictures, index * len(pictures)):
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = track, Fraction(1, FPS), is_keyframe
                packet.pts = packet.dts = number
                container.mux(packet)
        container.mux(audio.encode(None))


def write_clips(folder: Path, bank: Bank, count: int, length_s: int) -> None:
    """Folders of 1,000 files. Those after the first hold links to its files, to spare the disk."""
    for index, clip in enumerate(islice(clips(bank), 1000)):
        for copy in range(count // 1000):
            path = folder / f"{copy}/{index}.wav"
            path.parent.mkdir(parents=True, exist_ok=True)
            if copy:
                os.link(folder / f"0/{index}.wav", path)
            else:
                write_wav(path, clip[: length_s * SAMPLE_RATE])


def write_hours(folder: Path, bank: Bank) -> None:
    folder.mkdir()
    write_long_wav(folder / "0.wav", bank, 1)
    for copy in range(1, 12):
        os.link(folder / "0.wav", folder / f"{copy}.wav")


INPUTS = {
    "10s.wav": lambda path, bank: write_wav(path, next(clips(bank))),
    "1h.wav": lambda path, bank: write_long_wav(path, bank, 1),
    "10h.wav": lambda path, bank: write_long_wav(path, bank, 10),
    "24h.wav": lambda path, bank: write_long_wav(path, bank, 24),
    "1h.aac": lambda path, bank: write_aac(path, bank, SAMPLE_RATE, "mono"),
    "1h.mp4": lambda path, bank: write_aac(path, bank, SAMPLE_RATE, "mono", video=True),
    "1h.m4a": lambda path, bank: write_aac(path, bank, 48_000, "stereo"),
    "hours": write_hours,
    "clips": lambda path, bank: write_clips(path, bank, 1000, 10),
    "10k": lambda path, bank: write_clips(path, bank, 10_000, 1),
    "100k": lambda path, bank: write_clips(path, bank, 100_000, 1),
}
YAMNET_RUNS = {"1h.wav": 3, "10s.wav": 5, "clips/0": 1}


@dataclass(frozen=True)
class Case:
    title: str
    command: list[str | Path]
    input: str
    runs: int = 1
    cores: int = 1
    beside_yamnet: bool = False


DETECT = [ROADEAR, "detect", "--format", "tsv"]
JOB = [*DETECT, "--jobs", "2", "-o", "found.tsv"]
CASES = {
    "hour": Case("1 h WAV", DETECT, "1h.wav", 5, beside_yamnet=True),
    "10-hours": Case("10 h WAV", DETECT, "10h.wav"),
    "day": Case("24 h WAV", DETECT, "24h.wav"),
    "start": Case("10 s WAV", DETECT, "10s.wav", 9, beside_yamnet=True),
    "aac": Case("1 h AAC, 16 kHz mono", DETECT, "1h.aac", 3),
    "mp4": Case("1 h MP4, that AAC with 1 Mb/s H.264", DETECT, "1h.mp4", 3),
    "stereo": Case("1 h AAC, 48 kHz stereo", DETECT, "1h.m4a"),
    "files": Case("1,000 WAVs of 10 s", DETECT, "clips/0", 3, beside_yamnet=True),
    "files-2-jobs": Case("The same, `--jobs 2` on 2 cores", [*DETECT, "--jobs", "2"], "clips/0", 3, 2),
    "archive": Case("12 WAVs of 1 h", DETECT, "hours"),
    "archive-2-jobs": Case("The same, `--jobs 2` on 2 cores", [*DETECT, "--jobs", "2"], "hours", cores=2),
    "10k-files": Case("10,000 WAVs of 1 s, `--jobs 2 -o FILE`", JOB, "10k", cores=2),
    "100k-files": Case("100,000 WAVs of 1 s, `--jobs 2 -o FILE`", JOB, "100k", cores=2),
    "library": Case(
        "1 h WAV, `roadear.detect()`", [sys.executable, "-c", LIBRARY], "1h.wav", 3, beside_yamnet=True
    ),
    "live": Case("1 h, `stream.push()` every 20 ms", [sys.executable, "-c", LIVE], "1h.wav"),
}


def write_inputs(cases: list[Case], corpus: Path) -> None:
    bank = Bank.load(
        clip for clip in read_corpus(corpus) if clip.split == "val" and clip.role != "distractor"
    )
    for name in {Path(case.input).parts[0] for case in cases}:
        INPUTS[name](Path(name), bank)


def report(cases: list[Case], peer: Path) -> None:
    @cache
    def yamnet_s(name: str) -> float:
        return measure([sys.executable, peer, "0.5", name], YAMNET_RUNS[name]).cpu_s

    print(f"{machine()}\n\n| Input | CPU s | Wall s | Peak MB | YAMNet CPU s | YAMNet / roadear |")
    print("|---|---:|---:|---:|---:|---:|")
    for case in cases:
        cost = measure([*case.command, case.input], case.runs, case.cores)
        ours = f"{cost.cpu_s:.2f} | {cost.wall_s:.2f} | {cost.peak_mb:.0f}"
        theirs = "|"
        if case.beside_yamnet:
            theirs = f"{yamnet_s(case.input):.2f} | {yamnet_s(case.input) / cost.cpu_s:.1f}"
        print(f"| {case.title} | {ours} | {theirs} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Time `roadear detect`.")
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES), help="default: all")
    chosen = [CASES[name] for name in parser.parse_args().cases]
    if "ROADEAR_SHARED" not in os.environ:
        raise SystemExit("set ROADEAR_SHARED to the folder that holds corpus/ and tools/yamnet_peer.py")
    shared = Path(os.environ["ROADEAR_SHARED"]).resolve()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_inputs(chosen, shared / "corpus")
        report(chosen, shared / "tools/yamnet_peer.py")

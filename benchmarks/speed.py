"""`roadear detect` beside YAMNet, as whole processes on one core. Prints a Markdown table.

    ROADEAR_SHARED=FOLDER make benchmark

The audio is the corpus's validation streets, with one of its events about every 30 s.
"""

import os
import sys
import tempfile
import wave
from collections.abc import Iterator
from fractions import Fraction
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
            track.width, track.height = 320, 240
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


def write_inputs(folder: Path, corpus: Path) -> None:
    bank = Bank.load(
        clip for clip in read_corpus(corpus) if clip.split == "val" and clip.role != "distractor"
    )
    (folder / "clips").mkdir()
    for index, clip in enumerate(islice(clips(bank), 1000)):
        write_wav(folder / f"clips/{index}.wav", clip)
    write_long_wav(folder / "1h.wav", bank, 1)
    write_long_wav(folder / "10h.wav", bank, 10)
    write_aac(folder / "1h.aac", bank, SAMPLE_RATE, "mono")
    write_aac(folder / "1h.mp4", bank, SAMPLE_RATE, "mono", video=True)
    write_aac(folder / "1h.m4a", bank, 48_000, "stereo")


def report(folder: Path, peer: Path) -> None:
    detect = [ROADEAR, "detect", "--format", "tsv"]
    yamnet = {
        name: measure([sys.executable, peer, "0.5", folder / name], runs)
        for name, runs in (("1h.wav", 3), ("clips/0.wav", 5), ("clips", 1))
    }
    cases = [  # Title, command, input, runs, cores, and the input that YAMNet reads for comparison.
        ("1 h WAV", detect, "1h.wav", 5, 1, "1h.wav"),
        ("10 h WAV", detect, "10h.wav", 1, 1, None),
        ("10 s WAV", detect, "clips/0.wav", 9, 1, "clips/0.wav"),
        ("1 h AAC, 16 kHz mono", detect, "1h.aac", 3, 1, None),
        ("1 h MP4, that AAC with 1 Mb/s H.264", detect, "1h.mp4", 3, 1, None),
        ("1 h AAC, 48 kHz stereo", detect, "1h.m4a", 1, 1, None),
        ("1,000 WAVs of 10 s", detect, "clips", 3, 1, "clips"),
        ("The same, `--jobs 2` on 2 cores", [*detect, "--jobs", "2"], "clips", 3, 2, None),
        ("1 h WAV, `roadear.detect()`", [sys.executable, "-c", LIBRARY], "1h.wav", 3, 1, "1h.wav"),
        ("1 h, `stream.push()` every 20 ms", [sys.executable, "-c", LIVE], "1h.wav", 1, 1, None),
    ]
    print(f"{machine()}\n\n| Input | CPU s | Wall s | Peak MB | YAMNet CPU s | YAMNet / roadear |")
    print("|---|---:|---:|---:|---:|---:|")
    for title, command, name, runs, cores, compared in cases:
        cost = measure([*command, folder / name], runs, cores)
        theirs = (
            f"{yamnet[compared].cpu_s:.2f} | {yamnet[compared].cpu_s / cost.cpu_s:.1f}" if compared else "|"
        )
        print(
            f"| {title} | {cost.cpu_s:.2f} | {cost.wall_s:.2f} | {cost.peak_mb:.0f} | {theirs} |", flush=True
        )


if __name__ == "__main__":
    if "ROADEAR_SHARED" not in os.environ:
        raise SystemExit("set ROADEAR_SHARED to the folder that holds corpus/ and tools/yamnet_peer.py")
    shared = Path(os.environ["ROADEAR_SHARED"])
    with tempfile.TemporaryDirectory() as scratch:
        write_inputs(Path(scratch), shared / "corpus")
        report(Path(scratch), shared / "tools/yamnet_peer.py")

"""What the live benchmarks share: streams to publish, `roadear watch` on them, and what that costs."""

import json
import os
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import httpx
import numpy as np
import psutil
from measure import ROADEAR
from prometheus_client.parser import text_string_to_metric_families

from roadear.audio import SAMPLE_RATE
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import read_corpus

sys.path.append(str(Path(__file__).parent.parent / "tests"))  # The servers are those of the tests.

import broker
import programs
import rtsp

__all__ = ["broker", "programs", "rtsp"]

FPS = 25
CODECS = ("g711", "aac")


def shared_folder() -> Path:
    if "ROADEAR_SHARED" not in os.environ:
        raise SystemExit("set ROADEAR_SHARED to the folder that holds corpus/ and peers/yamnet.tflite")
    return Path(os.environ["ROADEAR_SHARED"])


def validation_bank(*roles: str) -> Bank:
    clips = read_corpus(shared_folder() / "corpus")
    return Bank.load(clip for clip in clips if clip.split == "val" and clip.role in roles)


def write_stream(path: Path, samples: np.ndarray, codec: str, kilobits: int) -> Path:
    """H.264 at `kilobits` a second, with G.711 in 20 ms packets or with AAC at 16 kHz."""
    with av.open(str(path), "w") as container:
        rate = f"{kilobits}k"
        options = {"preset": "ultrafast", "tune": "zerolatency", "maxrate": rate, "bufsize": rate, "g": "50"}
        options["sc_threshold"] = "0"
        video = container.add_stream("libx264", FPS, options, bit_rate=1000 * kilobits)
        encoder = video.codec_context
        encoder.width, encoder.height, encoder.thread_count = 320, 240, 1
        name, rate, size = ("pcm_mulaw", 8000, 320) if codec == "g711" else ("aac", SAMPLE_RATE, 1024)
        audio = container.add_stream(name, rate, layout="mono", bit_rate=32_000)
        noise = np.random.default_rng(0).integers(100, 140, (2 * FPS, 360, 320), np.uint8)
        frames = [*(av.VideoFrame.from_ndarray(plane, "yuv420p") for plane in [*noise] * 3), None]
        pictures = [(bytes(packet), packet.is_keyframe) for frame in frames for packet in video.encode(frame)]
        del pictures[: -len(noise)]  # The encoder exceeds its rate at first.
        shown = 0
        for start in range(0, len(samples), size):
            frame = av.AudioFrame.from_ndarray(samples[None, start : start + size], "flt", "mono")
            frame.rate, frame.pts, frame.time_base = SAMPLE_RATE, start, Fraction(1, SAMPLE_RATE)
            container.mux(audio.encode(frame))
            while shown / FPS < (start + size) / SAMPLE_RATE:
                data, is_keyframe = pictures[shown % len(pictures)]
                packet = av.Packet(data)
                packet.stream, packet.time_base, packet.is_keyframe = video, Fraction(1, FPS), is_keyframe
                packet.pts = packet.dts = shown
                container.mux(packet)
                shown += 1
        container.mux(audio.encode(None))
    return path


def publish_traffic(server: rtsp.Server, folder: Path, cameras: int, kilobits: int, paths: int) -> list[str]:
    """A URL for each camera. They share a few streams of real streets, so that the sources cost little."""
    bank, random = validation_bank("background"), np.random.default_rng(0)
    files = {}
    for number in range(min(paths, cameras)):
        samples = np.float32(0.03) * bank.traffic(random, 32 * SAMPLE_RATE)
        files[f"s{number}"] = write_stream(folder / f"{number}.nut", samples, CODECS[number % 2], kilobits)
    server.publish_all(files)
    return [server.url(f"s{number % len(files)}") for number in range(cameras)]


@dataclass(frozen=True)
class Watch:
    process: psutil.Process
    client: httpx.Client

    def metrics(self) -> defaultdict[str, dict[str, float]]:
        """Such as ["up"]["0"], for the metric roadear_camera_up. Empty until the console answers."""
        assert self.process.status() != psutil.STATUS_ZOMBIE, "roadear watch has ended"
        values = defaultdict(dict)
        with suppress(httpx.ConnectError):
            for family in text_string_to_metric_families(self.client.get("/metrics").raise_for_status().text):
                if family.name.startswith("roadear_camera_"):
                    name = family.name.removeprefix("roadear_camera_")
                    values[name] = {sample.labels["camera"]: sample.value for sample in family.samples}
        return values

    def wait_until_all_listen(self) -> None:
        programs.wait_for(lambda: (up := self.metrics()["up"]) and all(up.values()))


@contextmanager
def watching(folder: Path, urls: list[str], settings: str = "") -> Iterator[Watch]:
    """The real command, with its store, clips and console. Its cameras are named 0, 1, 2..."""
    port = programs.free_port()
    settings = f'data_dir = "data-{port}"\n{settings}\n[console]\nport = {port}\n'
    for number, url in enumerate(urls):
        settings += f'[[camera]]\nname = "{number}"\nsource = {json.dumps(url)}\n'
    (folder / "watch.toml").write_text(settings)
    command = [ROADEAR, "watch", "--config", folder / "watch.toml"]
    with (
        psutil.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=30, trust_env=False) as client,
    ):
        try:
            yield Watch(process, client)
        finally:
            process.terminate()


@dataclass(frozen=True)
class Usage:
    time: float
    cpu_s: float
    pss_mb: float
    open_files: int

    @classmethod
    def of(cls, *roots: psutil.Process) -> "Usage":
        """Summed over the processes and all their descendants. Linux only."""
        tree = [process for root in roots for process in (root, *root.children(recursive=True))]
        now, cpu_s = time.monotonic(), sum(sum(process.cpu_times()[:4]) for process in tree)
        pss_mb = sum(process.memory_full_info().pss for process in tree) / 1e6
        return cls(now, cpu_s, pss_mb, sum(process.num_fds() for process in tree))

    def cores_since(self, earlier: "Usage") -> float:
        return (self.cpu_s - earlier.cpu_s) / (self.time - earlier.time)

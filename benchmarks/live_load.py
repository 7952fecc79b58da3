"""Many RTSP cameras at once: `roadear watch`, then ffmpeg and YAMNet on the same streams. Linux only.

    ROADEAR_SHARED=FOLDER python benchmarks/live_load.py --cameras 100 --seconds 600 --kilobits 300

Half of the cameras send G.711 in 20 ms packets, and half AAC. Prints a Markdown table. Audio is counted in
whole blocks, so a shortfall below a block (0.3 s, and 1 s for YAMNet) is no loss.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from live_site import Usage, programs, publish_traffic, rtsp, shared_folder, watching
from measure import machine

SAMPLE_EVERY_S = 10


def cost(process: psutil.Process, heard_s: Callable[[], list[float]], seconds: float, settle_s: float) -> str:
    programs.wait_for(lambda: min(heard_s(), default=0) > settle_s, timeout_s=300)
    usages = [Usage.of(process)]
    before, start = heard_s(), time.monotonic()
    while (left_s := start + seconds - time.monotonic()) > 0:
        time.sleep(min(left_s, SAMPLE_EVERY_S))
        usages.append(Usage.of(process))
    heard = np.subtract(heard_s(), before)
    elapsed_s = time.monotonic() - start
    cores, pss_mb = usages[-1].cores_since(usages[0]), max(usage.pss_mb for usage in usages)
    return f"{cores:.3f} | {pss_mb:.0f} | {heard.mean() / elapsed_s:.2%} | {elapsed_s - heard.min():.1f}"


def roadear(folder: Path, urls: list[str], seconds: float, settle_s: float) -> str:
    with watching(folder, urls) as watch:
        figures = cost(watch.process, lambda: [*watch.metrics()["heard_seconds"].values()], seconds, settle_s)
        metrics = watch.metrics()
    reconnections = sum(metrics["connections"].values()) - len(urls)
    return f"{figures} | {sum(metrics['dropped_seconds'].values()):.1f} | {reconnections:.0f}"


def baseline(urls: list[str], seconds: float, settle_s: float) -> str:
    peer, model = Path(__file__).with_name("live_peer.py"), shared_folder() / "peers/yamnet.tflite"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with psutil.Popen([sys.executable, peer, model, *urls], **pipes) as process:

        def heard_s() -> list[float]:
            print(file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return f"{cost(process, heard_s, seconds, settle_s)} | |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--baseline-seconds", type=float, default=60, help="0 leaves the baseline out")
    parser.add_argument("--settle-seconds", type=float, default=20, help="audio heard before measuring")
    parser.add_argument("--kilobits", type=int, default=300, help="of the video")
    parser.add_argument("--paths", type=int, default=6, help="distinct streams; an even number")
    options = parser.parse_args()
    print(f"{machine()}; {options.cameras} cameras at {options.kilobits} kb/s\n")
    print("| | For s | Cores | PSS MB | Heard | Worst shortfall s | Dropped s | Reconnections |")
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as scratch, rtsp.Server(folder := Path(scratch)) as server:
        urls = publish_traffic(server, folder, options.cameras, options.kilobits, options.paths)
        figures = roadear(folder, urls, options.seconds, options.settle_seconds)
        print(f"| `roadear watch` | {options.seconds:g} | {figures} |", flush=True)
        if seconds := options.baseline_seconds:
            figures = baseline(urls, seconds, options.settle_seconds)
            print(f"| ffmpeg and YAMNet for each camera | {seconds:g} | {figures} |")


if __name__ == "__main__":
    main()

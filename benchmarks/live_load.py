"""Many RTSP cameras at once: `roadear watch`, then ffmpeg and YAMNet on the same streams. Linux only.

    ROADEAR_SHARED=FOLDER python benchmarks/live_load.py --cameras 100 --seconds 600 --kilobits 300

Half of the cameras send G.711 in 20 ms packets, and half AAC. Prints a Markdown table. Audio is counted in
whole blocks, so a shortfall below a block (0.4 s, and 1 s for YAMNet) is no loss.

With several numbers after --cameras, it stops at the first that this machine does not hold. The cameras'
server runs on the same cores, and its share is shown apart.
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
from live_site import Usage, publish_traffic, rtsp, shared_folder, watching
from measure import machine

SAMPLE_EVERY_S = 10
START_S = 40
HELD_S = 1


def cost(
    process: psutil.Process, heard_s: Callable[[], list[float]], seconds: float, settle_s: float
) -> tuple[str, float]:
    """The table's cells, and the worst shortfall."""
    deadline = time.monotonic() + settle_s + START_S
    while min(heard_s(), default=0) <= settle_s and time.monotonic() < deadline:
        time.sleep(1)
    usages = [Usage.of(process)]
    before, start = heard_s(), time.monotonic()
    main_s, machine_s = sum(process.cpu_times()[:2]), busy_s()
    while (left_s := start + seconds - time.monotonic()) > 0:
        time.sleep(min(left_s, SAMPLE_EVERY_S))
        usages.append(Usage.of(process))
    heard = np.subtract(heard_s(), before)
    elapsed_s = time.monotonic() - start
    cores, pss_mb = usages[-1].cores_since(usages[0]), max(usage.pss_mb for usage in usages)
    main = (sum(process.cpu_times()[:2]) - main_s) / elapsed_s
    others = (busy_s() - machine_s) / elapsed_s - cores
    shortfall_s = elapsed_s - heard.min()
    cells = f"{cores:.3f} | {main:.3f} | {others:.2f} | {pss_mb:.0f} | {heard.mean() / elapsed_s:.2%}"
    return f"{cells} | {shortfall_s:.1f}", shortfall_s


def busy_s() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.irq + times.softirq


def roadear(folder: Path, urls: list[str], seconds: float, settle_s: float) -> tuple[str, bool]:
    """The table's cells, and whether it kept up."""
    with watching(folder, urls) as watch:
        cells, shortfall_s = cost(
            watch.process, lambda: [*watch.metrics()["heard_seconds"].values()], seconds, settle_s
        )
        metrics = watch.metrics()
    dropped_s = sum(metrics["dropped_seconds"].values())
    reconnections = sum(metrics["connections"].values()) - len(urls)
    held = shortfall_s < HELD_S and not (dropped_s or reconnections)
    return f"{cells} | {dropped_s:.1f} | {reconnections:.0f}", held


def baseline(urls: list[str], seconds: float, settle_s: float) -> str:
    peer, model = Path(__file__).with_name("live_peer.py"), shared_folder() / "peers/yamnet.tflite"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with psutil.Popen([sys.executable, peer, model, *urls], **pipes) as process:

        def heard_s() -> list[float]:
            print(file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        return f"{cost(process, heard_s, seconds, settle_s)[0]} | |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, nargs="+", default=[100])
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--baseline-seconds", type=float, default=60, help="0 leaves the baseline out")
    parser.add_argument("--settle-seconds", type=float, default=20, help="audio heard before measuring")
    parser.add_argument("--kilobits", type=int, default=300, help="of the video")
    parser.add_argument("--paths", type=int, default=6, help="distinct streams; an even number")
    options = parser.parse_args()
    print(f"{machine()}; video at {options.kilobits} kb/s\n")
    print("| | Cameras | For s | Cores | Of these, main process | All else on the machine | PSS MB ", end="")
    print("| Heard | Worst shortfall s | Dropped s | Reconnections |\n|---|" + "---:|" * 10)
    with tempfile.TemporaryDirectory() as scratch, rtsp.Server(folder := Path(scratch)) as server:
        urls = publish_traffic(server, folder, max(options.cameras), options.kilobits, options.paths)
        for count in options.cameras:
            cells, held = roadear(folder, urls[:count], options.seconds, options.settle_seconds)
            print(f"| `roadear watch` | {count} | {options.seconds:g} | {cells} |", flush=True)
            if seconds := options.baseline_seconds:
                cells = baseline(urls[:count], seconds, options.settle_seconds)
                print(f"| ffmpeg and YAMNet for each camera | {count} | {seconds:g} | {cells} |", flush=True)
            if not held:
                break


if __name__ == "__main__":
    main()

"""`roadear watch` while the cameras' server is killed again and again. Prints a Markdown table. Linux only.

    ROADEAR_SHARED=FOLDER python benchmarks/live_disconnects.py

The longer outages reach the longest wait between attempts, and make the cameras deaf.
"""

import argparse
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from live_site import Usage, Watch, programs, publish_traffic, rtsp, watching
from measure import machine

OUTAGES_S = (8, 0.5, 2)


def outage(server: rtsp.Server, watch: Watch, seconds: float) -> list[float]:
    """How long each camera takes to listen again, from the moment that its server is started."""
    before, waits = watch.metrics()["connections"], {}
    server.kill()
    time.sleep(seconds)
    returned = time.monotonic()
    server.start()

    def all_back() -> bool:
        metrics = watch.metrics()
        for camera, count in before.items():
            if metrics["up"][camera] and metrics["connections"][camera] > count:
                waits.setdefault(camera, time.monotonic() - returned)
        return len(waits) == len(before)

    programs.wait_for(all_back)
    time.sleep(2)
    return list(waits.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=20)
    parser.add_argument("--outages", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, rtsp.Server(folder := Path(scratch)) as server:
        urls = publish_traffic(server, folder, options.cameras, kilobits=300, paths=2)
        with watching(folder, urls, "[defaults]\ndeaf_s = 6") as watch:
            watch.wait_until_all_listen()
            time.sleep(3)
            usages, waits = [Usage.of(watch.process)], []
            for seconds in islice(cycle(OUTAGES_S), options.outages):
                waits += outage(server, watch, seconds)
                usages.append(Usage.of(watch.process))
    print(
        f"{machine()}; {options.cameras} cameras\n\n| Disconnects | PSS MB | Open files |\n|---:|---:|---:|"
    )
    for number, usage in enumerate(usages):
        print(f"| {number * options.cameras} | {usage.pss_mb:.1f} | {usage.open_files} |")
    print(f"\nListening again after a median of {np.median(waits):.1f} s, and at most {max(waits):.1f} s.")


if __name__ == "__main__":
    main()

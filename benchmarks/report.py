"""What a large report costs to write, and how quickly Chromium opens and filters it.

python benchmarks/report.py [--events N] [--quiet N] [--audio-mb MB]

The events are made up, and their sound is cut from a generated recording, so detection is not timed.
"""

import argparse
import random
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from measure import machine

from roadear.audio import write_wav
from roadear.cli.review import AUDIO_MB, Review
from roadear.detection.jobs import Plan, Report
from roadear.detection.jobs.hearing import stamp_of
from roadear.events import LABELS, Event
from roadear.synthesis.street import street_scene

sys.path.append(str(Path(__file__).parent.parent / "tests"))
import browser

EVENTS_A_FILE = 10
START = datetime(2024, 3, 1, tzinfo=UTC)
DECODED = "() => document.getElementById('player').dataset.state === 'paused'"


def reports(recording: Path, events: int, quiet: int) -> Iterator[Report]:
    draw = random.Random(0)
    heard = Report(str(recording), done=True, duration_s=300, stamp=stamp_of(str(recording)))
    for number in range(events // EVENTS_A_FILE):
        onsets = range(8, 30 * EVENTS_A_FILE, 30)
        found = [Event(draw.choice(LABELS), at, at + 1.5, draw.uniform(0.5, 1)) for at in onsets]
        yield replace(heard, events=found, started=START + timedelta(hours=number))
    for number in range(quiet):
        started = START + timedelta(minutes=5 * (number // 12))
        yield replace(
            heard, name=f"archive/camera-{number % 12}/{started:%Y%m%d_%H%M%S}.mp4", started=started
        )


def timed(what: str, action: Callable[[], object]) -> None:
    start = time.perf_counter()
    action()
    print(f"{what:<42}{time.perf_counter() - start:8.2f} s")


def write(page: Path, audio_mb: int, heard: Iterator[Report]) -> None:
    with Review(page, audio_mb, None).gathering(heard, Plan()) as gathered:
        for report in gathered:
            if report.error:
                raise SystemExit(report.error)


def use(path: Path) -> None:
    with browser.chromium() as chromium:
        page = chromium.new_page()
        timed(
            "Open, to the first spectrogram",
            lambda: (page.goto(path.as_uri()), page.wait_for_function(DECODED)),
        )
        timed(
            "Next event, to its spectrogram",
            lambda: (page.keyboard.press("j"), page.wait_for_function(DECODED)),
        )
        timed("Sort by time", lambda: page.select_option("#order", "earliest"))
        timed("Filter by file", lambda: page.fill("#text", "camera-7"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=5000)
    parser.add_argument("--quiet", type=int, default=100_000, help="recordings without events")
    parser.add_argument("--audio-mb", type=int, default=AUDIO_MB)
    options = parser.parse_args()
    print(f"{machine()}\n{options.events:,} events, and {options.quiet:,} recordings without")
    with tempfile.TemporaryDirectory() as folder:
        recording, page = Path(folder, "street.wav"), Path(folder, "report.html")
        write_wav(recording, np.tile(street_scene().samples, EVENTS_A_FILE))
        timed(
            "Write", lambda: write(page, options.audio_mb, reports(recording, options.events, options.quiet))
        )
        print(f"{'Peak memory':<42}{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:8.0f} MiB")
        print(f"{'Page':<42}{page.stat().st_size / 1e6:8.1f} MB")
        use(page)


if __name__ == "__main__":
    main()

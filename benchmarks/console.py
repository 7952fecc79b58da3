"""How quickly the console answers over HTTP when the store holds a million events.

python benchmarks/console.py [--events N]
"""

import argparse
import random
import statistics
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import httpx
from measure import machine

from roadear.monitoring.records import iso
from roadear.monitoring.store import StoredEvent

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from sites import LABELS, StagedSite, serving

TARGET_MS = 200
RUNS = 7
YEAR_S = 365 * 86_400
START = 1_800_000_000 - YEAR_S
CAMERAS = [f"camera-{number}" for number in range(200)]
OLDEST = StoredEvent("oldest", "retired", "scream", START, START + 1, 1.0, "oldest", "test")
"""The only event of its camera, status and confidence, so a search for it passes all the others."""


def year_of_events(count: int) -> Iterator[StoredEvent]:
    """Cameras and classes are far from equally busy, and incidents have one to three events."""
    draw = random.Random(0)
    yield OLDEST
    for number in range(1, count):
        id, onset = f"{draw.getrandbits(128):032x}", START + YEAR_S * number / count
        if number % 5 in (1, 2, 4):
            incident, camera = id, CAMERAS[int(len(CAMERAS) * draw.random() ** 2)]
        (label,) = draw.choices(LABELS, (10, 1, 20, 8, 11, 50))
        (status,) = draw.choices(("alarm", "grouped", "muted"), (70, 25, 5))
        (verdict,) = draw.choices((None, "confirmed", "rejected", "relabelled"), (60, 20, 18, 2))
        yield StoredEvent(
            *(id, camera, label, onset, onset + 1.5, draw.uniform(0.5, 0.995), incident, status),
            location=f"The junction of {camera}",
            link=f"https://video.example/{camera}?time={onset:.0f}",
            verdict=verdict,
            reviewed_label=draw.choice(LABELS) if verdict == "relabelled" else None,
        )


def searches(middle: dict[str, str]) -> dict[str, dict[str, str]]:
    rare = {"camera": CAMERAS[-1], "event_label": "explosion"}
    day = {"since": iso(START + YEAR_S / 3), "until": iso(START + YEAR_S / 3 + 86_400)}
    return {
        "First page": {},
        "Unreviewed alarms": {"status": "alarm", "verdict": "unreviewed", "limit": "99"},
        "Busiest camera": {"camera": CAMERAS[0]},
        "Quietest camera": {"camera": CAMERAS[-1]},
        "Commonest class": {"event_label": "tire_skid"},
        "Rarest class": {"event_label": "explosion"},
        "Alarms": {"status": "alarm"},
        "Relabelled": {"verdict": "relabelled"},
        "One day, long ago": day,
        "Confidence of 0.5, which all have": {"min_confidence": "0.5"},
        "Confidence of 0.99": {"min_confidence": "0.99"},
        "Confidence of 0.995": {"min_confidence": "0.995"},
        "One incident": {"incident_id": middle["incident_id"]},
        "A page half-way back": {"before": middle["id"]},
        "A page half-way back, of one class": {"before": middle["id"], "event_label": "tire_skid"},
        "Rare: camera and class": rare,
        "Rare: camera, class, status and review": rare | {"status": "muted", "verdict": "relabelled"},
        "Rare: class and confidence in one day": day | {"event_label": "scream", "min_confidence": "0.99"},
        "Only the oldest: camera": {"camera": OLDEST.camera},
        "Only the oldest: status": {"status": "test"},
        "Only the oldest: confidence": {"min_confidence": "1"},
        "No match: camera": {"camera": "nowhere"},
        "No match: class and status": {"event_label": "tire_skid", "status": "test"},
        "No match: confidence, lately": {"min_confidence": "1", "since": iso(START + 1)},
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=1_000_000)
    count = parser.parse_args().events
    with tempfile.TemporaryDirectory() as folder:
        site = StagedSite(Path(folder), CAMERAS)
        events = year_of_events(count)
        while batch := list(islice(events, 50_000)):
            site.store.add(batch)
        site.store.close()
        size_mb = site.store.database.path.stat().st_size / 1e6
        print(f"{machine()}\n{count:,} events of {len(CAMERAS)} cameras, {size_mb:.0f} MB\n")
        print(f"| Request | Events | Median of {RUNS}, ms | Slowest, ms |\n|---|--:|--:|--:|")
        slowest_ms = 0.0
        with serving(site) as server, httpx.Client(base_url=server.url, trust_env=False) as client:
            middle = client.get("/api/events", params={"until": iso(START + YEAR_S / 2)}).json()["events"][0]
            requests = {name: ("/api/events", query) for name, query in searches(middle).items()}
            requests["One event with its reviews"] = f"/api/events/{middle['id']}", {}
            requests["The cameras' status"] = "/api/status", {}
            requests["Metrics"] = "/metrics", {}
            for name, (path, query) in requests.items():
                answers = [client.get(path, params=query).raise_for_status() for _ in range(RUNS)]
                times_ms = [1000 * answer.elapsed.total_seconds() for answer in answers]
                found = len(answers[0].json()["events"]) if path == "/api/events" else ""
                print(f"| {name} | {found} | {statistics.median(times_ms):.1f} | {max(times_ms):.1f} |")
                slowest_ms = max(slowest_ms, *times_ms)
    print(f"\nThe slowest answer took {slowest_ms:.0f} ms; the target is {TARGET_MS} ms.")


if __name__ == "__main__":
    main()

"""From a sound's onset at the camera to its MQTT message, over RTSP and Mosquitto. Prints a Markdown table.

    ROADEAR_SHARED=FOLDER python benchmarks/live_latency.py

The sounds are the corpus's validation events, near, in its streets. A packet leaves once its last sample has
sounded, so the camera's own encoding and packing count too.
"""

import argparse
import heapq
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import av
import numpy as np
from live_site import CODECS, broker, programs, rtsp, validation_bank, watching, write_stream
from measure import machine

from roadear.audio import to_samples
from roadear.detection.features import CLIP_SAMPLES
from roadear.synthesis.bank import Bank
from roadear.synthesis.sounds import Sound, background_gain

LEAD_S = 10
SPACING_S = 6
LONGEST_S = 3.5
SNR_DB = 5
VIDEO_LEAD_S = 0.2
"""FFmpeg holds the newest packet until a later one comes. With the video ahead, that is never audio."""


def scene(bank: Bank, number: int, seconds: float) -> Sound:
    random = np.random.default_rng(number)
    traffic = np.float32(0.01) * bank.traffic(random, to_samples(LEAD_S + seconds))
    mixture, pools = Sound(traffic), list(bank.events.values())
    for turn, start_s in enumerate(np.arange(LEAD_S, LEAD_S + seconds - SPACING_S + 1, SPACING_S)):
        sound = pools[(number + turn) % len(pools)].draw(random).cut(0, to_samples(LONGEST_S))
        gain = 1 / background_gain(sound.samples, traffic[:CLIP_SAMPLES], SNR_DB)
        mixture = mixture.plus(sound.scaled(gain), to_samples(start_s + random.uniform(0, 1)))
    return mixture.scaled(0.9 / float(np.abs(mixture.samples).max()))


def publish(files: list[Path], urls: list[str]) -> float:
    """Play them all once, and return the moment of their first samples."""
    order = count()

    def timed(source: av.container.InputContainer, target: av.container.OutputContainer) -> Iterator[tuple]:
        for packet in source.demux():
            if packet.size:
                # FFmpeg sends an AAC frame only when it gets the next, which is when the first has ended.
                length = packet.duration if packet.stream.name == "pcm_mulaw" else 0
                due_s = float((packet.pts + length) * packet.time_base)
                due_s -= VIDEO_LEAD_S * (packet.stream.type == "video")
                packet.stream = target.streams[packet.stream.index]
                yield due_s, next(order), target, packet

    with ExitStack() as stack:
        queues = []
        for file, url in zip(files, urls, strict=True):
            source = stack.enter_context(av.open(str(file)))
            options = {"rtsp_transport": "tcp", "max_delay": "0", "max_interleave_delta": "1"}
            target = stack.enter_context(av.open(url, "w", "rtsp", container_options=options))
            for stream in source.streams:
                target.add_stream_from_template(stream)
            target.start_encoding()
            queues.append(sorted(timed(source, target)))
        zero = time.monotonic()
        for due_s, _, target, packet in heapq.merge(*queues):
            time.sleep(max(zero + due_s - time.monotonic(), 0))
            target.mux(packet)
    return zero


def measure(scenes: list[Sound], folder: Path) -> dict[tuple[str, str], list[float]]:
    """Each event's delay, or NaN without an alarm, by class and codec."""
    files = [
        write_stream(folder / f"{number}.nut", sound.samples, CODECS[number % 2], 300)
        for number, sound in enumerate(scenes)
    ]
    arrivals = defaultdict(list)

    def note(_client: object, _data: object, message: object) -> None:
        body = json.loads(message.payload)
        if body["type"] == "alarm.started":
            arrivals[int(body["camera"])].append(time.monotonic())

    with rtsp.Server(folder) as server, broker.Mosquitto(folder) as mosquitto:
        mosquitto.subscribe("roadear/+/+/event").client.on_message = note
        urls = [server.url(f"s{number}") for number in range(len(scenes))]
        settings = f'incident_gap_s = 0\n[mqtt]\nhost = "127.0.0.1"\nport = {mosquitto.port}'
        with watching(folder, urls, settings) as watch:
            programs.wait_for(watch.metrics)
            zero = publish(files, urls)
    delays = defaultdict(list)
    for number, sound in enumerate(scenes):
        for event in sound.events:
            after = (arrival - zero - event.onset for arrival in arrivals[number])
            delay = min((seconds for seconds in after if 0 < seconds < SPACING_S - 1), default=np.nan)
            for codec in ("Both", "AAC" if CODECS[number % 2] == "aac" else "G.711"):
                delays[event.label, codec].append(delay)
    return delays


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=30)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()
    bank = validation_bank("event", "background")
    with tempfile.TemporaryDirectory() as folder:
        delays = measure([scene(bank, n, options.seconds) for n in range(options.cameras)], Path(folder))
    print(f"{machine()}; {options.cameras} cameras\n")
    print("| Sound | Codec | Played | With an alarm | Median s | 95th percentile s |")
    print("|---|---|---:|---:|---:|---:|")
    for label, codec in sorted(delays, key=lambda key: (key[0], key[1] != "Both", key[1])):
        played = delays[label, codec]
        heard = [delay for delay in played if not np.isnan(delay)]
        figures = " | ".join(f"{np.percentile(heard, share):.2f}" if heard else "" for share in (50, 95))
        print(f"| `{label}` | {codec} | {len(played)} | {len(heard)} | {figures} |")


if __name__ == "__main__":
    main()

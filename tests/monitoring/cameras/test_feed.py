"""One camera's events, clips, times and health, fed by hand on a made-up clock."""

import logging
import socket
import time
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadear.audio import load_audio
from roadear.detection.model import Model
from roadear.detection.scoring import Scorer, score_all
from roadear.monitoring.cameras.addresses import source_of
from roadear.monitoring.cameras.clips import LONGEST_CLIP_S, RING_S
from roadear.monitoring.cameras.clock import Clock
from roadear.monitoring.cameras.fault_log import LINES_A_MINUTE, FaultLog
from roadear.monitoring.cameras.feed import Feed
from roadear.monitoring.cameras.listening import Stretch
from roadear.monitoring.cameras.pacing import BURST_S, FASTEST, STEP_S, Pace
from roadear.monitoring.cameras.wire import QUEUE_S, Kind, Receiver, Report, Sender
from roadear.monitoring.settings import Camera
from roadear.synthesis.street import traffic

import checks
import live
import media

RATE = 16_000
MODEL = Model()
CAMERA = Camera(name="north", source="rtsp://127.0.0.1/never-opened", deaf_s=6)
TRAFFIC = 0.02 * traffic(np.random.default_rng(0), 20).samples
TIME = np.arange(len(TRAFFIC)) / RATE


class Fed:
    def __init__(self):
        self.heard = live.Heard()
        self.feed = Feed(CAMERA, source_of(CAMERA), MODEL, self.heard, True, FaultLog())
        self.now = time.monotonic()

    def play(self, samples, block=8000, speed=1):
        for start in range(0, len(samples), block):
            part = samples[start : start + block].astype(np.float32)
            self.now += len(part) / RATE / speed
            self.feed.hear([Report(Kind.audio, self.now, part.tobytes())], self.now)
            stretch, unscored = self.feed.take_unscored()
            stretch.decode(stretch.scorer.push(unscored))
            self.feed.check_health(self.now)

    def drop(self, seconds):
        self.feed.hear([Report(Kind.failed, 0, b"the connection broke")], self.now)
        self.now += seconds
        self.feed.check_health(self.now)

    @property
    def healths(self):
        return self.heard.healths("north")


@settings(max_examples=10)
@given(st.lists(st.lists(st.integers(0, 5000), min_size=6, max_size=6), min_size=1, max_size=20))
def test_streams_scored_together_get_the_scores_of_each_alone(sizes):
    cuts = [np.cumsum([1000 * number, *row]) for number, row in enumerate(sizes)]
    scorers = [Scorer(MODEL) for _ in sizes]
    turns = [
        Scorer.push_together(scorers, [TRAFFIC[cut[turn] : cut[turn + 1]] for cut in cuts])
        for turn in range(6)
    ]
    for cut, scorer, rows in zip(cuts, scorers, zip(*turns, strict=True), strict=True):
        alone = score_all(MODEL, TRAFFIC[cut[0] : cut[-1]])
        np.testing.assert_array_equal(np.concatenate([*rows, scorer.finish()]), alone)


@pytest.mark.parametrize("block", [1700, 3 * RATE])
def test_events_are_those_of_detect_and_clips_hold_them_after_the_ring_has_wrapped(street, detector, block):
    fed, expected = Fed(), checks.events_in(detector, street.samples)
    zero = time.time()
    fed.play(street.samples, block)
    fed.drop(0)
    events = [call for call in fed.heard.calls if call[0] in ("started", "ended")]
    assert [call[0] for call in events] == ["started", "ended"] * len(expected)
    assert all(start[1].id == end[1].id for start, end in zip(events[::2], events[1::2], strict=True))
    assert expected[-1].onset > RING_S
    for event, (detection, clip, start) in zip(expected, fed.heard.of("clip", "north"), strict=True):
        assert (detection.label, detection.confidence) == (event.label, event.confidence)
        assert detection.onset - zero == pytest.approx(event.onset, abs=2)
        assert detection.offset - detection.onset == pytest.approx(event.duration, abs=1e-4)
        assert detection.onset - start == pytest.approx(5, abs=1e-4)
        around = street.samples[round((event.onset - 5) * RATE) : round((event.offset + 5) * RATE)]
        np.testing.assert_allclose(clip, around, atol=2**-15)


@pytest.mark.parametrize("seconds", [2 * RING_S, LONGEST_CLIP_S + 24])
def test_an_event_may_outlast_the_ring_and_its_clip_has_a_limit(seconds):
    heard = live.Heard()
    stretch = Stretch(CAMERA, MODEL, Clock(False), heard, clips=True)
    audio = np.random.default_rng(0).integers(-9999, 9999, (seconds + 16) * RATE) / np.float32(32768)
    for number, block in enumerate(audio.astype(np.float32).reshape(-1, 8 * RATE)):
        scores = np.zeros((len(block) // 1024, len(MODEL.description.labels) + 1), np.float32)
        scores[:, 0] = 8 <= number * len(block) / RATE < 8 + seconds
        stretch.ring.write(block)
        stretch.decode(scores)
    ((detection, clip, _),) = heard.of("clip", "north")
    length_s = min(detection.offset - detection.onset + 10, LONGEST_CLIP_S)
    np.testing.assert_array_equal(clip, audio[3 * RATE :][: round(length_s * RATE)])


def looped(period):
    return np.resize(TRAFFIC[:period], 12 * RATE)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda _: np.zeros(12 * RATE), "silence"),
        (lambda _: np.full(12 * RATE, 0.25), "silence"),
        (lambda _: looped(160), "over and over"),
        (lambda _: looped(RATE + 7), "over and over"),
        (lambda folder: load_audio(media.write(folder / "a.aac", looped(3000))), "over and over"),
        (lambda folder: load_audio(media.write(folder / "a.wav", looped(640), rate=8000)), "over and over"),
    ],
    ids=["zeros", "constant", "short loop", "long loop", "loop in AAC", "loop at 8 kHz"],
)
def test_a_dead_microphone_is_deaf_until_sound_returns(make, cause, tmp_path):
    fed, dead = Fed(), make(tmp_path)
    fed.play(np.concatenate([TRAFFIC[: 3 * RATE], dead[: 5 * RATE]]))
    assert fed.healths == ["listening"]
    fed.play(dead[5 * RATE : 11 * RATE])
    assert fed.healths == ["listening", "deaf"]
    assert cause in fed.feed.status().reason
    fed.drop(1)
    fed.play(dead[RATE : 5 * RATE])
    assert fed.healths == ["listening", "deaf"]
    fed.play(TRAFFIC[: 3 * RATE])
    assert fed.healths == ["listening", "deaf", "listening"]
    assert fed.feed.status().reason == ""


@pytest.mark.parametrize(
    "audio",
    [
        TRAFFIC / 100,
        TRAFFIC / 10 + 0.3 * np.sin(2 * np.pi * 50 * TIME),
        TRAFFIC + sum(0.1 / n * np.sin(2 * np.pi * 400 * n * TIME) for n in range(1, 9)),
        TRAFFIC * (TIME % 5 < 0.3),
    ],
    ids=["faint", "hum", "horn", "noise gate"],
)
def test_a_working_microphone_is_not_deaf(audio):
    fed = Fed()
    fed.play(audio)
    assert fed.healths == ["listening"]


def test_a_camera_that_is_muted_from_the_start_never_listens():
    fed = Fed()
    fed.play(np.zeros(7 * RATE))
    assert fed.healths == ["deaf"]


def test_a_camera_that_loses_most_of_its_audio_is_deaf():
    fed = Fed()
    fed.play(TRAFFIC[: 6 * RATE], block=1024, speed=0.1)
    assert fed.healths == ["listening", "deaf"]
    assert "lost" in fed.feed.status().reason


def test_a_short_break_is_not_deafness_and_a_long_one_is():
    fed = Fed()
    for seconds in (4, 4, 7):
        fed.play(TRAFFIC[: 3 * RATE])
        assert fed.healths == ["listening"]
        fed.drop(seconds)
    assert fed.healths == ["listening", "deaf"]
    assert (fed.feed.status().reason, fed.feed.status().level_db) == ("the connection broke", None)


def test_a_camera_that_only_ever_sends_scraps_is_deaf():
    fed = Fed()
    for _ in range(8):
        fed.play(TRAFFIC[:2000])
        fed.drop(1)
    assert fed.healths == ["listening", "deaf"]


@pytest.mark.parametrize(("speed", "reason"), [(2, "2.00 times"), (0.5, "0.50 times"), (1.001, "")])
def test_a_wrong_rate_is_reported(speed, reason):
    fed = Fed()
    fed.play(np.resize(TRAFFIC, round(18 * speed * RATE)), speed=speed)
    assert reason in fed.feed.status().reason
    assert bool(fed.feed.status().reason) == bool(reason)


@pytest.mark.parametrize("speed", [0.999, 1.001])
def test_times_follow_the_host_clock_through_drift_and_jitter(speed):
    clock, random, start = Clock(False), np.random.default_rng(0), time.monotonic()
    for count in range(4000, 3600 * RATE + 1, 4000):
        clock.note(count, start + count / RATE / speed + random.exponential(0.05))
    last_sample = clock.zero() + 3600 - (time.time() - time.monotonic())
    assert last_sample == pytest.approx(start + 3600 / speed, abs=0.5)  # Counting alone is 3.6 s off.


def test_a_full_queue_drops_audio_once_and_counts_it():
    near, far = socket.socketpair()
    with near, far:
        sender, receiver, reports = Sender(far), Receiver(near), []
        blocks = [np.full(RATE, number, np.float32) for number in range(6 * QUEUE_S)]
        for number, block in enumerate(blocks):
            sender.offer(block)
            while number >= 3 * QUEUE_S and readable(near):
                reports += receiver.receive()
    numbers = [
        np.frombuffer(report.payload, np.float32)[0] for report in reports if report.kind == Kind.audio
    ]
    (dropped_s,) = [report.seconds for report in reports if report.kind == Kind.dropped]
    assert [later - earlier - 1 for earlier, later in pairwise(numbers) if later > earlier + 1] == [dropped_s]
    assert len(numbers) + dropped_s == len(blocks)


def readable(link):
    try:
        return bool(link.recv(1, socket.MSG_PEEK))
    except BlockingIOError:
        return False


def test_a_flood_is_slowed_and_blocks_shorten_after_a_sudden_sound(monkeypatch):
    now = [1000.0]
    clock = SimpleNamespace(sleep=lambda seconds: now.append(now[-1] + seconds))
    monkeypatch.setattr("roadear.monitoring.cameras.pacing.time", clock)
    pace, ends, start = Pace(4 * STEP_S), [], 0
    audio = np.tile(TRAFFIC, 3)
    audio[40 * RATE :][:800] = np.random.default_rng(0).normal(0, 0.3, 800)
    for end in range(320, len(audio) + 1, 320):
        if pace.count(0.02, now[-1]):
            pace.note(audio[start:end])
            pace.rest(caught_up=False)
            ends.append((start := end) / RATE)
    assert now[-1] - now[0] == pytest.approx((60 - BURST_S) / FASTEST, abs=0.1)
    assert np.median(np.diff(ends)) == pytest.approx(4 * STEP_S, abs=0.02)
    assert np.diff([end for end in ends if 40.3 < end < 40.7]).max() < STEP_S + 0.02


def test_the_log_repeats_nothing_and_has_a_limit(caplog):
    faults = FaultLog()
    with caplog.at_level(logging.WARNING):
        for number in range(100):
            faults.warn(f"camera {number // 2}", "the connection broke")
    assert len(set(caplog.messages)) == len(caplog.messages) == LINES_A_MINUTE + 1
    assert "left out" in caplog.messages[-1]

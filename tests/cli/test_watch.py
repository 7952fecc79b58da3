"""The real command, with real cameras, a real broker and a real receiver."""

import json
import os
import re
import resource
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, closing, suppress
from datetime import datetime
from functools import partial
from urllib.parse import quote

import httpx
import numpy as np
import psutil
import pytest

import roadear
from roadear.audio import Recording, write_wav
from roadear.monitoring.store import Filter, Store

import broker
import rtsp
from checks import command, roadear_cli
from programs import wait_for

STDIN = '[[camera]]\nname = "mic"\nsource = "-"\n'


class Watch:
    def __init__(self, *arguments, env, stdout=subprocess.PIPE, **options):
        self.process = subprocess.Popen(
            command("watch", *arguments),
            stdin=subprocess.PIPE,
            stdout=stdout,
            stderr=subprocess.PIPE,
            env=env,
            **options,
        )
        self.printed, self.logged = [], []
        pipes = [(self.printed, self.process.stdout or ()), (self.logged, self.process.stderr)]
        self._readers = [
            threading.Thread(target=lines.extend, args=(map(bytes.decode, pipe),)) for lines, pipe in pipes
        ]
        for reader in self._readers:
            reader.start()

    def alarms(self):
        return [json.loads(line) for line in list(self.printed)]

    def said(self, pattern):
        def found():
            assert self.process.poll() is None, self.logged
            return re.search(pattern, "".join(self.logged))

        return wait_for(found)

    def get(self, path):
        return httpx.get(self.said(r"console is at (\S+)")[1] + path, trust_env=False, timeout=60)

    def play(self, samples):
        self.process.stdin.write(np.rint(samples * 32768).astype("<i2").tobytes())
        self.process.stdin.flush()

    def end(self, by=None):
        """Returns the exit status, after a signal or else the end of the input."""
        if by:
            self.process.send_signal(by)
        else:
            self.process.stdin.close()
        self.process.wait(120)
        with suppress(OSError):
            self.process.stdin.close()
        for reader in self._readers:
            reader.join()
        assert "Traceback" not in "".join(self.logged)
        return self.process.returncode


@pytest.fixture
def start(tmp_path):
    def start(*arguments, env=(), **options):
        env = os.environ | {"XDG_STATE_HOME": str(tmp_path / "state")} | dict(env)
        watch = Watch(*arguments, env=env, **options)
        undo.callback(watch.end, signal.SIGKILL)
        return watch

    with ExitStack() as undo:
        yield start


@pytest.fixture
def receiver():
    with broker.Receiver() as receiver:
        yield receiver


@pytest.fixture
def site(tmp_path, receiver):
    def write(text):
        hook = f'[[webhook]]\nname = "dispatch"\nurl = "{receiver.url}"\nsecret = "{broker.SECRET}"\n'
        (tmp_path / "site.toml").write_text(f'data_dir = "data"\n{text}\n{hook}')
        return "--config", tmp_path / "site.toml"

    return write


@pytest.fixture(scope="module")
def until_first_alarm(detector, street):
    """The street up to a moment at which its first event is announced and has not ended."""
    alarms = []
    stream = detector.stream(on_alarm=alarms.append)
    for end in range(1024, len(street.samples), 1024):
        assert not stream.push(street.samples[end - 1024 : end])
        if alarms:
            return street.samples[: end + 1024]
    raise AssertionError("the street has no event")


def stored(folder):
    with closing(Store(folder)) as store:
        return store.events(Filter(), 1000)[::-1]


def once(messages):
    return list({message["id"]: message for message in messages}.values())


def of_type(messages, type):
    return [message for message in once(messages) if message["type"] == type]


def test_the_alarms_are_the_events_that_detect_finds(start, site, receiver, street, street_wav, tmp_path):
    watch = start(*site("incident_gap_s = 0\n" + STDIN), "--no-console")
    watch.play(street.samples)
    assert watch.end() == 0
    expected, events = list(roadear.detect(street_wav)), stored(tmp_path / "data")
    ended = of_type(receiver.events(), "alarm.ended")
    assert watch.alarms() == of_type(receiver.events(), "alarm.started")
    assert [alarm["alarm_id"] for alarm in watch.alarms()] == [event.id for event in events]
    assert [alarm["event_label"] for alarm in ended] == [event.label for event in expected] != []
    zero = events[0].onset - expected[0].onset
    for alarm, event, wanted in zip(ended, events, expected, strict=True):
        onset, offset = (datetime.fromisoformat(alarm[end]).timestamp() for end in ("onset", "offset"))
        assert offset - onset == pytest.approx(wanted.offset - wanted.onset, abs=0.002)
        assert alarm["confidence"] == pytest.approx(wanted.confidence, abs=0.002)
        (path,) = (tmp_path / "data").rglob(f"{event.id}.wav")
        with Recording(path) as recording:
            clip = np.concatenate(list(recording.blocks()))
        first = max(0, round((wanted.onset - 5) * 16_000))
        assert np.abs(clip - street.samples[first : first + len(clip)]).max() < 1e-4
    assert events[1].onset - zero == pytest.approx(expected[1].onset, abs=0.002)


def test_no_set_up_is_needed_even_twice_and_sigterm_ends_open_events(
    start, street, until_first_alarm, tmp_path
):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0roadear-test-{os.getpid()}")
        systemd.settimeout(60)
        first = start("-", "--port", 0, "--no-clips", env={"NOTIFY_SOCKET": f"@roadear-test-{os.getpid()}"})
        first.play(until_first_alarm)
        assert [systemd.recv(99), systemd.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
    write_wav(tmp_path / "kerb.wav", street.samples[19 * 16_000 : 21 * 16_000])
    second = start(tmp_path / "kerb.wav", "--no-console")
    third = roadear_cli("watch", tmp_path / "kerb.wav", "--data-dir", tmp_path / "state/roadear")
    assert (third.returncode, third.stderr.count("\n")) == (1, 1)
    assert "another roadear watch is using it" in third.stderr
    assert second.end() == 0
    heard = [(event.camera, event.label) for event in stored(tmp_path / "state/roadear-2")]
    assert heard == [("kerb", event.label) for event in roadear.detect(tmp_path / "kerb.wav")]

    (alarm,) = wait_for(first.alarms)
    assert first.get(f"/api/events/{alarm['alarm_id']}").json()["offset"] is None
    assert first.end(signal.SIGTERM) == 0
    event = stored(tmp_path / "state/roadear")[0]
    assert (event.id, event.camera, event.offset > event.onset) == (alarm["alarm_id"], "stdin", True)
    assert not list((tmp_path / "state/roadear").rglob("*.wav"))


def test_an_alarm_outlives_kill_9_and_the_test_alarm_needs_no_watch(start, site, receiver, until_first_alarm):
    receiver.answer = lambda request: 503
    config = site(STDIN)
    killed = start(*config, "--no-console")
    killed.play(until_first_alarm)
    (alarm,) = wait_for(killed.alarms)
    readers = psutil.Process(killed.process.pid).children()
    killed.end(signal.SIGKILL)
    wait_for(lambda: not any(map(is_working, readers)))
    failed = roadear_cli("test-alarm", *config, "--timeout", 0.5)
    assert (failed.returncode, failed.stdout.startswith("webhook:dispatch: failed: ")) == (1, True)

    receiver.answer = lambda request: 204
    restarted = start(*config, "--no-console")
    wait_for(lambda: len(once(receiver.events())) == 4)
    assert (restarted.end(signal.SIGINT), restarted.alarms()) == (0, [])
    started, test, _, ended = once(receiver.events())
    assert (started, test["test"], test["event_label"]) == (alarm, True, "test")
    assert (ended["alarm_id"], ended["interrupted"]) == (alarm["alarm_id"], True)


def is_working(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_neither_a_full_disk_nor_a_blocked_output_stops_alarms(
    start, site, receiver, street, street_wav, tmp_path
):
    unread, output = os.pipe()
    os.set_blocking(output, False)
    with suppress(BlockingIOError):
        while os.write(output, bytes(4096)):
            pass
    os.set_blocking(output, True)
    watch = start(*site("incident_gap_s = 0\n" + STDIN), "--port", 0, stdout=output)
    assert watch.get("/healthz").status_code == 200
    limits = resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    watch.play(street.samples)
    labels = [event.label for event in roadear.detect(street_wav)]
    wait_for(lambda: [alarm["event_label"] for alarm in of_type(receiver.events(), "alarm.ended")] == labels)
    assert (watch.get("/healthz").status_code, stored(tmp_path / "data")) == (503, [])
    assert "events are not being stored" in watch.get("/api/status").text

    resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, limits)
    watch.said("the store is written again")
    assert [event.label for event in stored(tmp_path / "data")] == labels
    os.close(unread)
    os.close(output)
    assert watch.end() == 0
    assert receiver.events() == once(receiver.events())
    assert not list(tmp_path.rglob("*.partial.*"))


def test_watch_starts_on_a_disk_that_is_full(start, site, receiver, until_first_alarm, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    fill = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (0, limits[1]))
    watch = start(*site(STDIN), "--no-console", preexec_fn=fill)
    watch.play(until_first_alarm)
    assert wait_for(receiver.events) == wait_for(watch.alarms)
    resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, limits)
    watch.said("the store is written again")
    assert [event.id for event in stored(tmp_path / "data")] == [watch.alarms()[0]["alarm_id"]]


def test_a_district_through_outages_of_its_cameras_and_its_broker(start, site, receiver, street, tmp_path):
    user, password = rtsp.LOGIN
    loop = street.samples[7 * 16_000 : 12 * 16_000]
    files = {
        f"locked-{audio}": rtsp.recording(tmp_path / f"{audio}.nut", loop, audio) for audio in ("aac", "g711")
    }
    with rtsp.Server(tmp_path) as server, broker.Mosquitto(tmp_path / "broker") as mosquitto:
        server.publish_all(files)
        subscriber = mosquitto.subscribe()
        config = site(
            f'incident_gap_s = 0\n[mqtt]\nhost = "127.0.0.1"\nport = {mosquitto.port}\n'
            f'[defaults]\nusername = "{user}"\npassword_env = "SECRET"\ndeaf_s = 3\nsensitivity = "high"\n'
            + "".join(f'[[camera]]\nname = "{name}"\nsource = "{server.url(name)}"\n' for name in files)
        )
        watch = start(*config, "--port", 0, env={"SECRET": password})
        typed = start(
            server.url("locked-aac").replace("//", f"//{user}:{quote(password, '')}@"), "--no-console"
        )

        def on_both(type, after=0):
            wait_for(
                lambda: {each["camera"] for each in of_type(receiver.events()[after:], type)} == set(files)
            )

        def both_are(type):
            """By the latest word on each, since a starved machine may have made one deaf already."""
            health = [each for each in once(receiver.events()) if each["type"].startswith("camera.")]
            return {each["camera"]: each["type"] for each in health} == dict.fromkeys(files, type)

        on_both("alarm.ended")
        assert wait_for(typed.alarms)[0]["camera"] == "127.0.0.1"
        family = [psutil.Process(each.process.pid) for each in (watch, typed)]
        visible = [str(each.cmdline()) for parent in family for each in (parent, *parent.children())]
        assert typed.end(signal.SIGTERM) == 0

        mosquitto.kill()
        server.kill()
        wait_for(lambda: both_are("camera.deaf"))
        before = len(receiver.events())
        server.start()
        on_both("camera.listening", before)
        on_both("alarm.started", before)
        mosquitto.start()
        drill = roadear_cli("test-alarm", *config, "--timeout", 100)
        assert drill.stdout == "mqtt: arrived\nwebhook:dispatch: arrived\n"
        assert roadear_cli("mute", *config, "--for", "1h").returncode == 0
        wait_for(lambda: watch.get("/api/status").json()["mutes"])
        visible += [watch.get(path).text for path in ("/api/status", "/api/site", "/api/events", "/metrics")]
        assert watch.end(signal.SIGTERM) == 0
        wait_for(lambda: subscriber.payloads("roadear/roadear/status")[-1:] == ["offline"])

    messages = once(receiver.events())
    assert once(subscriber.events()) == messages
    assert watch.alarms() == of_type(messages, "alarm.started")
    announced = {event.id for event in stored(tmp_path / "data") if event.status != "muted"}
    assert {alarm["alarm_id"] for alarm in of_type(messages, "alarm.ended")} == announced
    visible += [*watch.logged, *typed.logged, *typed.printed, str(subscriber.received)]
    for folder in ("data", "state"):
        visible += [path.read_text("latin-1") for path in (tmp_path / folder).rglob("*") if path.is_file()]
    assert not [text for text in visible if password in text or quote(password, "") in text]

"""Helpers that several test folders share."""

import subprocess
import sys

import pytest


def command(*arguments):
    return [sys.executable, "-m", "roadear", *map(str, arguments)]


def roadear_cli(*arguments, **options):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=400, **options)


def events_in(detector, samples):
    stream = detector.stream()
    return stream.push(samples) + stream.finish()


def assert_same_events(found, expected, shift_s=0.0, onset_s=0.2, offset_s=0.45):
    assert [event.label for event in found] == [event.label for event in expected]
    for event, wanted in zip(found, expected, strict=True):
        assert event.onset == pytest.approx(wanted.onset + shift_s, abs=onset_s)
        assert event.offset == pytest.approx(wanted.offset + shift_s, abs=offset_s)


class Killed(Exception):
    pass


class Killer:
    """Watches a training run, and stops it at a step."""

    def __init__(self, at=None):
        self.at, self.steps = at, []

    def message(self, text):
        pass

    def progress(self, task, done, total):
        self.steps.append(done)
        if done == self.at:
            raise Killed

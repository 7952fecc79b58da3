import io
import os
import signal
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.audio import load_audio, write_wav
from roadear.detection.jobs import Report
from roadear.detection.jobs.hearing import stamp_of
from roadear.events import Event
from roadear.review import cutting
from roadear.review.clips import ClipFolder, clip_name
from roadear.review.cutting import Cutter, cut, excerpt_of
from roadear.review.evidence import Evidence
from roadear.review.sounds import Sounds

import media

EVENTS = [Event("gunshot", 0.5, 1.0, 0.9), Event("scream", 7.0, 9.5, 0.6)]
NOISE = np.random.default_rng(0).normal(0, 0.1, 160_000).astype(np.float32)


def heard(path):
    return Report(str(path), EVENTS, done=True, duration_s=10, stamp=stamp_of(str(path)))


def recorded(path):
    write_wav(path, NOISE)
    return heard(path)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "clips").mkdir()
    return tmp_path / "clips"


def gather(folder, *reports, timeout_s=0):
    with closing(Cutter(timeout_s)) as cutter:
        return [report.error for report in Evidence(cutter, None, ClipFolder(folder)).gathered(reports)]


@given(st.lists(st.integers(0, 100)), st.lists(st.tuples(st.integers(0, 110), st.integers(1, 40))))
def test_cutting_is_slicing_whatever_the_blocks(edges, spans):
    excerpts = [range(start, start + length) for start, length in sorted(spans)]
    pieces = cut(np.split(np.arange(100), sorted(edges)), excerpts)
    assert [list(piece) for piece in pieces] == [[at for at in each if at < 100] for each in excerpts]


def test_reading_stops_after_the_last_excerpt_and_excerpts_are_bounded():
    blocks = iter(np.split(np.arange(100), 10))
    list(cut(blocks, [range(5, 20)]))
    assert next(blocks)[0] == 20
    assert excerpt_of(Event("scream", 10, 3000), 4000) == range(7 * 16_000, 127 * 16_000)


def test_clips_are_on_the_detectors_timeline_across_a_gap(folder, tmp_path):
    path = media.write(tmp_path / "gap.mkv", NOISE, retime=lambda time: None if 2 <= time < 3.5 else time)
    report, whole = heard(path), load_audio(path)
    assert gather(folder, replace(report, done=False), replace(report, events=())) == [None, None]
    for event, expected in zip(EVENTS, (whole[:64_000], whole[64_000:]), strict=True):
        np.testing.assert_allclose(load_audio(folder / clip_name(report, event)), expected, atol=1e-4)


def test_clips_that_exist_are_kept_and_a_link_is_not_followed(folder, tmp_path):
    report = recorded(tmp_path / "a.wav")
    kept, link = (folder / clip_name(report, event) for event in EVENTS)
    kept.write_text("from an earlier run")
    (tmp_path / "outside").write_text("precious")
    link.symlink_to(tmp_path / "outside")
    assert gather(folder, report) == [None]
    assert (kept.read_text(), (tmp_path / "outside").read_text()) == ("from an earlier run", "precious")
    assert len(load_audio(link)) == 96_000
    (tmp_path / "a.wav").unlink()
    assert gather(folder, report) == [None]


@given(st.text("./\\-=:*\n é\udce9चौ", max_size=6), st.integers(1, 100))
def test_clip_names_are_plain_and_differ_between_folders(tmp_path_factory, text, times):
    folder, event = tmp_path_factory.getbasetemp(), Event(f"../{text * times}", 360_000, 360_001)
    first, second = (
        clip_name(Report(f"/{top}/x/a{text * times}/b{text * times}.wav"), event) for top in "ab"
    )
    assert first != second
    assert len(first.encode()) <= 255
    assert first[0] not in ".-="
    assert not set(first) & set("/\\:*\n =")
    assert ClipFolder(folder).holds(folder / first)


def test_a_recording_that_changed_gives_an_error_and_not_the_wrong_sound(folder, tmp_path):
    gone, changed, growing = (recorded(tmp_path / f"{name}.wav") for name in ("gone", "changed", "growing"))
    (tmp_path / "gone.wav").unlink()
    write_wav(changed.name, NOISE[:150_000])
    write_wav(growing.name, np.tile(NOISE, 2))
    errors = gather(folder, gone, changed, growing)
    assert [bool(error and "removed or changed" in error) for error in errors] == [True, True, False]
    assert sorted(folder.iterdir()) == [folder / clip_name(growing, event) for event in EVENTS]


@pytest.mark.parametrize(
    ("fate", "timeout_s", "cause"), [(signal.SIGSTOP, 1, "no progress in 1 s"), (signal.SIGKILL, 0, "died")]
)
def test_a_reader_that_hangs_or_dies_is_replaced(fate, timeout_s, cause, folder, tmp_path, monkeypatch):
    bad, good = recorded(tmp_path / "bad.wav"), recorded(tmp_path / "good.wav")
    monkeypatch.setattr(
        cutting, "stamp_of", lambda path: os.kill(os.getpid(), fate) if path == bad.name else stamp_of(path)
    )
    with closing(Cutter(timeout_s)) as cutter:
        reports = Evidence(cutter, None, ClipFolder(folder)).gathered([bad, good])
        assert cause in next(reports).error
        cutter._timeout_s = 0  # A busy machine may be slow with the good one.
        assert next(reports).error is None


def test_the_most_confident_sounds_are_kept_in_any_order():
    for order in ([0, 1, 2, 3, 4], [4, 3, 2, 1, 0], [2, 0, 4, 1, 3]):
        sounds = Sounds(io.BytesIO(), limit_mb=0.012)
        for number in order:
            sounds.add(number, number / 10, NOISE[:16_000])
        assert [number for number, _ in sounds] == [3, 4]
        assert not sounds.wants(0.1)
    assert not Sounds(io.BytesIO(), limit_mb=0).wants(1.0)


@pytest.mark.parametrize("scale", [1e-4, 1, 2**31])
def test_a_sound_survives_at_any_level(street, scale):
    samples, sounds = street.samples[144_000:176_000], Sounds(io.BytesIO(), 1)
    sounds.add(0, 1.0, samples * np.float32(scale))
    ((_, sound),) = sounds
    heard = load_audio(io.BytesIO(sound))
    late = np.correlate(heard, samples).argmax()  # Some FFmpeg builds do not declare all of MP3's delay.
    assert len(heard) - len(samples) < 576
    assert np.corrcoef(heard[late : late + len(samples)], samples)[0, 1] > 0.9

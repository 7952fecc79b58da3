from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.errors import RoadearError
from roadear.review.clock import Clock

COMPACT = "%Y%m%d_%H%M%S"
DECLARED = datetime(2021, 7, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("pattern", "path", "expected"),
    [
        (COMPACT, "export_20240401_090000/ch1_20240305_143015_20240305_150000.mp4", "14:30:15"),
        (COMPACT, "20240401_090000/20240305_143015/audio.wav", "14:30:15"),
        ("%Y-%m-%d/*/%H.%M.%S", "2024-03-05/001/dav/19/19.53.47-19.54.00[M][0@0][0].dav", "19:53:47"),
        ("%Y-%m-%d/%H/*/%M.%S", "2024-03-05/14/gate 2/30.15.mp4", "14:30:15"),
        ("%Y/%m/%d/*%Y%m%d%H%M", "2024/03/05/gate_202403051430.mkv", "14:30:00"),
        ("%d %b %Y (%I.%M %p)", "चौराहा 5 MAR 2024 (2.30 pm).wav", "14:30:00"),
        ("%y%j-%H%M%S.%f%z", "24065-143015.25+0530.wav", "14:30:15.250000+05:30"),
        ("%s%f", "gate-1709649015500.ts", "14:30:15.500000+00:00"),
    ],
)
def test_a_pattern_finds_the_start_and_wins_over_the_container(pattern, path, expected):
    started, warning = Clock(pattern).start(f"/archive/{path}", DECLARED)
    assert (started.isoformat(), warning) == (f"2024-03-05T{expected}", None)


@given(st.datetimes(datetime(2001, 1, 1), datetime(2025, 1, 1)), st.text("ab-[.*\n\udce9", max_size=5))
def test_what_strftime_wrote_is_read_back(moment, prefix):
    name = f"/{prefix}{moment:{COMPACT}}.wav"
    assert Clock(COMPACT).start(name, None) == (moment.replace(microsecond=0), None)


@pytest.mark.parametrize(
    "name",
    ["a", "920240305_143015", "20240305_1430159", "20240230_143015", "19700101_000009", "99991231_235959"],
)
def test_a_path_without_a_sound_time_gets_a_warning_and_no_time(name):
    started, warning = Clock(COMPACT, "Asia/Tokyo").start(f"/{name}.wav", DECLARED)
    assert started is None
    assert warning.startswith("unknown")


def test_the_working_folder_is_part_of_the_path(tmp_path, monkeypatch):
    (tmp_path / "2024-03-05").mkdir()
    monkeypatch.chdir(tmp_path / "2024-03-05")
    assert Clock("%Y-%m-%d/%H%M").start("1430.wav", None) == (datetime(2024, 3, 5, 14, 30), None)
    assert Clock("%y%H-%m-%d").start("<stdin>", None)[0] is None


@pytest.mark.parametrize(
    ("zone", "declared", "expected", "warns"),
    [
        (None, "2021-07-01T12:00:00", "2021-07-01T12:00:00", False),
        ("europe/oslo", "2021-07-01T12:00:00", "2021-07-01T12:00:00+02:00", False),
        ("+05:30", "2021-07-01T12:00:00Z", "2021-07-01T17:30:00+05:30", False),
        ("Europe/Oslo", "2021-10-31T02:30:00", "2021-10-31T02:30:00", True),
        ("Europe/Oslo", "2021-03-28T02:30:00", "2021-03-28T02:30:00", True),
    ],
)
def test_a_zone_names_local_times_and_converts_the_others(zone, declared, expected, warns):
    started, warning = Clock(zone=zone).start("a.dav", datetime.fromisoformat(declared))
    assert (started.isoformat(), bool(warning)) == (expected, warns)


@pytest.mark.parametrize(
    ("options", "fault"),
    [
        ({"pattern": ""}, "needs a year"),
        ({"pattern": "%Y%m%d"}, "needs a year"),
        ({"pattern": "%Y%m%d %I%M"}, "both %I and %p"),
        ({"pattern": "%Y%m%d %H.%M %p"}, "both %I and %p"),
        ({"pattern": "%Y%m%d%H%"}, "has '%'"),
        ({"pattern": "%Y*%m*%d*%H*%M"}, "stars"),
        ({"zone": "../Mars"}, "no time zone"),
    ],
)
def test_bad_options_are_refused(options, fault):
    with pytest.raises(RoadearError, match=fault):
        Clock(**options)

import subprocess
from datetime import UTC, datetime, timedelta, timezone

import pytest

from roadear.audio import Recording
from roadear.audio.start_time import tagged_start

import media
import programs


def started(path):
    with Recording(path) as recording:
        return recording.started


@pytest.mark.parametrize(
    ("name", "tags", "expected"),
    [
        ("a.mp4", ["creation_time=2024-03-05T14:30:15Z"], datetime(2024, 3, 5, 14, 30, 15, tzinfo=UTC)),
        ("a.mkv", ["creation_time=2024-03-05T15:30:15+01:00"], datetime(2024, 3, 5, 14, 30, 15, tzinfo=UTC)),
        (
            "a.wav",
            ["origination_date=2024-03-05", "origination_time=14-30-15"],
            datetime(2024, 3, 5, 14, 30, 15),
        ),
        ("unset.mp4", [], None),
    ],
)
def test_containers_tell_when_they_started(name, tags, expected, street, tmp_path):
    plain = media.write(tmp_path / "plain.wav", street(0.2))
    options = [word for tag in tags for word in ("-metadata", tag)]
    options += ["-write_bext", "1"] if name.endswith(".wav") else ["-c:a", "aac"]
    subprocess.run(
        [programs.find("ffmpeg"), "-v", "error", "-i", plain, *options, tmp_path / name], check=True
    )
    assert started(tmp_path / name) == expected


def test_dahua_time_has_no_zone_and_an_unset_clock_is_unknown(street, tmp_path):
    assert started(media.write_dav(tmp_path / "a.dav", street(1))) == datetime(2020, 12, 28, 3, 1, 54)
    assert started(media.write_dav(tmp_path / "b.dav", street(1), start=946_684_900)) is None


@pytest.mark.parametrize(
    "text",
    ["1904-01-01T00:00:00Z", "1970-01-01T00:00:09Z", "2106-02-07T06:28:15Z", "2024-03-05", "soon: yes", ""],
)
def test_bogus_times_are_unknown(text):
    assert tagged_start({"creation_time": text}) is None
    assert tagged_start({"creation_time": "", "date": text}) is None


def test_the_time_of_filming_wins_over_the_time_of_export():
    tags = {
        "creation_time": "2025-01-01T00:00:00Z",
        "com.apple.quicktime.creationdate": "2024-03-05T14:30:15+0530",
    }
    assert tagged_start(tags) == datetime(2024, 3, 5, 14, 30, 15, tzinfo=timezone(timedelta(hours=5.5)))

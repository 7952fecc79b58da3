import csv
import io
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from roadear.annotations.event_tables import read_events
from roadear.annotations.writers import Format, clock, clock_time, event_writer
from roadear.events import Event

EVENTS = [Event("tire_skid", 0.5, 1.25, 0.75), Event("car_crash", 3661.25, 3663.0, 0.9)]
STARTS = {"utc.mp4": datetime(2024, 3, 5, 23, 59, 59, tzinfo=UTC), "local.dav": datetime(2024, 3, 5, 12)}


def written(format, files, timed=False):
    stream = io.StringIO(newline="")
    writer = event_writer(format, stream, timed)
    for name, events in files.items():
        writer.write(name, events, STARTS.get(name))
    writer.close()
    return stream.getvalue()


@pytest.fixture(scope="module")
def read_back(tmp_path_factory):
    path = tmp_path_factory.mktemp("written") / "events"

    def read(format, files, timed=False):
        path.write_bytes(written(format, files, timed).encode())
        return read_events(path).events

    return read


@pytest.mark.parametrize(("format", "separator"), [(Format.tsv, "\t"), (Format.csv, ",")])
def test_delimited_formats(format, separator):
    expected = "filename,onset,offset,event_label,confidence\na.wav,0.500,1.250,tire_skid,0.750\nb.wav,,,,\n"
    expected = expected.replace(",", separator)
    assert written(format, {"a.wav": EVENTS[:1], "b.wav": []}) == expected
    assert written(format, {}) == expected.splitlines(keepends=True)[0]


def test_json_lines():
    (line,) = written(Format.jsonl, {"a.wav": [Event("scream", 0.1 + 0.2, 1, 0.5)], "b.wav": []}).splitlines()
    expected = {"filename": "a.wav", "onset": 0.3, "offset": 1, "event_label": "scream", "confidence": 0.5}
    assert json.loads(line) == expected


def test_audacity():
    assert (
        written(Format.audacity, {"a": EVENTS}) == "0.500\t1.250\ttire_skid\n3661.250\t3663.000\tcar_crash\n"
    )


def test_the_table_stays_aligned_and_plain():
    assert written(Format.table, {"[red]a.wav": EVENTS, "\x1b[2J\n.wav": []}).splitlines() == [
        "       Onset        Offset  Event           Confidence  File",
        " 0:00:00.500   0:00:01.250  tire_skid             0.75  [red]a.wav",
        " 1:01:01.250   1:01:03.000  car_crash             0.90  [red]a.wav",
        r"           -             -  no events                -  \x1b[2J\n.wav",
    ]


def test_the_table_can_be_read_back(read_back):
    files = {"quiet road.wav": [], "a b.wav": EVENTS}
    assert read_back(Format.table, files) == files


def test_delimited_formats_gain_a_time_column_only_on_request():
    files = {"utc.mp4": EVENTS[:1], "a.wav": EVENTS[:1], "local.dav": []}
    assert {line.count(",") for line in written(Format.csv, files).splitlines()} == {4}
    assert written(Format.csv, files, timed=True).splitlines() == [
        "filename,onset,offset,event_label,confidence,time",
        "utc.mp4,0.500,1.250,tire_skid,0.750,2024-03-05T23:59:59.500+00:00",
        "a.wav,0.500,1.250,tire_skid,0.750,",
        "local.dav,,,,,",
    ]


@pytest.mark.parametrize("format", [Format.table, Format.jsonl])
@pytest.mark.parametrize("names", [("a.wav", *STARTS), (*STARTS, "a.wav")])
def test_a_known_time_is_shown_unasked_and_the_output_can_be_read_back(read_back, format, names):
    files = dict.fromkeys(names, EVENTS)
    text = written(format, files).replace(" ", "T")
    assert "2024-03-06T01:01:00.250+00:00" in text
    assert "2024-03-05T13:01:01.250" in text
    assert read_back(format, files) == read_back(format, files, timed=True) == files


def test_clock_time_follows_a_change_to_summer_time():
    started = datetime(2024, 3, 31, 1, 59, tzinfo=ZoneInfo("Europe/Oslo"))
    assert clock_time(started, 59.9996) == "2024-03-31T03:00:00.000+02:00"


def test_clock_carries():
    assert (clock(59.9996), clock(100 * 3600)) == ("0:01:00.000", "100:00:00.000")


@pytest.mark.parametrize("format", Format)
def test_each_file_is_flushed(format, tmp_path):
    with (tmp_path / "out").open("w") as stream:
        event_writer(format, stream).write("a.wav", EVENTS)
        assert "car_crash" in (tmp_path / "out").read_text()


@pytest.mark.parametrize("name", ["=cmd()", "+1", "-a.wav", "@x", "\t=cmd()"])
def test_formulas_stay_text(name):
    _, row = csv.reader(io.StringIO(written(Format.csv, {name: [Event(name, 0, 1)]})))
    assert row[0] == row[3] == f"'{name}"


@pytest.mark.parametrize("format", [Format.tsv, Format.csv, Format.jsonl])
@given(name=st.text("a1=-+@'\"\\,;|#\t\r\n é\u2028`", max_size=6).map(lambda start: f"{start}.wav"))
@example(name="-")
@example(name="Total")
@example(name="'=cmd()")
@example(name="# 1.wav")
def test_names_round_trip(read_back, format, name):
    assert read_back(format, {name: EVENTS}) == {name: EVENTS}
    assert read_back(format, {name: []}) == ({} if format == Format.jsonl else {name: []})


@pytest.mark.parametrize("format", [Format.table, Format.tsv, Format.csv, Format.jsonl])
def test_undecodable_names_leave_valid_text(read_back, format):
    name = b"caf\xe9.wav".decode(errors="surrogateescape")
    assert read_back(format, {name: EVENTS}) == {r"caf\xe9.wav": EVENTS}

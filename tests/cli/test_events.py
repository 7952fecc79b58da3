import csv
import json
from contextlib import closing
from datetime import datetime

import numpy as np
import pytest
from typer.testing import CliRunner

from roadear.cli import app
from roadear.errors import RoadearError
from roadear.monitoring import export
from roadear.monitoring.store import Store, StoredEvent
from roadear.monitoring.typed_times import parse_moment

NOON = datetime.fromisoformat("2027-01-31T12:00Z").timestamp()
AWKWARD = '=cmd(), "../x"; é'


@pytest.fixture(scope="module")
def data_dir(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    with closing(Store(folder)) as store:
        store.add(
            StoredEvent(f"e{n}", "north", "gunshot", NOON + n * 3600, None, 0.6, "i") for n in range(60)
        )
        store.add([StoredEvent("odd", AWKWARD, "glass_break", NOON - 1, NOON, 0.9, "j", "muted", "a\r\n@b")])
        store.clips.add("odd", np.zeros(100, np.float32), NOON - 6)
        store.review("e0", "relabelled", "car_crash")
    return folder


@pytest.fixture
def run(data_dir, monkeypatch):
    monkeypatch.setattr(export, "_PAGE", 7)
    return lambda command, *options: CliRunner().invoke(
        app, [command, "--data-dir", str(data_dir), *map(str, options)], catch_exceptions=False
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [*(f"e{n}" for n in reversed(range(60))), "odd"]),
        (["--limit", 2, "--camera", "North"], ["e59", "e58"]),
        (["--label", "Glass break", "--status", "MUTED"], ["odd"]),
        (["--label", "crash", "--verdict", "relabelled"], ["e0"]),
        (["--min-confidence", 0.9, "--verdict", "unreviewed", "--incident", "j"], ["odd"]),
        (["--since", "2027-01-31 22:00", "--until", "31 Jan 2027"], ["e11", "e10"]),
        (["--status", "test", "--incident", "\udcff"], []),
    ],
)
def test_filters(run, options, expected):
    lines = run("events", "--format", "jsonl", *options).stdout.splitlines()
    assert [json.loads(line)["id"] for line in lines] == expected


def test_the_table_shows_the_newest_and_says_so(run):
    result = run("events")
    assert len(result.stdout.splitlines()) == 51
    assert "--limit 0" in result.stderr
    assert "car_crash" in run("events", "--limit", 0).stdout.splitlines()[-2]


@pytest.mark.parametrize(("name", "separator"), [("out.csv", ","), ("out.TSV", "\t")])
def test_an_export_keeps_text_as_text_and_copies_clips(run, tmp_path, name, separator):
    run("events", "-o", tmp_path / name, "--clips", tmp_path / "clips")
    *_, last = rows = list(csv.DictReader((tmp_path / name).read_text().splitlines(), delimiter=separator))
    assert (len(rows), last["camera"], last["onset"]) == (61, f"'{AWKWARD}", "2027-01-31T11:59:59.000Z")
    (clip,) = (tmp_path / "clips").iterdir()
    assert (last["clip"], clip.read_bytes()[:4], rows[0]["clip"]) == (str(clip), b"RIFF", "")
    assert clip.stat().st_mode & 0o777 == 0o600


def test_mutes_are_set_listed_and_lifted(run):
    line = run("mute", "--camera", "NORTH", "--for", "1h 30min").stdout
    assert "every class on north" in line
    assert run("mute").stdout == line
    assert run("mute", "--lift", line.split()[0]).stdout == ""


def test_mistakes_are_named(run, data_dir, tmp_path):
    for arguments, cause in [
        (["events", "--camera", "west"], "there is no camera 'west'"),
        (["events", "--status", "new"], "not one of alarm"),
        (["events", "--since", "01/02/2027"], "could be two"),
        (["events", "--since", "1h", "--until", "2h"], "no later"),
        (["events", "-o", data_dir / "events.sqlite"], "would overwrite"),
        (["events", "--data-dir", tmp_path], "no watch has run here"),
        (["mute", "--camera", "north"], "how long"),
        (["mute", "--for", "5"], "no span"),
        (["mute", "--lift", "x"], "no mute has"),
        (["test-alarm"], "no watch is running"),
    ]:
        with pytest.raises(RoadearError, match=cause):
            run(*arguments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "text",
    [
        *("90m", "1h30m", "1.5 Hours ago", "10:30", "today 10:30 AM", "2027-01-31T10:30:00.000Z"),
        *("2027-01-31 11:30 +01:00", "2027/1/31 10:30 UTC", "Jan 31, 2027 10:30", "31.01.2027 10:30:00"),
        f"{NOON - 5400:.0f}",
    ],
)
def test_times_as_people_type_them(text):
    assert parse_moment(text, NOON) == NOON - 5400

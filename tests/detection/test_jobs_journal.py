"""What a journal may answer for, and what it may not."""

import os
import shutil
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pytest

from roadear import RoadearError
from roadear.detection.jobs import Plan, hearing, scan
from roadear.detection.model import SHIPPED_MODEL, seal

from checks import Killed

NAMES = ["a.wav", "b\udcff\n.wav", "c.wav"]
JOURNAL = Path("found.tsv.journal")
STARTED = datetime(2024, 3, 1, 19, 53, 47, tzinfo=UTC)


@pytest.fixture(autouse=True)
def archive(street_wav, tmp_path, monkeypatch):
    """Recordings that have a start time, and that note it in `opened` when a worker opens them."""

    class Noting(hearing.Recording):
        def __init__(self, source):
            with (tmp_path / "opened").open("a") as file:
                file.write(source[0])
            super().__init__(source)
            self.started = STARTED

    monkeypatch.setattr(hearing, "Recording", Noting)
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        shutil.copy(street_wav, name)


def run(**plan):
    """Stop a run just before its end. Returns a report a file, and the initials of those it opened."""
    Path("opened").write_text("")
    whole = {}
    with suppress(Killed), scan(list(map(Path, NAMES)), Plan(**plan), Path("found.tsv"), print) as reports:
        for report in reports:
            whole[report.name] = replace(report, events=list(report.after(whole.get(report.name)).events))
        raise Killed
    return list(whole.values()), Path("opened").read_text()


def test_a_replayed_report_is_the_one_that_was_heard(street):
    heard, opened = run()
    assert opened == "abc"
    assert all(report.events for report in heard)
    assert {(report.started, report.duration_s) for report in heard} == {(STARTED, street.duration)}
    assert run() == (heard, "")


def test_changed_and_failed_files_are_heard_again():
    Path("c.wav").rename("aside")
    run()
    Path("aside").rename("c.wav")
    assert run()[1] == "c"
    before = Path("a.wav").stat()
    os.truncate("a.wav", before.st_size // 2)
    os.utime("a.wav", ns=(before.st_atime_ns, before.st_mtime_ns))
    os.utime("c.wav", ns=(0, 0))
    reports, opened = run()
    assert opened == "ac"
    assert reports[0].warnings
    assert run() == (reports, "")


def test_other_settings_neither_use_the_results_nor_lose_them():
    body = SHIPPED_MODEL.read_bytes()[: -len(seal(b""))] + b"\x32\x01x"  # ONNX's doc_string.
    Path("other.onnx").write_bytes(body + seal(body))
    run()
    assert run(sensitivity="high")[1] == "abc"
    assert run(model=Path("other.onnx"))[1] == "abc"
    assert run()[1] == ""


@pytest.mark.parametrize(
    ("damage", "again"),
    [
        (lambda text: text[:-1], "c"),
        (lambda text: text[:-90] + b"\0" * 500, "c"),
        (lambda text: text.replace(b'"onset"', b"\xff", 1), "a"),
        (lambda text: text.replace(b'"events"', b'"other"', 1), "a"),
        (lambda text: text[:7], "abc"),
    ],
)
def test_a_damaged_line_costs_only_its_own_file(damage, again):
    heard, _ = run()
    JOURNAL.write_bytes(damage(JOURNAL.read_bytes()))
    assert run() == (heard, again)
    assert run() == (heard, "")


def test_a_journal_of_another_version_is_left_alone():
    JOURNAL.write_text('{"roadear_journal": 2}\n')
    with pytest.raises(RoadearError, match="not a journal of this version"):
        run()
    assert JOURNAL.read_text() == '{"roadear_journal": 2}\n'

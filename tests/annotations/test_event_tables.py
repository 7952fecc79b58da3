from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roadear.annotations.event_tables import MAX_CLASSES, read_durations, read_events
from roadear.errors import TableError
from roadear.events import Event

HEADER = "filename\tonset\toffset\tevent_label\n"
SKID = Event("tire_skid", 0.5, 1.25)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "gate.txt"

    def save(content):
        path.write_bytes(content.encode())
        return path

    return save


@pytest.mark.parametrize(
    "content",
    [
        HEADER + "a.wav\t0.5\t1.25\ttire_skid\nb.wav\t\t\t\n",
        HEADER + "a.wav\t0.5\t1.25\ttire_skid\nb.wav\n",
        "File name;Start time;End time;Class\na.wav;0,5;1,25;Tyre skid\nb.wav;-;-;none\n",
        "file start end label\na.wav 0:00.5 0:01.25 tyre skid\nb.wav\n",
        "a.wav\t0.5\t1.25\ttire_skid\nb.wav\t\t\t\n",
        '{"file": "a.wav", "onset": 0.5, "offset": "1.25", "label": "skid", "more": [1]}\n\n'
        '{"filename": "b.wav", "onset": null, "offset": NaN, "event_label": null}\n',
    ],
)
def test_formats_agree(saved, content):
    table = read_events(saved(content))
    assert table.events == {"a.wav": [SKID], "b.wav": []}
    assert not table.is_track


@pytest.mark.parametrize(
    "content",
    [
        '0.500000\t1.250000\ttyre skid\n\\\t100.0\t4000.0\n7.000000\t7.000000\t"bang", loud\n',
        '0,500000\t1,250000\ttyre skid\r\n7,000000\t7,000000\t"bang", loud\r\n',
        '"0.5"\t"1.25"\t"tyre skid"\n"7"\t"7"\t"""bang"", loud"\n',
        'start,end,label\n0.5,1.25,tyre skid\n7,7,"""bang"", loud"\n',
    ],
)
def test_a_label_track_is_one_recording_called_after_it(saved, content):
    table = read_events(saved(content))
    assert table.events == {"gate": [SKID, Event('"bang", loud', 7, 7)]}
    assert table.is_track


def test_a_name_at_the_end_of_an_aligned_row_keeps_its_gaps(saved):
    table = saved("Onset  Offset  Event      File\n0.5    1.25    tyre skid  north  gate/a 1.wav\n")
    assert read_events(table).events == {"north  gate/a 1.wav": [SKID]}


def test_a_folder_of_label_tracks(tmp_path):
    (tmp_path / "north").mkdir()
    (tmp_path / "north" / "a.txt").write_text("0.5\t1.25\tskid\n")
    (tmp_path / ".ipynb_checkpoints").mkdir()
    (tmp_path / ".ipynb_checkpoints" / "b-checkpoint.txt").write_text("0.5\t1.25\tskid\n")
    (tmp_path / "b.txt").write_text("")
    (tmp_path / "b.wav").write_bytes(b"RIFF\xff")
    assert read_events(tmp_path).events == {"north/a": [SKID], "b": []}
    (tmp_path / "all.tsv").write_text(HEADER + "b\n")
    with pytest.raises(TableError, match="also lists 'b'"):
        read_events(tmp_path)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a.wav\t2\t1\tdog", "offset '1' is before onset '2'"),
        ("a.wav\t-1\t1\tdog", "onset '-1' is negative"),
        ("a.wav\t1\t1609124514\tdog", "offset '1609124514' is too large"),
        ("a.wav\t1\t\tdog", "the event has no offset"),
        ("a.wav\t1\t2\t", "the event has no label"),
        ("a.wav\t\t\tdog", "'dog' has no onset or offset"),
        ("\t1\t2\tdog", "no file name"),
        ("a.wav 1.0 2.0 dog", "this row does not use the header's separator"),
        ("a.wav,1,2,dog", "this row does not use the header's separator"),
    ],
)
def test_faulty_rows(saved, row, message):
    with pytest.raises(TableError, match=f"gate.txt, line 3: {message}"):
        read_events(saved(f"{HEADER}cam 1 2 north.wav\n{row}\n"))


@pytest.mark.parametrize(
    "line",
    ['{"onset": 1, "off', "[1, 2]", '{"onset": 1}', '{"file": "a", "onset": 1, "end": 2, "label": "x"}'],
)
def test_faulty_json_lines(saved, line):
    with pytest.raises(TableError, match="line 2"):
        read_events(saved(f'{{"onset": 1, "offset": 2, "label": "x"}}\n{line}\n'))


def test_too_many_labels(saved):
    with pytest.raises(TableError, match="different labels"):
        read_events(saved(HEADER + "".join(f"a\t0\t1\tx{n}\n" for n in range(MAX_CLASSES + 1))))


def test_durations(saved):
    expected = {"a.wav": 10, "b.wav": 90.5}
    assert read_durations(saved("File;Length (s)\na.wav;10\nb.wav;90,5\na.wav;10\nTotal;110,5\n")) == expected
    assert read_durations(saved("a.wav\t10\nb.wav\t1:30.5\n")) == expected
    with pytest.raises(TableError, match=r"line 3: 'a\.wav' is listed earlier"):
        read_durations(saved("filename,duration\na.wav,10\na.wav,11\n"))


PIECES = [*'\t\t,;| "\n\n\r#-{}:\\\0', "1", "2.5", "1,250", "dog", "onset", "label", HEADER, '{"onset":']


@settings(max_examples=300)
@given(st.sampled_from(["", HEADER, "1\t2\tdog\n"]), st.lists(st.sampled_from(PIECES), max_size=20))
def test_any_text_gives_valid_events_or_a_table_error(saved, start, pieces):
    with suppress(TableError):
        for events in read_events(saved(start + "".join(pieces))).events.values():
            assert all(event.label and 0 <= event.onset <= event.offset for event in events)

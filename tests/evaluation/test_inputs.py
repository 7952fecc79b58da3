import pytest

from roadear.errors import TableError
from roadear.evaluation.inputs import load_inputs
from roadear.events import Event

HEADER = "filename,onset,offset,event_label\n"
LENGTHS = "filename,duration\n"
DOG = [Event("Big_dog", 1, 2)]


@pytest.fixture
def load(tmp_path):
    def run(reference, estimate, durations=None):
        paths = []
        for name, content in {"a.txt": reference, "b.txt": estimate, "lengths.csv": durations}.items():
            if content is not None:
                paths.append(tmp_path / name)
                paths[-1].write_text(content)
        return load_inputs(*paths)

    return run


def test_names_and_labels_follow_the_reference(load):
    inputs = load(HEADER + "a.wav,1,2,Big_dog", HEADER + "clips/a.wav,1,2,big dog", LENGTHS + "/x/a.wav,10")
    assert inputs.reference == inputs.estimate == {"a.wav": DOG}
    assert inputs.durations == {"a.wav": 10}
    assert "'clips/a.wav' as 'a.wav'" in inputs.notes[0]


def test_tables_that_agree_need_no_notes(load):
    table = HEADER + "a.wav,1,2,dog\nb.wav,,,"
    assert load(table, table, LENGTHS + "a.wav,10\nb.wav,10").notes == []


def test_a_track_pairs_with_the_only_recording(load):
    inputs = load("1\t2\tBig_dog", HEADER + "cam.mp4,1,2,Big_dog", LENGTHS + "cam.mp4,10\nother.mp4,10")
    assert inputs.reference == inputs.estimate == {"cam.mp4": DOG}
    assert inputs.durations == {"cam.mp4": 10}


def test_a_track_picks_its_recording_from_many(load):
    many = HEADER + "a.wav,1,2,Big_dog\nb.wav,1,2,Big_dog\nc.wav,5,6,cat"
    for inputs, name in [(load("1\t2\tBig_dog", many), "a"), (load(many, "1\t2\tBig_dog"), "b.wav")]:
        assert inputs.reference == inputs.estimate == {name: DOG}


@pytest.mark.parametrize(
    ("estimate", "durations", "note"),
    [
        (HEADER + "a.wav,1,2,dog\nb.wav,1,2,dog", None, "1 file not in the reference"),
        (HEADER + "b.wav,1,2,dog", LENGTHS + "a.wav,9\nb.wav,9", "1 file not in the reference"),
        ("", None, "1 file not in the estimate"),
        (HEADER + "a.wav,1,2,Hund", None, "only the estimate has, which are always wrong: 'Hund'"),
        (HEADER + "a.wav,1,2,Hund", None, "only the reference has, which score 0: 'dog'"),
        (HEADER + "a.wav,1,2,dog", None, "need --durations"),
        (HEADER + "a.wav,1,2,dog", LENGTHS + "a.wav,9\nb.wav,9", "1 file only in the durations"),
        (HEADER + "a.wav,1000,2000,dog", LENGTHS + "a.wav,9", "1 file with events after the end"),
    ],
)
def test_whatever_may_be_a_slip_is_noted(load, estimate, durations, note):
    assert note in "\n".join(load(HEADER + "a.wav,1,2,dog", estimate, durations).notes)


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ((HEADER + "x.wav,1,2,dog", HEADER + "y.wav,1,2,dog"), r"none of its files \('y.wav'\)"),
        (("1\t2\tdog", HEADER + "x.wav\ny.wav"), "name the label track after its recording"),
        ((HEADER + "1/x.wav\n2/x.wav", HEADER + "x.wav"), "b.txt: 'x.wav' could be"),
        ((HEADER + "x.wav", HEADER + "x.wav", LENGTHS + "y.wav,9"), "no duration for 1 file: 'x.wav'"),
        (("1\t2\tdog", HEADER + "x.wav\ny.wav", LENGTHS + "x.wav,9\ny.wav,9"), "add a filename column"),
        (("", HEADER), "nothing to score"),
    ],
)
def test_tables_that_cannot_be_compared(load, tables, message):
    with pytest.raises(TableError, match=message):
        load(*tables)

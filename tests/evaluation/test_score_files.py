import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.errors import TableError
from roadear.evaluation.frame_scores import FrameScores
from roadear.evaluation.score_files import (
    holds_scores,
    read_score_folder,
    read_scores,
    write_score_folder,
    write_scores,
)


@given(st.sampled_from([1, 2, 156, 5000]), st.sampled_from([0.02, 0.064]), st.floats(0.01, 1.9))
def test_scores_come_back_exactly(tmp_path_factory, frames, step_s, last):
    values = np.random.default_rng(frames).random((frames, 2)) ** 20
    scores = FrameScores(('say "hi"', "चीख\t2"), values, step_s, (frames - 1 + last) * step_s)
    path = tmp_path_factory.getbasetemp() / "scores.tsv"
    write_scores(path, scores)
    read = read_scores(path)
    assert holds_scores(path)
    assert read.labels == scores.labels
    assert np.array_equal(read.values, scores.values)
    assert np.array_equal(read.edges_s, scores.edges_s)


def test_the_layout_of_sed_scores_eval(tmp_path):
    write_score_folder(tmp_path, {"clips/a.wav": FrameScores(("x",), [[0.25], [1]], 0.064, 0.1)})
    expected = "onset\toffset\tx\n0.000000\t0.064000\t0.25\n0.064000\t0.100000\t1\n"
    assert (tmp_path / "a.tsv").read_text() == expected


def test_each_recording_gets_its_own_file_inside_the_folder(tmp_path):
    names = ["a.wav", "a.mp3", "b/a.wav", "../c.wav", "/elsewhere/c.wav", "junction.east", "junction.west"]
    write_score_folder(tmp_path, {name: FrameScores(("x",), [[at]], 1, 1) for at, name in enumerate(names)})
    assert [read.values.item() for read in read_score_folder(tmp_path, names).values()] == list(range(7))
    assert len(read_score_folder(tmp_path)) == 7


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("", "line 1: frame scores need the columns"),
        ("onset offset a|", "no frames"),
        ("onset offset a|0 1 0.5||1 2 high", "line 4: 'high' is not a finite number"),
        ("onset offset a|0 1 nan", "line 2: 'nan' is not a finite number"),
        ("onset offset a|0 1 1e60", "line 2: '1e60' is not a finite number"),
        ("onset offset a b|0 1 0.5 0.5|1 2 0.", "line 3: 3 columns, where the header has 4"),
        ("onset offset a|0 1 0|1 2 0|5 6 0", "must start at 0, adjoin"),
        ("onset offset a a|0 1 0 0", "same label"),
    ],
)
def test_faults_are_named(tmp_path, text, fault):
    (tmp_path / "a.tsv").write_text(text.replace(" ", "\t").replace("|", "\n"))
    with pytest.raises(TableError, match=rf"a\.tsv.*{fault}"):
        read_score_folder(tmp_path)


@pytest.mark.parametrize(
    "text", ["onset offset event_label|0 1 3", "onset offset sound|0 1 scream", "0 1 2", ""]
)
def test_event_tables_are_not_taken_for_scores(tmp_path, text):
    (tmp_path / "a.tsv").write_text(text.replace(" ", "\t").replace("|", "\n"))
    assert not holds_scores(tmp_path)

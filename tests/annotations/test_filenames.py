import pytest

from roadear.annotations.filenames import match_filenames
from roadear.errors import TableError


@pytest.mark.parametrize(
    ("names", "known", "expected"),
    [
        (["clips/a.wav"], ["a.wav", "b.wav"], ["a.wav"]),
        (["a.wav"], ["clips/a.wav"], ["clips/a.wav"]),
        (["C:\\clips\\A.WAV"], ["./a.wav"], ["./a.wav"]),
        (["/copy/a.wav"], ["audio/a.wav"], ["audio/a.wav"]),
        (["cafe\u0301.wav"], ["café.wav"], ["café.wav"]),
        (["a.mp4", "gate.east.wav"], ["a.wav", "gate.east", "gate.west"], ["a.wav", "gate.east"]),
        (["a", "b", "c"], ["a.MXF", "b.ifv", "c.east"], ["a.MXF", "b.ifv", None]),
        (["x/2/a.wav", "x/1/a.wav"], ["1/a.wav", "2/a.wav"], ["2/a.wav", "1/a.wav"]),
        (["x/a.wav", "x/sub/a.wav"], ["a.wav", "sub/a.wav"], ["a.wav", "sub/a.wav"]),
        (["a.wav", "old/a.wav"], ["a.wav", "b.wav"], ["a.wav", None]),
        (["x/a.wav", "x/A.wav"], ["A.wav", "a.wav"], ["a.wav", "A.wav"]),
        (["1/a.wav", "3/a.wav"], ["1/a.wav", "2/a.wav"], ["1/a.wav", None]),
        (["2/a.wav"], ["1/a.wav", "2/b.wav"], [None]),
        (["ba.wav", "/"], ["a.wav"], [None, None]),
    ],
)
def test_matches(names, known, expected):
    matched = match_filenames(names, known)
    assert [matched.get(name) for name in names] == expected


@pytest.mark.parametrize(
    ("names", "known"), [(["a.wav"], ["1/a.wav", "2/a.wav"]), (["1/a.wav", "2/a.wav"], ["a.wav"])]
)
def test_a_tie_is_refused(names, known):
    with pytest.raises(TableError, match=r"'a\.wav' could be '1/a\.wav' or '2/a\.wav'"):
        match_filenames(names, known)

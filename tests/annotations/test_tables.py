import pytest

from roadear.annotations.tables import read_table
from roadear.annotations.text import MAX_LINE_BYTES
from roadear.errors import TableError


@pytest.fixture
def rows(tmp_path):
    def read(content):
        path = tmp_path / "table.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_table(path, ["file", "onset"], ["label"], {"start": "onset"}))

    return read


@pytest.mark.parametrize(
    "content",
    [
        "file\tonset\tlabel\na b.wav\t1.5\tbig dog\n",
        "\ufefffile,onset,label\r\na b.wav,1.5,big dog\r\n",
        "file,onset,label\ra b.wav,1.5,big dog",
        "sep=;\nFile;Onset (s);LABEL;\na b.wav;1,5;big dog;\n;;;\n",
        '"label", "start", "file"\n"big dog", "1,5", "a b.wav"\n',
        "The file and onset of each label\n\nfile\tonset\tlabel\n\n a b.wav \t 1.5\xa0\tbig dog\n",
        ",file,onset_s,label,note\n0,a b.wav,1.5e0,big dog,loud\n",
        "```\n| file | onset | label |\n|:--|--:|---|\n| a b.wav | 1.5 | big dog |\n```\n",
        "file      onset  label\n-------   -----  -----\na b.wav   1.5    big dog\n",
        'file onset label\n"a b.wav" 1.5 big dog\n',
        "file,onset,label\n,(s),\n# checked twice\na b.wav,1.5,big dog\n\ufefffile,onset,label\nTotal,1.5,\n",
        "file,start,onset,label\na b.wav,9,1.5,big dog\n",
    ],
)
def test_untidy_tables_read_like_a_clean_one(rows, content):
    found = [(row.text("file"), row.number("onset"), row.text("label")) for row in rows(content)]
    assert found == [("a b.wav", 1.5, "big dog")]


def test_absent_and_blank_cells(rows):
    found = rows("file,onset\na.wav\nb.wav,\nc.wav,NaN\n-,\n")
    assert [(row.text("label"), row.number("onset")) for row in found] == [("", None)] * 4


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.250"], [1.25]),
        (["1,250", "0,5"], [1.25, 0.5]),
        (["1,250.5", "1.250,5", "1 250,5", "1'250.5"], [1250.5] * 4),
        ([".5", "+2", "3.", "1.5 s", "2sec"], [0.5, 2, 3, 1.5, 2]),
        (["1:02.5", "1:01:02,5", "90:00"], [62.5, 3662.5, 5400]),
    ],
)
def test_spellings_of_times(rows, cells, expected):
    found = rows("file\tonset\n" + "".join(f"a\t{cell}\n" for cell in cells))
    assert [row.seconds("onset") for row in found] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "the file is empty"),
        ("a.wav,1.5\n", "no header"),
        ("Survey\nfile,onset (ms)\na,1500\n", r"line 2: no column 'onset' among 'file, onset \(ms\)'"),
        ("file,onset,Onset\na,1,2\n", "line 1: both 'onset' and 'Onset'"),
        ("a.wav,1\nfile,onset\nz.wav,2\n", "line 2: the header is below rows of data"),
        ("a.wav,1,\nfile,onset,label\n", "line 2: the header is below rows of data"),
        ("file,onset\na,1,5\n", "line 2: 3 cells in a table of 2 columns"),
        ('file,onset\na,1\n"b,2\nc,3\n', "line 3: a quote is out of place"),
        ('file,onset\n"a\nb",1\n\nc,soon\n', "line 5: onset 'soon' is not a number"),
        ("file\tonset\na\t1,250\n", "line 2: onset '1,250' could be 1.250 or 1250"),
        ("file\tonset\na\t0.5\nb\t1,250\n", "line 3: onset '1,250' could be"),
        ("file\tonset\na\t1.250\nb\t0,5\n", "line 2: onset '1.250' could be"),
        ("file,onset\na,inf\n", "is not a number"),
        ("file,onset\na,1e999\n", "is not a number"),
        ("file,onset\na,1_0\n", "is not a number"),
        ("file,onset\na,1:75\n", "is not a time"),
        ("file,onset\ncafé,1\n".encode("latin-1"), "line 2: not UTF-8"),
        ("file,onset\na,1\n".encode("utf-16-le"), "not UTF-8"),
    ],
)
def test_faults_name_the_file_line_and_cause(rows, content, message):
    with pytest.raises(TableError, match=message) as raised:
        [row.seconds("onset") for row in rows(content)]
    assert "table.txt" in str(raised.value)
    assert "\n" not in str(raised.value)


def test_the_limits_on_titles_and_cells(rows):
    assert len(rows("Survey\n" * 100 + "file,onset\n" + "a" * 131_072 + ",1")) == 1
    with pytest.raises(TableError, match="no header in its first lines"):
        rows("Survey\n" * 101 + "file,onset\na,1")
    with pytest.raises(TableError, match=r"line 2: .* a cell too long"):
        rows("file,onset\n" + "a" * 131_073 + ",1")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_the_limit_on_a_line_is_exact_wherever_it_starts(rows, end):
    longest = "a,1" + "," * (MAX_LINE_BYTES - 3)
    assert len(rows(end.join(["file,onset", longest, "b,2", longest]))) == 3
    with pytest.raises(TableError, match="line 3: is longer than the limit of 1 MB"):
        rows(end.join(["file,onset", "b,2", f"{longest},", "c,3"]))

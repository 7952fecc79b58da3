import shutil
from collections import Counter, defaultdict

import numpy as np
import pytest

from roadear.audio import write_wav
from roadear.errors import RoadearError
from roadear.synthesis import bank
from roadear.synthesis.bank import Bank
from roadear.synthesis.corpus import labels_to_train, read_corpus


@pytest.fixture
def corpus(small_corpus, tmp_path):
    return shutil.copytree(small_corpus, tmp_path / "corpus")


def manifest(corpus, text):
    (corpus / "manifest.csv").write_text(text, encoding="utf-8")
    return read_corpus(corpus)


def test_folders_name_the_classes_and_each_keeps_a_fifth_for_validation(small_corpus):
    clips = read_corpus(small_corpus)
    assert labels_to_train(clips) == ("car_crash", "pop", "tire_skid")
    held_out = Counter(clip.label for clip in clips if clip.split == "val")
    assert held_out == {"car_crash": 1, "pop": 1, "tire_skid": 1, "horn": 1, "": 1}


def test_cuts_in_one_subfolder_stay_in_one_split(corpus):
    for day in range(5):
        shutil.copytree(corpus / "distractors/horn", corpus / f"events/horn/day {day}")
    splits = defaultdict(set)
    for clip in read_corpus(corpus):
        if clip.role == "event" and clip.label == "horn":
            splits[clip.path.parent].add(clip.split)
    assert sorted(map(tuple, splits.values())) == [("train",)] * 4 + [("val",)]


def test_a_lone_background_is_split_in_time(corpus):
    for name in ("1.wav", "2.wav"):
        (corpus / "backgrounds" / name).unlink()
    banks = (Bank.load(c for c in read_corpus(corpus) if c.split == split) for split in ("train", "val"))
    assert [[sound.duration for sound in b.backgrounds.sounds] for b in banks] == [[12.0], [3.0]]


def test_a_row_without_a_split_takes_that_of_its_file_or_group(corpus):
    rows = "events/pop/0.wav,event,pop,test,a\nevents/pop/0.wav,event,pop,,\nbackgrounds/0.wav,background,,,a"
    assert {clip.split for clip in manifest(corpus, f"file,role,label,split,group\n{rows}")} == {"test"}


def test_silence_around_an_event_is_not_labelled(small_corpus):
    for sound in Bank.load(read_corpus(small_corpus)).events["tire_skid"].sounds:
        (event,) = sound.events
        assert (event.onset, event.offset) == (0, pytest.approx(1.5, abs=0.05))


def test_a_manifest_as_a_spreadsheet_saves_it(corpus):
    row = "events\\pop\\0.wav;Event;Gun shot;Validation;0,25;0,5\n"
    text = "My clips\n\nFile;Role;Class;Split;Onset;Offset\n" + row
    (clip,) = manifest(corpus, text)
    assert (clip.role, clip.label, clip.split) == ("event", "gunshot", "val")
    assert Bank.load([clip]).events["gunshot"].sounds[0].events[0].offset == 0.25


def test_other_names_for_optional_columns_are_not_ignored(corpus):
    (clip,) = manifest(
        corpus, "File name,Role,Class,Set,Start (s),End\nevents/pop/0.wav,event,pop,test,0.25,0.5"
    )
    assert (clip.label, clip.split, clip.onset, clip.offset) == ("pop", "test", 0.25, 0.5)


@pytest.mark.parametrize("blank", ["NA", "-", "n/a", "NaN"])
def test_cells_that_stand_for_nothing_read_like_empty_ones(corpus, blank):
    text = "file,role,label,split,group\n" + "".join(
        f"backgrounds/{n}.wav,{role},?,?,?\n"
        for n, role in enumerate(["background", "background", "Unlabeled"])
    )
    assert manifest(corpus, text.replace("?", blank)) == manifest(corpus, text.replace("?", ""))


@pytest.mark.parametrize(
    ("label", "role"), [("Gun shot", "wild"), ("None", "distractor"), ("no event", "distractor")]
)
def test_a_wild_clip_of_no_incident_is_a_distractor(corpus, label, role):
    assert manifest(corpus, f"file,role,label\nbackgrounds/0.wav,Wild,{label}")[0].role == role


@pytest.mark.parametrize(("stored", "typed"), [("caf\xe9", "cafe\u0301"), ("cafe\u0301", "caf\xe9")])
def test_an_accent_may_be_stored_in_either_way(corpus, stored, typed):
    path = (corpus / "backgrounds/0.wav").rename(corpus / f"{stored}.wav")
    assert manifest(corpus, f"file,role\n{typed}.wav,background")[0].path.samefile(path)


def test_rows_sorted_above_the_header_are_not_taken_for_a_title(corpus):
    with pytest.raises(RoadearError, match="line 2: the header is below rows of data"):
        manifest(corpus, "backgrounds/0.wav,background,\nfile,role,label\nevents/pop/0.wav,event,pop")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("gone.wav,event,pop,train,,", r"line 2.*no file .*gone\.wav"),
        ("events/pop/0.wav,noise,pop,train,,", "line 2.*role is 'noise'"),
        ("events/pop/0.wav,event,,train,,", "needs a label"),
        ("events/pop/0.wav,event,NA,train,,", "needs a label"),
        ("events/pop/0.wav,wild,,train,,", "line 2.*a wild clip needs a label"),
        ("events/pop/0.wav,event,pop,dev,,", "split is 'dev'"),
        ("events/pop/0.wav,event,pop,train,,0", "offset must come after"),
        ("events/pop/0.wav,event,pop,train,a,\nevents/pop/1.wav,event,pop,test,a,", "line 3.*train and test"),
        ("events/pop/0.wav,event,pop,train,a,\nevents/pop/0.wav,event,pop,val,b,", "line 3.*train and val"),
        ("events/pop/0.wav,event,pop,,,\nbackgrounds/0.wav,background,,,,", "no pop for its val split"),
        ("events/pop/0.wav,event,pop,,,", "no background"),
        ("backgrounds/0.wav,background,,,,", "no event clips"),
    ],
)
def test_a_faulty_manifest_names_the_cause(corpus, rows, cause):
    with pytest.raises(RoadearError, match=cause):
        labels_to_train(manifest(corpus, f"file,role,label,split,group,offset\n{rows}\n"))


def test_faulty_folders_name_the_cause(corpus, monkeypatch):
    with pytest.raises(RoadearError, match="events/LABEL/"):
        read_corpus(corpus / "events")
    write_wav(corpus / "events/pop/mute.wav", np.zeros(800, np.float32))
    with pytest.raises(RoadearError, match=r"mute\.wav: holds only silence"):
        Bank.load(read_corpus(corpus))
    monkeypatch.setattr(bank, "MAX_HOURS", 0.001)
    with pytest.raises(RoadearError, match=r"over 0\.001 hours"):
        Bank.load(read_corpus(corpus))
    (corpus / "events/pop/mute.wav").rename(corpus / "events/loose.wav")
    with pytest.raises(RoadearError, match=r"loose\.wav: put it in a folder"):
        read_corpus(corpus)


def test_the_public_corpus_keeps_its_own_splits(shared):
    events = Counter(clip.split for clip in read_corpus(shared / "corpus") if clip.role == "event")
    assert events == {"train": 833, "val": 128, "test": 196}

import json
import shutil
from collections import Counter, defaultdict
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from roadear.audio import load_audio, to_samples, write_wav
from roadear.errors import RoadearError
from roadear.events import Event
from roadear.synthesis.corpus import Clip, read_corpus
from roadear.synthesis.dataset import Dataset, DatasetSettings, Item, build_dataset, render_again
from roadear.synthesis.dataset.layout import SPLIT_OF
from roadear.synthesis.dataset.recipes import read_recipes
from roadear.synthesis.dataset.site import read_site
from roadear.synthesis.dataset.workspace import workspace

import media

SETTINGS = DatasetSettings(train=30, val=8, test=8, distance=6)
TINY = DatasetSettings(train=3, val=1, test=1, distance=1)

# Every recording is a tone of its own, so a clip's spectrum shows what went into it.
PITCHES = {f"backgrounds/{n}.wav": 200 + 200 * n for n in range(5)}
PITCHES |= {f"events/gunshot/{n}.wav": 2000 + 400 * n for n in range(5)}
PITCHES |= {f"events/Tyre skid/take{n // 2}/{n}.wav": 4500 + 400 * n for n in range(6)}


def tone(pitch, seconds, level=0.5):
    return (level * np.sin(2 * np.pi * pitch * np.arange(to_samples(seconds)) / 16000)).astype(np.float32)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    for number, (name, pitch) in enumerate(PITCHES.items()):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if name.startswith("backgrounds"):
            samples = np.concatenate([tone(pitch, 10, level) for level in (0.01, 0.3, 0.05)])
        else:
            samples = np.pad(tone(pitch, 1, (0.999, 0.2, 0.002)[number % 3]), (4800, 16000))
        write_wav(root / name, samples)
    (root / "distractors").mkdir()
    (root / "distractors/never_opened.wav").write_bytes(b"not audio")
    return root


@pytest.fixture(scope="module")
def built(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    build_dataset(read_corpus(corpus), folder, SETTINGS)
    return folder


@pytest.fixture
def editable(built, tmp_path):
    shutil.copytree(built, tmp_path / "copy", ignore=shutil.ignore_patterns("audio"))
    (tmp_path / "copy/audio").symlink_to(built / "audio")
    return tmp_path / "copy"


def test_parts_have_their_sizes_and_kinds_of_label(built):
    dataset = Dataset.open(built)
    parts = dataset.parts
    assert dataset.labels == ("gunshot", "tire_skid")
    sizes = {"strong": 6, "weak": 12, "unlabelled": 12, "val": 8, "test": 8, "near": 6, "far": 6}
    assert {part: len(items) for part, items in parts.items()} == sizes
    assert not any(item.events or item.tags for item in parts["unlabelled"])
    assert not any(item.events for item in parts["weak"])
    for part in parts.keys() - {"unlabelled"}:
        tags = Counter(item.tags for item in parts[part])
        assert tags[()] == 1
        assert abs(tags["gunshot",] - tags["tire_skid",]) <= 1


def test_no_source_is_heard_in_two_splits(built):
    splits = defaultdict(set)
    for part, items in Dataset.open(built).parts.items():
        for item in items:
            spectrum = np.abs(np.fft.rfft(item.load()))
            for name, pitch in PITCHES.items():
                if spectrum[pitch * 10] > 0.01 * spectrum.max():
                    splits[name.rsplit("/", 1)[0] if "take" in name else name].add(SPLIT_OF[part])
    assert len(splits) == 5 + 5 + 3
    assert all(len(found) == 1 for found in splits.values())


def test_clips_follow_the_formula_and_their_labels_and_never_clip(built):
    parts = Dataset.open(built).parts
    items = {item.path: item for part in parts.values() for item in part}
    for recipe in read_recipes(built):
        item = items[built / "audio" / recipe.part / recipe.filename]
        samples = item.load()
        assert (0.029 if recipe.event_scale == 1 else 0) < np.abs(samples).max() < 0.991
        spectrum = np.fft.rfft(samples)
        event = np.fft.irfft(np.where(np.arange(len(spectrum)) > 15_000, spectrum, 0))
        ratio = np.sum(event**2) / np.sum((samples - event) ** 2)
        assert ratio == pytest.approx(recipe.event_scale**2 * 10 ** (recipe.snr_db / 10), rel=0.02, abs=1e-3)
        for labelled in item.events:
            loud = np.flatnonzero(np.abs(event) > 0.5 * np.abs(event).max()) / 16000
            assert (labelled.onset, labelled.offset) == pytest.approx((loud[0], loud[-1]), abs=0.003)


def test_a_pair_differs_only_in_the_event(built):
    parts = Dataset.open(built).parts
    for near, far in zip(parts["near"], parts["far"], strict=True):
        assert (near.path.name, near.events) == (far.path.name, far.events)
        changed = np.flatnonzero(near.load() != far.load()) / 16000
        assert bool(changed.size) == bool(near.events)
        for event in near.events:
            assert event.onset - 0.001 <= changed[0] < changed[-1] <= event.offset + 0.001
    assert {recipe.snr_db for recipe in read_recipes(built) if recipe.part in ("near", "far")} == {0}


def test_a_recipe_gives_the_same_file_again(built, tmp_path):
    for recipe in list(read_recipes(built))[::9]:
        write_wav(tmp_path / "again.wav", render_again(built, recipe.part, recipe.filename))
        original = built / "audio" / recipe.part / recipe.filename
        assert (tmp_path / "again.wav").read_bytes() == original.read_bytes()


def test_an_interrupted_build_ends_in_the_same_bytes(corpus, built, tmp_path):
    def stop(_):
        raise KeyboardInterrupt

    def stop_after_mixing(done):
        if done:
            raise KeyboardInterrupt

    clips = read_corpus(corpus)
    for progress in (stop, stop_after_mixing):
        with pytest.raises(KeyboardInterrupt):
            build_dataset(clips, tmp_path, SETTINGS, 1, progress)
        with pytest.raises(RoadearError, match="not a finished dataset"):
            Dataset.open(tmp_path)
    with pytest.raises(RoadearError, match="unfinished dataset from other"):
        build_dataset(clips, tmp_path, TINY)
    (tmp_path / "audio/val/val_000002.wav").rename(tmp_path / "audio/val/.0123456789ab.partial.wav")
    counts = []
    build_dataset(clips[::-1], tmp_path, SETTINGS, 1, counts.append)
    assert counts[-2:] == [SETTINGS.total - 1, SETTINGS.total]
    assert contents(tmp_path) == contents(built)


def test_a_finished_dataset_is_left_alone(corpus, editable, tmp_path):
    (editable / "metadata/val.tsv").write_text("corrected")
    before = contents(editable)
    moved = shutil.copytree(corpus, tmp_path / "moved")
    build_dataset(read_corpus(moved), editable, replace(SETTINGS, snrs_db=[0.0, 5]))
    with pytest.raises(RoadearError, match="other recordings or settings"):
        build_dataset(read_corpus(moved), editable, replace(SETTINGS, seed=1))
    write_wav(moved / "backgrounds/0.wav", tone(300, 30))
    with pytest.raises(RoadearError, match="other recordings or settings"):
        build_dataset(read_corpus(moved), editable, SETTINGS)
    assert contents(editable) == before


def test_the_seed_changes_every_part_and_a_size_only_its_own(corpus, tmp_path):
    runs = {"base": TINY, "seed": replace(TINY, seed=1), "size": replace(TINY, train=0)}
    for name, settings in runs.items():
        build_dataset(read_corpus(corpus), tmp_path / name, settings)
    base, seed, size = (set(read_recipes(tmp_path / name)) for name in runs)
    assert base.isdisjoint(seed)
    assert size < base
    assert Dataset.open(tmp_path / "size").parts["weak"] == []


def test_a_folder_in_use_or_a_full_disk_is_refused(corpus, tmp_path, monkeypatch):
    clips = read_corpus(corpus)
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(RoadearError, match=r"other files, such as thesis\.txt"):
        build_dataset(clips, tmp_path, TINY)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]
    with workspace(tmp_path / "busy", ""), pytest.raises(RoadearError, match="another run"):
        build_dataset(clips, tmp_path / "busy", TINY)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=5e9))
    with pytest.raises(RoadearError, match=r"needs 11\.99 GB, and its disk has 5\.00 GB"):
        build_dataset(clips, tmp_path / "full", DatasetSettings(), 1, pytest.fail)


def test_a_failed_build_can_be_repeated_without_the_bad_file(corpus, tmp_path):
    clips = read_corpus(corpus)
    bad = Clip(corpus / "distractors/never_opened.wav", "event", "gunshot", "bad")
    with pytest.raises(RoadearError, match=r"never_opened\.wav"):
        build_dataset([*clips, bad], tmp_path, TINY)
    with pytest.raises(RoadearError, match=r"no 'gunshot' for its \w+ split; a class needs three .* has 2"):
        build_dataset([c for c in clips if c.label != "gunshot" or c.path.stem in "01"], tmp_path, TINY)
    build_dataset(clips, tmp_path, TINY)
    assert len(Dataset.open(tmp_path).parts["test"]) == 1


def test_the_splits_of_a_manifest_win(corpus, tmp_path):
    splits = dict(zip(PITCHES, ["test", "test", "test", "val", "train"] * 2, strict=False))
    rows = [f"{corpus / n},{n.split('/')[0]},gunshot,{split}" for n, split in splits.items()]
    (tmp_path / "manifest.csv").write_text("\n".join(["file,role,label,split", *rows]))
    build_dataset(read_corpus(tmp_path), tmp_path / "out", TINY)
    for recipe in read_recipes(tmp_path / "out"):
        assert splits[recipe.event.file] == splits[recipe.background.file] == SPLIT_OF[recipe.part]
    (tmp_path / "manifest.csv").write_text(
        "\n".join(["file,role,label,split", *rows]).replace(",val", ",train")
    )
    with pytest.raises(RoadearError, match="put one of its 5 recordings in val"):
        build_dataset(read_corpus(tmp_path), tmp_path / "no_val", TINY)


def test_annotated_events_are_cut_out_of_camera_files_and_kept_out_of_backgrounds(tmp_path):
    (tmp_path / "cam").mkdir()
    rows = ["filename,onset,offset,event_label"]
    for n in range(3):
        samples = tone(200 + n, 45, 0.01) + 0.2
        samples[to_samples(29.5) : to_samples(31)] += tone(3000, 1.5)
        write_wav(tmp_path / f"cam/{n}.wav", samples)
        rows += [f"{n}.wav,29.5,30.5,skid", f"{n}.wav,30.5,31,crash"]
    (tmp_path / "times.csv").write_text("\n".join(rows))
    clips = read_site([tmp_path / "cam"], [tmp_path / "cam"], tmp_path / "times.csv")
    build_dataset(clips, tmp_path / "out", replace(TINY, val=4))
    recipes = list(read_recipes(tmp_path / "out"))
    assert {(r.event.label, r.event.start, r.event.labelled, r.event.length) for r in recipes} == {
        ("tire_skid", 472_000, 16_000, 16_000),
        ("car_crash", 488_000, 8_000, 20_800),
    }
    assert {r.background.start for r in recipes} == {0, 160_000, 640_000}
    assert all(r.event.file == r.background.file for r in recipes)
    assert abs(Dataset.open(tmp_path / "out").parts["val"][0].load().mean()) < 0.01

    for row, fault in {
        "0.wav,29500,30500,skid": "at 29500 s is past the end",
        "0.wav,3,3,skid": "has no length",
        "7.wav,1,2,skid": "'7.wav' is not among",
    }.items():
        (tmp_path / "times.csv").write_text("\n".join([*rows, row]))
        with pytest.raises(RoadearError, match=fault):
            build_dataset(read_site([], [tmp_path], tmp_path / "times.csv") + clips, tmp_path / "bad", TINY)


def test_one_camera_file_with_a_dropout_and_an_overlong_event(corpus, tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.05, to_samples(82)).astype(np.float32)
    noise[: to_samples(10)] = 0
    camera = media.write(tmp_path / "19.53.47[M][0@0].flac", noise)
    clips = read_site([camera], [])
    for n in range(3):
        write_wav(tmp_path / f"{n}.wav", tone(2000 + n, 12))
        clips.append(Clip(tmp_path / f"{n}.wav", "event", "Horn, car", str(n)))
    description = build_dataset(clips, tmp_path / "out", TINY)
    assert "stretches" in description.notes[0]
    assert 0 not in {recipe.background.start for recipe in read_recipes(tmp_path / "out")}
    parts = Dataset.open(tmp_path / "out").parts
    assert parts["test"][0].events == (Event("Horn, car", 0, 10),)
    assert parts["weak"][0].tags == ("Horn, car",)


def test_corrections_to_the_tables_count(editable):
    (editable / "metadata/val.tsv").write_text(
        "File;Start;End;Label\nval_000002.wav;9,5;11;Tyre skid\n"
        "val_000002.wav;1;2;Gun shot\nval_000001.wav;;;\n"
    )
    (editable / "metadata/weak.tsv").write_text("filename\tevent_labels\nweak_000003.wav\tskid, Gunshot\n")
    parts = Dataset.open(editable).parts
    assert [item.events for item in parts["val"]] == [
        (),
        (Event("gunshot", 1, 2), Event("tire_skid", 9.5, 10)),
    ]
    assert [item.tags for item in parts["weak"]] == [("gunshot", "tire_skid")]


@pytest.mark.parametrize(
    ("part", "row", "fault"),
    [
        ("val", "val_000001.wav\t1\t2\tsiren", "label 'siren'; this dataset's are gunshot, tire_skid"),
        ("val", "val_000001.wav\t1000\t2000\tgunshot", "a clip ends at 10 s"),
        ("val", "gone.wav\t1\t2\tgunshot", "'gone.wav', which is not in"),
        ("far", "pair_000001.wav\t1\t2\tgunshot", "'pair_000002.wav' must be in both"),
    ],
)
def test_slips_in_the_tables_are_named(editable, part, row, fault):
    (editable / f"metadata/{part}.tsv").write_text(f"filename\tonset\toffset\tevent_label\n{row}\n")
    with pytest.raises(RoadearError, match=fault):
        Dataset.open(editable)


@pytest.mark.parametrize(("text", "fault"), [(json.dumps({"format": 99}), "format 99"), ("[1", "damaged")])
def test_another_format_is_refused(tmp_path, text, fault):
    (tmp_path / "dataset.json").write_text(text)
    with pytest.raises(RoadearError, match=fault):
        Dataset.open(tmp_path)


def test_loading_agrees_with_the_decoder_and_takes_other_formats(built, tmp_path, monkeypatch):
    item = Dataset.open(built).parts["val"][0]
    decoded = load_audio(item.path)
    assert Item(media.write(tmp_path / "a.m4a", decoded, rate=44100)).load().shape == (160_000,)
    (tmp_path / "cut.wav").write_bytes(item.path.read_bytes()[:100_000])
    with pytest.raises(RoadearError, match=r"lasts 3\.12 s"):
        Item(tmp_path / "cut.wav").load()
    monkeypatch.setattr("roadear.synthesis.dataset.reading.load_audio", pytest.fail)
    np.testing.assert_array_equal(item.load(), decoded, strict=True)

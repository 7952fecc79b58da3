from collections import Counter, defaultdict
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from roadear.errors import RoadearError
from roadear.synthesis.corpus import Clip
from roadear.synthesis.dataset import CLIP_SAMPLES, DatasetSettings
from roadear.synthesis.dataset.pieces import Piece, excerpts
from roadear.synthesis.dataset.recipes import Recipe
from roadear.synthesis.dataset.rendering import render
from roadear.synthesis.dataset.sources import SourceFile, source_files
from roadear.synthesis.dataset.splitting import BANDS, split_pieces, tally

seeds = st.integers(0, 2**32)


def divide(camera_lengths, event_counts=(), seed=0, group=None):
    """Split camera files of so many backgrounds, and event recordings of so many cuts."""
    random = np.random.default_rng(seed)
    files, levels, notes = [], {}, []
    for number, length in enumerate(camera_lengths):
        name = f"camera{number}"
        files.append(SourceFile(name, name, group or name, "", True, ()))
        levels |= {Piece(name, n * CLIP_SAMPLES, CLIP_SAMPLES): random.random() for n in range(length)}
    for number, count in enumerate(event_counts):
        name = f"take{number}"
        files.append(SourceFile(name, name, name, "", False, ()))
        levels |= {Piece(name, n, 1, "scream", 1): 1.0 for n in range(count)}
    return split_pieces(levels, files, random, notes), levels, notes


@given(
    st.lists(st.integers(6, 120), min_size=1, max_size=12),
    st.lists(st.integers(1, 30), min_size=3, max_size=12),
    seeds,
)
def test_sources_never_cross_and_every_split_is_served(camera_lengths, event_counts, seed):
    shares, levels, notes = divide(camera_lengths, event_counts, seed)
    splits = defaultdict(set)
    for share in shares:
        splits[share.source if notes and not share.piece.label else share.piece.file].add(share.split)
    assert all(len(found) == 1 for found in splits.values())
    assert len({(share.piece.label, share.split) for share in shares}) == 6

    backgrounds = [share for share in shares if not share.piece.label]
    for one, other in pairwise(sorted(backgrounds, key=lambda s: (s.piece.file, s.piece.start))):
        if one.piece.file == other.piece.file and one.split != other.split:
            assert other.piece.start - one.piece.start >= 2 * CLIP_SAMPLES
    ranks = [BANDS.index(share.stratum) for share in sorted(backgrounds, key=lambda s: levels[s.piece])]
    assert ranks == sorted(ranks)


@pytest.mark.parametrize(
    ("lengths", "group", "note"),
    [([360] * 20, None, None), ([360] * 10, "cam", "each file"), ([360] * 2, None, "stretches")],
)
def test_each_band_and_class_is_split_six_two_two(lengths, group, note):
    shares, _, notes = divide(lengths, [1] * 10, group=group)
    assert [note in line for line in notes] == ([True] if note else [])
    for counts in tally(shares).values():
        total = sum(counts.values())
        assert [count / total for count in counts.values()] == pytest.approx([0.6, 0.2, 0.2], abs=0.04)


def test_the_seed_chooses_the_held_out_recordings():
    held_out = {s.piece.file for seed in range(8) for s in divide([1] * 5, seed=seed)[0] if s.split == "test"}
    assert len(held_out) > 2


def test_copies_and_groups_join_into_one_source(tmp_path):
    clips = []
    for name, content, group in ["a1x", "b2y", "c1y", "d3z"]:
        (tmp_path / name).write_text(content)
        clips.append(Clip(tmp_path / name, "event" if name < "d" else "background", "scream", group))
    assert Counter(file.source for file in source_files(clips)[1]) == {"a": 3, "d": 1}


@given(st.lists(st.integers(0, 120)), st.lists(st.tuples(st.integers(0, 120), st.integers(1, 50))))
def test_excerpts_do_not_depend_on_blocks(edges, spans):
    samples = np.arange(100, dtype=np.float32)
    recording = SimpleNamespace(blocks=lambda: iter(np.split(samples, sorted(edges))))
    spans = sorted((start, start + length) for start, length in spans)
    for (start, stop), found in zip(spans, excerpts(recording, spans), strict=True):
        np.testing.assert_array_equal(found, samples[start:stop])


@given(seeds, st.floats(-60, 60), st.floats(1e-5, 30), st.integers(1, CLIP_SAMPLES))
def test_nothing_clips_and_the_scale_touches_only_the_event(seed, snr_db, level, length):
    random = np.random.default_rng(seed)
    event = np.float32(level) * random.standard_normal(length, np.float32)
    background = random.standard_normal(random.integers(16_000, CLIP_SAMPLES), np.float32)
    start, piece = int(random.integers(CLIP_SAMPLES - length + 1)), Piece("", 0, 0)
    near, far, none = (
        render(Recipe("", "", piece, "", piece, start, snr_db, scale), event, background)
        for scale in (1.0, 0.25, 0.0)
    )
    assert near.shape == (CLIP_SAMPLES,)
    assert max(np.abs(clip).max() for clip in (near, far, none)) < 0.991
    assert np.abs(far - none - 0.25 * (near - none)).max() < 1e-6
    assert 10 * np.log10(np.sum((near - none) ** 2) / np.sum(none**2)) == pytest.approx(snr_db, abs=0.01)


@given(st.integers(1, 50_000), st.floats(0, 1), st.floats(0, 1))
def test_the_three_label_kinds_make_up_the_training_clips(train, one, other):
    low, high = sorted((one, other))
    sizes = DatasetSettings(train, 0, 0, 0, low, high - low, 1 - high).sizes
    assert sum(sizes.values()) == train
    assert min(sizes.values()) >= 0


@pytest.mark.parametrize(
    ("fields", "fault"),
    [
        ({"train": -1}, "train is -1"),
        ({"val": 2.5}, "whole number"),
        ({"seed": "7"}, "seed is '7'"),
        ({"strong_share": 0.5}, "add up to 1.3"),
        ({"event_free_share": 10}, "from 0 to 1"),
        ({"snrs_db": ()}, "one or more"),
        ({"snrs_db": (float("nan"),)}, "SNR is nan"),
        ({"train": 0, "val": 0, "test": 0, "distance": 0}, "at least one clip"),
    ],
)
def test_settings_are_checked(fields, fault):
    with pytest.raises(RoadearError, match=fault):
        DatasetSettings(**fields)

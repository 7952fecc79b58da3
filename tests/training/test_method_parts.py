import math
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from roadear.errors import RoadearError
from roadear.training.method import objective
from roadear.training.method.augmentation import Mixup, warped
from roadear.training.method.settings import QUICK, read_settings

SEEDS = st.integers(0, 2**32)
KINDS = objective.kind_slices({"strong": 1, "weak": 1, "unlabelled": 2})


def test_the_defaults_are_the_papers():
    settings = read_settings(None)
    first, second = settings.stage1, settings.stage2
    assert settings.batch.counts == {"strong": 4, "weak": 8, "unlabelled": 8}
    assert (settings.augmentation.mixup, settings.augmentation.warp) == (0.25, 0.25)
    assert (first.epochs, first.ramp_epochs, first.cnn_rate, first.rnn_rate) == (200, 50, 1e-3, 1e-3)
    assert (second.epochs, second.ramp_epochs, second.cnn_rate, second.rnn_rate) == (250, 10, 2e-4, 2e-3)
    assert (first.consistency, second.consistency, second.interpolation) == (2, 70, 8.75)
    assert read_settings(QUICK).stage2.encoder_rate == second.encoder_rate == 2e-4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[stage1]\nepoch = 3", "stage1.epoch: there is no such setting"),
        ("[stage1]\nencoder_rate = 0.1", "stage1.encoder_rate: there is no such setting"),
        ("[dataset]\ntrian = 3", "dataset.trian: there is no such setting"),
        ("[stage2]\nepochs = 0", "stage2.epochs: Input should be greater"),
        ("[stage2]\nconsistency = nan", "stage2.consistency"),
        ("[augmentation]\nmixup = 0.9", "more than 1"),
        ("[network]\nchannels = [1, 2]", "network.channels"),
        ("seed = 0,5", "not valid TOML.*line 1"),
    ],
)
def test_a_faulty_settings_file_names_the_setting(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text, encoding="utf-8-sig")
    with pytest.raises(RoadearError, match=rf"a\.toml: .*{cause}"):
        read_settings(tmp_path / "a.toml")


@given(SEEDS)
def test_mixup_stays_within_each_label_kind(seed):
    blend = Mixup.draw(np.random.default_rng(seed), [2, 3, 4], 0.2)(torch.eye(9))
    inside = torch.block_diag(*(torch.ones(count, count) for count in (2, 3, 4)))
    assert (blend * inside).sum(dim=1).tolist() == pytest.approx([1] * 9)
    assert blend.min() >= 0


@given(SEEDS)
def test_warping_stretches_60_to_100_percent_of_the_bands_to_full_height(seed):
    ramp = torch.linspace(0, 1, 64)[None, :, None].expand(3, 64, 5)
    for clip in warped(ramp, np.random.default_rng(seed), 0.6):
        assert 0.6 - 1e-5 <= clip[-1, 0] - clip[0, 0] <= 1 + 1e-5
        assert torch.allclose(clip, torch.linspace(clip[0, 0], clip[-1, 0], 64)[:, None], atol=1e-5)


def test_losses_by_hand():
    scores = torch.full((4, 3, 2), 0.5), torch.full((4, 2), 0.25)
    ones = torch.ones(4, 3, 2), torch.ones(4, 2)
    assert objective.supervised_loss(scores, ones, KINDS, 0.5) == pytest.approx(math.log(2) + math.log(4) / 2)
    assert objective.consistency_loss(scores, ones, 0.5) == pytest.approx(0.25 + 0.75**2 / 2)
    teacher = scores[0].clone(), scores[1]
    teacher[0][0] = 1  # One clip of four, but one kind of three.
    assert objective.interpolation_loss(scores, teacher, KINDS, 0.5) == pytest.approx(0.25 / 3)


def test_rates_ramp_up_and_then_fall_along_a_cosine():
    shares = [objective.rate_share(step, 10, 110, 0.1) for step in (0, 5, 10, 60, 110)]
    assert shares == pytest.approx([math.exp(-5), math.exp(-1.25), 1, 0.55, 0.1])
    assert objective.rate_share(0, 0, 10, 1.0) == objective.rate_share(9, 0, 10, 1.0) == 1


def test_the_manual_shows_the_defaults(tmp_path):
    page = (Path(__file__).parents[2] / "docs/method.md").read_text()
    (tmp_path / "a.toml").write_text(page.split("```toml")[1].split("```")[0])
    assert read_settings(tmp_path / "a.toml") == read_settings(None)

import numpy as np
import pytest
import torch

from roadear.detection.model import SHIPPED_MODEL
from roadear.errors import ModelError
from roadear.synthesis import street as sounds
from roadear.synthesis.bank import Bank, Pool
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.sounds import Sound
from roadear.training.batches import FreshBatches, Lessons
from roadear.training.lessons import prepare_lessons
from roadear.training.objective import student_loss
from roadear.training.odds import Candidate, fit_confidence, fit_shifts
from roadear.training.teachers import Teachers
from roadear.training.weak_labels import timed

import corpora
from checks import Killer

LABELS = ("tire_skid", "gunshot", "car_crash")


def filmed(random):
    """Traffic, with gunfire at 4 s."""
    return sounds.traffic(random, 10).plus(sounds.gunshot(random).scaled(15), 64_000)


@pytest.fixture(scope="module")
def teachers():
    return Teachers([SHIPPED_MODEL], LABELS)


def test_teachers_score_in_the_students_order_of_classes(teachers, street):
    assert teachers.scores(street.samples)[[135, 412, 155]].argmax(axis=1).tolist() == [0, 1, 2]
    with pytest.raises(ModelError, match="cannot teach pop"):
        Teachers([SHIPPED_MODEL], ["pop"])


def test_a_weak_label_gets_times_and_keeps_its_own_class(teachers):
    random = np.random.default_rng(0)
    (event,) = timed(Sound(filmed(random).samples), "car_crash", teachers).events
    assert (event.label, event.onset) == ("car_crash", pytest.approx(4, abs=0.15))
    assert not timed(sounds.traffic(random, 10), "car_crash", teachers).events


def test_wild_and_unlabelled_folders_reach_the_batches(tmp_path):
    random = np.random.default_rng(0)
    for folder in ("events/gunshot", "Wild/Gun shots", "Unlabeled", "wild/none", "backgrounds"):
        make = {"events": sounds.gunshot, "backgrounds": lambda random: sounds.traffic(random, 10)}
        for number in range(2):
            sound = make.get(folder.split("/")[0], filmed)(random)
            corpora.save(tmp_path / folder / f"{number}.wav", sound.samples)
    clips = read_corpus(tmp_path)
    bank = Bank.load(clip for clip in clips if clip.split == "train")
    taught, lessons = prepare_lessons(bank, clips, ["gunshot"], None, [SHIPPED_MODEL], 0, Killer())
    assert (len(bank.distractors), len(bank.events["gunshot"]), len(taught.events["gunshot"])) == (1, 1, 2)
    assert (len(lessons.weak), len(lessons.unlabelled)) == (1, 1)
    batch = FreshBatches(taught, lessons, ["gunshot"], 80, 0)[0]
    by_teacher = (batch.classes > 0).all(dim=1)[:, 0]
    assert 0 < batch.unsure.sum() < 20
    assert 0 < by_teacher.sum() < 20
    assert batch.classes[by_teacher].max() > 0.5
    assert batch.starts[by_teacher].max() == 1


def test_a_taught_mixture_blends_the_teachers_scores_with_its_label(teachers):
    random = np.random.default_rng(0)
    streets = Pool([sounds.traffic(random, 20)], [1])
    bank = Bank({"gunshot": Pool([sounds.gunshot(random)], [1])}, streets, Pool([], []))
    plain, taught = (FreshBatches(bank, Lessons(teachers, share), LABELS, 6, 0)[0] for share in (0, 1))
    assert torch.equal(plain.mel, taught.mel)
    assert not torch.equal(plain.classes, taught.classes)
    assert (taught.classes >= 0.3 * plain.classes - 1e-6).all()
    assert taught.classes.sum(dim=2).max() <= 1 + 1e-5


def test_an_untimed_shot_in_a_weak_clip_is_not_taught_as_nothing():
    logits, nothing = torch.tensor([0.0, 9, 0, -9]).expand(1, 20, 4), torch.zeros(1, 20, 2)
    losses = [
        float(student_loss(logits, nothing, nothing[..., 0], torch.tensor([unsure])))
        for unsure in ([1.0, 0], [0, 1.0], [0.0, 0])
    ]
    assert losses[0] < 0.01
    assert min(losses[1:]) > 8


def test_fits_find_the_odds_that_made_the_detections():
    random = np.random.default_rng(0)
    candidates = []
    for label, bias in [("shy", 0.0), ("rash", -2.0)] * 3000:
        peak = random.uniform(0, 4)
        right = random.random() < 1 / (1 + np.exp(1 - bias - 1.5 * peak))
        candidates.append(Candidate(label, 1 / (1 + np.exp(-peak)), 0.5, bool(right), 1))
    assert fit_shifts(candidates, ["shy", "rash"]) == pytest.approx({"shy": -0.67, "rash": 0.67}, abs=0.12)
    assert fit_confidence(candidates[::2]) == pytest.approx((-1, 1.5, 0), abs=0.2)
    assert fit_shifts(candidates[:9], ["shy", "rash"]) == {}

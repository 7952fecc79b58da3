import numpy as np
import pytest
import torch

from roadear.synthesis import street as sounds
from roadear.synthesis.bank import Bank, Pool
from roadear.training.batches import FreshBatches, Lessons
from roadear.training.scene_store import StoredBatches
from roadear.training.student import Student


@pytest.fixture(scope="module")
def fresh():
    random = np.random.default_rng(0)
    bank = Bank({"gunshot": Pool([sounds.gunshot(random)])}, Pool([sounds.traffic(random, 20)]), Pool([]))
    return FreshBatches(bank, Lessons(), ["gunshot"], 4, 0)


def test_each_turn_has_every_batch_once_and_none_is_made_twice(fresh, tmp_path):
    first = [float(StoredBatches(fresh, 6, tmp_path, 0)[index].mel.sum()) for index in range(6)]
    resumed = StoredBatches(None, 6, tmp_path, 0)
    again, second = ([float(resumed[start + index].mel.sum()) for index in range(6)] for start in (0, 6))
    assert len(set(first)) == 6
    assert again == first != second
    assert sorted(second) == sorted(first)


@torch.no_grad()
def test_the_student_hears_a_stored_batch_as_it_does_a_fresh_one(fresh, tmp_path):
    made = fresh[0]
    made.mel[:, 100:150] = 0  # A dropout, which must stay digital silence.
    stored = StoredBatches([made], 1, tmp_path, 0)[0]
    student = Student(1).eval()
    before, after = (student.encode(batch.mel, student.initial_state(4)) for batch in (made, stored))
    torch.testing.assert_close(after[0], before[0], atol=1e-3, rtol=0)
    torch.testing.assert_close(stored[1:], made[1:], atol=1e-3, rtol=0)

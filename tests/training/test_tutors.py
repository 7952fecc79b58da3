import pytest
import torch

from roadear.detection.model import SHIPPED_MODEL, Model
from roadear.training.batches import to_batch
from roadear.training.export import load_student
from roadear.training.student import DELAY_STEPS, Student, probabilities
from roadear.training.targets import STEP
from roadear.training.tutors import Tutors


@pytest.fixture(scope="module")
def students():
    torch.manual_seed(0)
    return [load_student(SHIPPED_MODEL)[0], Student(6).eval()]


@pytest.fixture
def batch(street):
    return to_batch([street.cut(100 * STEP, 228 * STEP)] * 7, Model().description.labels)


@torch.no_grad()
def test_warped_scenes_get_the_tutors_mean_and_the_rest_keep_part_of_their_label(students, batch):
    batch.unsure[[0, 6], 1] = 1
    lesson = Tutors(students).lesson(batch)
    each = [probabilities(student(lesson.mel, student.initial_state(7))[0]) for student in students]
    mean = (sum(each) / 2)[:, DELAY_STEPS:]
    taught, labels = lesson.classes[:, :-DELAY_STEPS], batch.classes[:, :-DELAY_STEPS]
    assert [torch.equal(row, batch.mel[0]) for row in lesson.mel] == [False] * 3 + [True] * 4
    torch.testing.assert_close(taught[:3], mean[:3, :, :-1])
    torch.testing.assert_close(lesson.starts[:3, :-DELAY_STEPS], mean[:3, :, -1])
    torch.testing.assert_close(taught[3:6], 0.6 * mean[3:6, :, :-1] + 0.4 * labels[3:6])
    assert torch.equal(taught[6], labels[6])
    assert torch.equal(lesson.starts[3:], batch.starts[3:])
    assert lesson.unsure.sum(dim=1).tolist() == [0] * 6 + [1]


def test_the_seed_fixes_the_warps_and_silence_stays_silent(students, batch):
    def warped(seed, batch):
        torch.manual_seed(seed)
        return Tutors(students[:1]).lesson(batch).mel

    assert torch.equal(warped(0, batch), warped(0, batch))
    assert not torch.equal(warped(0, batch), warped(1, batch))
    assert not warped(0, batch._replace(mel=0 * batch.mel)).any()

import copy
import json
import shutil
from dataclasses import replace

import pytest
import torch

from roadear.errors import RoadearError
from roadear.synthesis.corpus import read_corpus
from roadear.synthesis.dataset import Dataset, build_dataset
from roadear.training.checkpoints import SafeCheckpoints
from roadear.training.encoders import load_encoder
from roadear.training.hardware import Hardware
from roadear.training.method.batches import Batches, StoredClips
from roadear.training.method.module import StageModule
from roadear.training.method.network import AtstSed
from roadear.training.method.settings import Augmentation, read_settings
from roadear.training.method.stages import Stages

from checks import Killed, Killer, roadear_cli
from encoder_files import write_atst

STAGE = "epochs = 2\nramp_epochs = 0.5\nsteps_per_epoch = 2\n"
TINY = f"""
dataset = {{train = 20, val = 5, test = 6, distance = 4, event_free_share = 0.2}}
network = {{channels = [2, 2, 4, 4, 4, 4, 8]}}
batch = {{strong = 2, weak = 1, unlabelled = 2}}
[stage1]\n{STAGE}[stage2]\n{STAGE}"""


@pytest.fixture(scope="module")
def home(tmp_path_factory, small_corpus):
    """A tiny dataset, its settings, and a small ATST-Frame in its published layout."""
    home = tmp_path_factory.mktemp("method")
    (home / "tiny.toml").write_text(TINY)
    write_atst(home / "atst.pt")
    build_dataset(read_corpus(small_corpus), home / "dataset", read_settings(home / "tiny.toml").dataset)
    return home


@pytest.fixture
def settings(home):
    return read_settings(home / "tiny.toml")


@pytest.fixture
def encoder(home):
    return load_encoder("atst", str(home / "atst.pt"))


def stages(home, folder, settings, observer=None, corpus=None, **hardware):
    dataset = Dataset.open(home / "dataset")
    return Stages(dataset, corpus, folder, settings, Hardware("cpu", **hardware), observer or Killer())


def flat(parameters):
    return torch.cat([parameter.detach().flatten() for parameter in parameters])


def module_and_batch(home, settings, encoder, stage):
    dataset = Dataset.open(home / "dataset")
    network = AtstSed(len(dataset.labels), encoder, settings.network.channels)
    clips = StoredClips(dataset, settings.batch.counts)
    module = StageModule(network, clips, [], dataset.labels, settings, getattr(settings, stage), 2)
    return module, module.batches[0]


@pytest.mark.parametrize("precision", ["32", "bf16-mixed"])
def test_stage_1_leaves_the_encoder_and_stage_2_changes_it(home, settings, encoder, tmp_path, precision):
    before = [flat(group) for group in encoder.groups()]
    run = stages(home, tmp_path, settings, precision=precision)
    first = run.first(encoder)
    assert all(map(torch.equal, before, map(flat, first.network.encoder.groups())))
    second = run.second(first.network)
    assert not any(map(torch.equal, before, map(flat, second.network.encoder.groups())))
    assert [point["step"] for point in second.curve] == [2, 4]


@pytest.mark.parametrize("stage", ["stage1", "stage2"])
@pytest.mark.parametrize("augmentation", [{}, {"mixup": 1}, {"warp": 1}])
def test_unlabelled_clips_contribute_gradient_through_consistency_alone(
    home, settings, encoder, stage, augmentation
):
    def gradient(settings):
        module, batch = module_and_batch(home, settings, copy.deepcopy(encoder), stage)
        # With batch statistics off, one clip cannot reach another's loss.
        module.student.eval()
        module.teacher.classifier.bias += 1
        audio = batch.audio.requires_grad_()
        module.loss(batch, step=9).backward()
        return audio.grad[-2:].abs().sum(dim=1)

    settings = settings.model_copy(
        update={"augmentation": Augmentation(**{"mixup": 0, "warp": 0} | augmentation)}
    )
    assert (gradient(settings) > 0).all()
    without = getattr(settings, stage).model_copy(update={"consistency": 0, "interpolation": 0})
    assert not gradient(settings.model_copy(update={stage: without})).any()


def test_the_teacher_is_the_students_moving_average(home, settings, encoder):
    module, _ = module_and_batch(home, settings, encoder, "stage2")
    before = flat(module.teacher.parameters())
    with torch.no_grad():
        for parameter in module.student.parameters():
            parameter += 1
    module.on_train_batch_end()
    assert torch.allclose(flat(module.teacher.parameters()), before + 0.001, atol=1e-6)


def test_encoder_rates_halve_with_depth(home, settings, encoder):
    module, _ = module_and_batch(home, settings, encoder, "stage2")
    groups = module.configure_optimizers()["optimizer"].param_groups
    assert [group["initial_lr"] for group in groups] == pytest.approx([2e-4, 2e-3, 2e-4, 1e-4, 5e-5, 2.5e-5])
    assert sum(len(group["params"]) for group in groups) == len(list(module.student.parameters()))


def test_a_batch_holds_each_kind_with_its_own_labels_and_a_lap_uses_every_clip(home):
    dataset, counts = Dataset.open(home / "dataset"), {"strong": 4, "weak": 8, "unlabelled": 8}
    batch = Batches(StoredClips(dataset, counts), dataset.labels, counts, 0)[0]
    assert len(batch.audio.unique(dim=0)) == 20
    assert batch.frames.any(dim=(1, 2)).sum() == batch.frames[:4].any(dim=(1, 2)).sum() > 0
    assert batch.tags.sum() == batch.tags[4:12].sum() == sum(len(item.tags) for item in dataset.parts["weak"])


def test_a_killed_stage_resumes_to_the_same_weights(home, settings, encoder, tmp_path):
    def weights(name, observer):
        stages(home, tmp_path / name, settings, observer).first(encoder)
        saved = SafeCheckpoints().load_checkpoint(tmp_path / name / "stage1/checkpoint.safetensors")
        return flat(saved["state_dict"].values())

    with pytest.raises(Killed):
        weights("killed", Killer(at=3))
    resumed = Killer()
    assert torch.equal(weights("killed", resumed), weights("whole", Killer()))
    assert resumed.steps == [3, 4]
    with pytest.raises(RoadearError, match="another seed"):
        stages(home, tmp_path / "whole", settings.model_copy(update={"seed": 1})).first(encoder)


def test_scenes_need_a_corpus_whose_splits_the_dataset_kept(home, settings, small_corpus, tmp_path):
    settings = settings.model_copy(update={"augmentation": Augmentation(scenes=True)})
    with pytest.raises(RoadearError, match="a split for every clip"):
        stages(home, tmp_path, settings, corpus=read_corpus(small_corpus))
    rows = [f"{c.path}\t{c.role}\t{c.label}\t{c.split}\n" for c in read_corpus(small_corpus)]
    (tmp_path / "manifest.tsv").write_text("file\trole\tlabel\tsplit\n" + "".join(rows))
    corpus = read_corpus(tmp_path)
    with pytest.raises(RoadearError, match="the dataset's corpus"):
        stages(home, tmp_path, settings, corpus=corpus)
    build_dataset(corpus, tmp_path / "dataset", replace(settings.dataset, test=0, distance=0))
    for stored in tmp_path.glob("dataset/audio/strong/*.wav"):
        stored.write_text("Scenes replace these clips, so they are never read.")
    trained = stages(tmp_path, tmp_path, settings, corpus=corpus).first(None)
    assert [point["step"] for point in trained.curve] == [2, 4]


def test_two_processes_train_both_stages_into_a_model_that_detect_runs(home, street_wav, tmp_path):
    method = ("--encoder", "atst", "--weights", home / "atst.pt", "--settings", home / "tiny.toml")
    result = roadear_cli("train", home / "dataset", *method, "--device", "cpu", "--devices", 2, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert result.stderr.count("Stage 2: step 4 of 4") == result.stdout.count("sensitivity") == 1
    assert roadear_cli("detect", street_wav, "--model", tmp_path / "model.onnx").returncode == 0


def test_reproduce_writes_the_report_and_a_second_run_repeats_no_work(home, small_corpus, tmp_path):
    arguments = ("reproduce", small_corpus, "--weights", home / "atst.pt", "--settings", home / "tiny.toml")
    first = roadear_cli(*arguments, "-o", tmp_path)
    assert first.returncode == 0, first.stderr
    results = json.loads((tmp_path / "figures.json").read_text())["results"]
    assert list(results)[:3] == ["CRNN alone", "Stage 1", "Stage 2"]
    assert all(
        f"Table {n}. {name}" in (tmp_path / "report.html").read_text() for n, name in enumerate(results, 1)
    )
    assert len(results) == 5

    shutil.rmtree(*tmp_path.glob("stage2/scores-*/far"))
    kept = {
        p: p.stat().st_mtime_ns for p in tmp_path.rglob("*") if p.suffix in (".safetensors", ".onnx", ".tsv")
    }
    assert roadear_cli(*arguments, "-o", tmp_path).stdout == first.stdout
    assert {path: path.stat().st_mtime_ns for path in kept} == kept


def test_missing_weights_stop_the_run_before_any_work(small_corpus, tmp_path):
    result = roadear_cli("reproduce", small_corpus, cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "needs its pretrained weights" in result.stderr

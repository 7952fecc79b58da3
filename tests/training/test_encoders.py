import copy

import pytest
import torch

from roadear.errors import ModelError
from roadear.training.encoders import load_encoder

from encoder_files import write_atst, write_whisper


@pytest.fixture(params=["atst", "yamnet", "whisper"])
def encoder(request, tmp_path):
    if request.param == "yamnet":
        return load_encoder("yamnet", str(request.getfixturevalue("shared") / "peers" / "yamnet.tflite"))
    write = {"atst": write_atst, "whisper": write_whisper}[request.param]
    return load_encoder(request.param, write(tmp_path / "weights"))


@pytest.fixture
def audio():
    return 0.1 * torch.randn(2, 160_000, generator=torch.Generator().manual_seed(0))


def test_frames_depend_on_neither_the_mode_nor_the_batch(encoder, audio):
    before = copy.deepcopy(encoder.state_dict())
    with torch.no_grad():
        frames = encoder.train()(encoder.features(audio))
        alone = encoder.eval()(encoder.features(audio[1:]))

    assert frames.shape[-2:] == (encoder.frames, encoder.width)
    assert 0.5 < frames.std() < 2
    torch.testing.assert_close(frames[1:], alone, rtol=0, atol=1e-3)
    torch.testing.assert_close(encoder.state_dict(), before, rtol=0, atol=0)


def test_groups_hold_each_parameter_once_from_the_output_end(encoder, audio):
    groups = encoder.groups()
    assert sorted(id(p) for group in groups for p in group) == sorted(map(id, encoder.parameters()))
    reached = []
    for index, group in enumerate(groups):
        for parameter in group:
            parameter.register_hook(lambda _, index=index: reached.append(index))

    encoder(encoder.features(audio[:1])).square().sum().backward()

    assert len(reached) == len(list(encoder.parameters()))
    assert list(dict.fromkeys(reached)) == list(range(len(groups)))


def test_silence_gives_finite_frames(encoder):
    assert encoder(encoder.features(torch.zeros(1, 160_000))).isfinite().all()


def test_names():
    assert load_encoder("none", None) is None
    with pytest.raises(ModelError, match="no encoder 'panns'"):
        load_encoder("panns", None)


@pytest.mark.parametrize("name", ["atst", "yamnet"])
def test_weights_are_never_made_up(name):
    with pytest.raises(ModelError, match="needs its pretrained weights"):
        load_encoder(name, None)


@pytest.mark.parametrize("name", ["atst", "yamnet", "whisper"])
@pytest.mark.parametrize("fault", ["missing", "folder", "empty", "a web page"])
def test_a_wrong_file_is_named_in_one_line(name, fault, tmp_path):
    path = tmp_path / "weights"
    if fault == "folder":
        path.mkdir()
    elif fault != "missing":
        path.write_text("" if fault == "empty" else "<html>Not found</html>\n")
    with pytest.raises(ModelError) as caught:
        load_encoder(name, str(path))
    assert str(caught.value).startswith(str(path))
    assert "\n" not in str(caught.value)

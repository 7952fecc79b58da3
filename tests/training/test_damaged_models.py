import onnx
import pytest

from roadear.cli import main
from roadear.detection.model import SHIPPED_MODEL, Model, seal
from roadear.errors import ModelError
from roadear.training.export import load_student


def without_section(model):
    model.ClearField("training_info")


def without_rehearsal(model):
    del model.training_info[0].algorithm.initializer[-1]


def with_another_layer(model):
    model.training_info[0].algorithm.initializer[0].name = "weights/other"


def with_short_tensor(model):
    model.training_info[0].algorithm.initializer[0].raw_data = bytes(8)


def resealed(path, change):
    model = onnx.load(SHIPPED_MODEL)
    change(model)
    data = model.SerializeToString()
    path.write_bytes(data + seal(data))
    return path


@pytest.mark.parametrize(
    "change", [without_section, without_rehearsal, with_another_layer, with_short_tensor]
)
def test_a_training_section_that_does_not_fit_is_refused(tmp_path, change):
    path = resealed(tmp_path / "m.onnx", change)
    assert Model(path).description.kind == "stream"
    with pytest.raises(ModelError, match=r"m\.onnx: it can detect, but its training section"):
        load_student(path)


@pytest.mark.parametrize("option", ["--model", "--start-from", "--teacher"])
@pytest.mark.parametrize("damage", [lambda data: data[:-9999], lambda data: data[:999] + data[1000:]])
def test_commands_name_a_damaged_model_in_one_line(
    tmp_path, small_corpus, street_wav, monkeypatch, capsys, option, damage
):
    path = tmp_path / "m.onnx"
    path.write_bytes(damage(SHIPPED_MODEL.read_bytes()))
    command = ["adapt", street_wav] if option == "--model" else ["train", small_corpus]
    monkeypatch.setattr(
        "sys.argv", ["roadear", *map(str, [*command, option, path, "-o", tmp_path / "o.onnx"])]
    )
    with pytest.raises(SystemExit, match="1"):
        main()
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith(f"error: {path}: not a roadear model, or damaged")
    assert list(tmp_path.iterdir()) == [path]

"""Networks as model files, and a student back from one."""

import logging
import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from roadear.detection.description import METADATA_KEY, Description
from roadear.detection.features import BINS
from roadear.detection.model import Model, read_model_bytes, seal
from roadear.errors import ModelError
from roadear.files import atomic_path
from roadear.training.rehearsal import Rehearsal
from roadear.training.student import (
    DESIGNS,
    FRAMES_PER_STEP,
    STATE_SHAPES,
    State,
    Student,
    mel_bands,
    probabilities,
)

_STATE_SIZES = [math.prod(shape) for shape in STATE_SHAPES]


class _Streaming(nn.Module):
    """The student with its state as one vector, so that a caller need not know the architecture."""

    def __init__(self, student: Student) -> None:
        super().__init__()
        self.student = student

    def forward(self, power: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        parts = zip(torch.split(state, _STATE_SIZES, dim=1), STATE_SHAPES, strict=True)
        logits, after = self.student(
            mel_bands(power), State(*(torch.unflatten(part, 1, shape) for part, shape in parts))
        )
        return probabilities(logits), torch.cat([part.flatten(1) for part in after], dim=1)


def trace(
    network: nn.Module, inputs: Mapping[str, Tensor], outputs: Sequence[str], dynamic_shapes: Any = None
) -> onnx.ModelProto:
    """The graph of a network in evaluation mode, from an example of each input."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # The exporter warns about its own internals.
        program = torch.onnx.export(
            network.eval(),
            tuple(inputs.values()),
            input_names=list(inputs),
            output_names=outputs,
            dynamic_shapes=dynamic_shapes,
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")  # Stack traces, with the paths of the machine that trained it.
    return model


def to_onnx(student: Student, rehearsal: Rehearsal) -> onnx.ModelProto:
    """The graph, and in ONNX's training section, which runtimes skip, what further training needs."""
    batch, steps = torch.export.Dim("batch"), torch.export.Dim("steps")
    model = trace(
        _Streaming(student),
        {"power": torch.ones(2, 10 * FRAMES_PER_STEP, BINS), "state": torch.zeros(2, sum(_STATE_SIZES))},
        ["scores", "next_state"],
        ({0: batch, 1: FRAMES_PER_STEP * steps}, {0: batch}),
    )
    # The exporter leaves the example's length on whatever follows the GRU.
    model.graph.ClearField("value_info")
    model.graph.output[0].type.tensor_type.shape.dim[1].dim_param = "steps"
    training = model.training_info.add().algorithm
    training.name = "training"
    training.initializer.extend(_tensors("weights/", student.state_dict()))
    training.initializer.extend(_tensors("rehearsal/", rehearsal._asdict()))
    return model


def write_model(model: onnx.ModelProto, description: Description, path: Path) -> None:
    onnx.helper.set_model_props(model, {METADATA_KEY: description.to_json()})
    serialised = model.SerializeToString()
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.writelines([serialised, seal(serialised)])


def load_student(path: Path) -> tuple[Student, Rehearsal]:
    """The network as training left it, and the examples stored with it."""
    description = Model(path).description
    if description.kind != "stream":
        raise ModelError(f"{path}: this model takes 10 s windows; name a streaming student instead")
    parts = onnx.load_model_from_string(read_model_bytes(path)).training_info
    stored = [tensor for part in parts for tensor in part.algorithm.initializer]

    def section(prefix: str) -> dict[str, Tensor]:
        found = (tensor for tensor in stored if tensor.name.startswith(prefix))
        return {
            t.name.removeprefix(prefix): torch.from_numpy(np.array(numpy_helper.to_array(t))) for t in found
        }

    try:
        weights = section("weights/")
        students = (Student(len(description.labels), design=design) for design in DESIGNS)
        (student,) = (student for student in students if student.state_dict().keys() == weights.keys())
        student.load_state_dict(weights)
        rehearsal = Rehearsal(**section("rehearsal/"))
    except (RuntimeError, TypeError, ValueError):
        raise ModelError(
            f"{path}: it can detect, but its training section is missing or does not fit this roadear; "
            "name a model that this version wrote"
        ) from None
    return student.eval(), rehearsal


def _tensors(prefix: str, tensors: Mapping[str, Tensor]) -> list[onnx.TensorProto]:
    return [numpy_helper.from_array(tensor.numpy(), prefix + name) for name, tensor in tensors.items()]

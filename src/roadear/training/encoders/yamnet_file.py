"""YAMNet's weights, dequantised from its TensorFlow Lite file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from roadear.errors import ModelError

_TYPES = {0: "<f4", 2: "<i4", 9: "i1"}
_CHANNELS = (32, 64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024)


@dataclass(frozen=True)
class Convolution:
    weight: Tensor  # outputs x inputs x frames x bands
    bias: Tensor
    stride: int
    groups: int


@dataclass(frozen=True)
class YamnetWeights:
    window: Tensor
    filters: Tensor  # bins x bands
    convolutions: list[Convolution]


def read_yamnet(path: Path) -> YamnetWeights:
    try:
        from ai_edge_litert import schema_py_generated as schema
    except ImportError:
        raise ModelError("reading YAMNet needs LiteRT: pip install ai-edge-litert") from None
    try:
        data = path.read_bytes()
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}") from None
    try:
        return _parse(schema, data)
    except Exception:  # A flat buffer is never validated, so damage can raise anything.
        raise ModelError(f"{path}: not YAMNet's classifier as a .tflite file, or damaged") from None


def _parse(schema: Any, data: bytes) -> YamnetWeights:
    if not schema.Model.ModelBufferHasIdentifier(data, 0):
        raise ValueError
    model = schema.ModelT.InitFromPackedBuf(data, 0)
    graph, kinds = model.subgraphs[0], schema.BuiltinOperator
    codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]

    def operators(*wanted: int) -> list[Any]:
        return [operator for operator in graph.operators if codes[operator.opcodeIndex] in wanted]

    def constant(index: int) -> Tensor:
        tensor = graph.tensors[index]
        values = model.buffers[tensor.buffer].data.view(_TYPES[tensor.type]).reshape(tensor.shape)
        if values.dtype.kind == "i":  # Weights are quantised symmetrically, so no zero point applies.
            shape = [1] * values.ndim
            shape[tensor.quantization.quantizedDimension] = -1
            values = values * tensor.quantization.scale.reshape(shape)
        return torch.from_numpy(values.astype(np.float32))

    def convolution(operator: Any) -> Convolution:
        weight, bias = map(constant, operator.inputs[1:])
        stride = operator.builtinOptions.strideH
        if codes[operator.opcodeIndex] == kinds.DEPTHWISE_CONV_2D:
            return Convolution(weight.permute(3, 0, 1, 2), bias, stride, len(bias))
        return Convolution(weight.permute(0, 3, 1, 2), bias, stride, 1)

    window = constant(operators(kinds.MUL)[0].inputs[1])
    filters = constant(operators(kinds.FULLY_CONNECTED)[0].inputs[1]).T.contiguous()
    convolutions = [convolution(op) for op in operators(kinds.CONV_2D, kinds.DEPTHWISE_CONV_2D)]
    channels = tuple(len(layer.bias) for layer in convolutions[::2])
    if (window.shape, filters.shape, channels) != ((400,), (257, 64), _CHANNELS):
        raise ValueError
    return YamnetWeights(window, filters, convolutions)

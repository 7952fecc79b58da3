"""ONNX Runtime, set up for one core and for privacy."""

import os

# Its official builds report usage over the network unless this is set before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from onnxruntime import InferenceSession, SessionOptions

__all__ = ["InferenceSession", "open_session"]


def open_session(model: bytes) -> InferenceSession:
    """Opened from bytes, a model has no folder from which to pull in other files."""
    options = SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # Faults arrive as exceptions, and need not be printed as well.
    options.enable_mem_pattern = False  # It keeps a plan for each input size, and block sizes vary.
    return InferenceSession(model, options, providers=["CPUExecutionProvider"], enable_fallback=False)

"""ONNX Runtime, kept offline."""

import os

# Its official builds report to Microsoft and store a device id, unless told before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


def open_session(graph: bytes) -> onnxruntime.InferenceSession:
    """A session on one thread. These graphs gain far more from running batches side by side."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

"""ONNX Runtime, kept offline."""

import os
from collections.abc import Callable, Container
from pathlib import Path

import numpy as np

from sitekind.model.batches import Arrays, Encoded
from sitekind.parallel import map_in_order

# Its official builds report to Microsoft and store a device id, unless told before they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime


class Session:
    """A graph on one thread. These graphs gain far more from running batches side by side."""

    def __init__(self, graph: bytes | Path, without: Container[str] = ()) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # a plan for each new shape costs more than it saves
        options.log_severity_level = 3
        options.add_session_config_entry("session.use_device_allocator_for_initializers", "1")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        self._outputs = [
            each.name for each in self._session.get_outputs() if each.name not in without
        ]

    def __call__(self, feed: Arrays) -> Arrays:
        """The outputs, by name."""
        return dict(zip(self._outputs, self._session.run(self._outputs, feed), strict=True))

    def input_types(self) -> dict[str, str]:
        return {each.name: each.type for each in self._session.get_inputs()}

    def over(
        self, table: Encoded, keep: Callable[[Arrays], Arrays] = dict, parallel: bool = False
    ) -> Arrays:
        """What `keep` takes from each batch's outputs, in the order of the table."""
        batches = list(table.batches())
        parts = (map_in_order if parallel else map)(lambda rows: keep(self(table[rows])), batches)
        whole: Arrays = {}
        for rows, part in zip(batches, parts, strict=True):
            for name, values in part.items():
                if name not in whole:
                    whole[name] = np.empty((len(table.lengths), *values.shape[1:]), values.dtype)
                whole[name][rows] = values
        return whole

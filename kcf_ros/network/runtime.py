"""What runs a network: ONNX Runtime, on one thread and with no reports to its maker, or OpenCV."""

from __future__ import annotations

import importlib.util
import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ..extras import install_command, require
from .graph import Graph

# From a network's one input to all its outputs.
Run = Callable[[np.ndarray], list[np.ndarray]]


def session(model: bytes | str) -> Any:
    """Of a model's bytes or its path. Without the library, a ValueError that names the cure."""
    # From 1.29 on it reports as it is imported, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    onnxruntime = require("onnxruntime", "the network", "onnxruntime")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def runner(path: Path, graph: Graph, trial: np.ndarray) -> tuple[Run, list[np.ndarray]]:
    """And its outputs for the trial input. ValueError with the cause if it cannot be run."""
    has_runtime = importlib.util.find_spec("onnxruntime")
    try:
        run = (_on_runtime if has_runtime else _on_opencv)(path, graph)
        return run, run(trial)
    except Exception as error:  # Neither library's errors have a common class.
        cause = " ".join(str(getattr(error, "err", None) or error).split())[:300].rstrip(".")
        if has_runtime:
            raise ValueError(f"ONNX Runtime cannot run it: {cause}") from None
        cure = install_command("onnxruntime")
        raise ValueError(f"OpenCV cannot run it ({cause}). Run: {cure}") from None


def _on_runtime(path: Path, graph: Graph) -> Run:
    network, name = session(str(path)), graph.inputs[0].name
    return lambda given: [np.asarray(output) for output in network.run(None, {name: given})]


def _on_opencv(path: Path, graph: Graph) -> Run:
    # Imported late, so that `import kcf_ros` needs no OpenCV.
    import cv2

    if graph.has_second_file:
        raise ValueError("its weights are in a second file")
    network, turn = cv2.dnn.readNetFromONNX(str(path)), threading.Lock()

    def run(given: np.ndarray) -> list[np.ndarray]:
        # A network of OpenCV's keeps its input and its outputs between calls.
        with turn:
            network.setInput(
                given if given.dtype == np.uint8 else given.astype(np.float32, copy=False)
            )
            return [output.copy() for output in network.forward(graph.outputs)]

    return run

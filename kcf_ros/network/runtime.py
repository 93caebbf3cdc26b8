"""ONNX Runtime, on one thread and with no reports to its maker."""

from __future__ import annotations

import os
from typing import Any

from ..extras import require


def session(model: bytes | str, purpose: str = "the network") -> Any:
    """Of a model's bytes or its path. Without the library, a ValueError that names the cure."""
    # From 1.29 on it reports as it is imported, unless this is set.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    onnxruntime = require("onnxruntime", purpose, "onnxruntime")
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

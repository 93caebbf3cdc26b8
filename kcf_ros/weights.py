"""What `make fit` wrote."""

from __future__ import annotations

import functools
import json
from pathlib import Path
from typing import Any

import numpy as np

WEIGHTS_FILE = Path(__file__).parent / "weights.json"


@functools.cache
def fitted() -> dict[str, Any]:
    return json.loads(WEIGHTS_FILE.read_text())


@functools.cache
def click_weights() -> np.ndarray:
    """A column for each hidden unit."""
    return np.array(fitted()["click"], np.float32).T

import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

from testbed.stage import Stage, walk

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """Five drawn sequences, and a sixth under a name of the test split."""
    folder, boxes = tmp_path_factory.mktemp("data"), walk(80)
    for seed, name in enumerate([*"abcde", "Soccer"], 10):
        images = folder / ("more" if name == "e" else "sequences") / name / "img"
        images.mkdir(parents=True)
        np.savetxt(images.with_name("groundtruth.txt"), boxes, "%.1f", ",")
        for index, frame in enumerate(Stage(seed=seed).frames(boxes)):
            cv2.imwrite(str(images / f"{index:03}.jpg"), frame)
    return folder


@pytest.fixture(scope="session")
def run_module():
    pytest.importorskip("scipy")

    def run(*arguments):
        command = [sys.executable, "-m", *map(str, arguments)]
        return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)

    return run

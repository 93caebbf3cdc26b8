import cv2
import numpy as np
import pytest

from kcf_ros.cli import main
from testbed.stage import Stage, walk


@pytest.fixture
def clip(tmp_path):
    """A folder with a video of the default walk and its ground truth."""
    folder = tmp_path / "walk"
    folder.mkdir()
    boxes, codec = walk(60), cv2.VideoWriter_fourcc(*"MJPG")
    writer = cv2.VideoWriter(str(folder / "video.avi"), codec, 25, (320, 240))
    for frame in Stage().frames(boxes):
        writer.write(frame)
    writer.release()
    (folder / "groundtruth.txt").write_text("".join("{},{},{},{}\n".format(*b) for b in boxes))
    return folder


@pytest.fixture
def kcf(capsys):
    """Runs the command, and returns its exit status, output and errors."""
    return lambda *arguments: (main([str(each) for each in arguments]), *capsys.readouterr())


@pytest.fixture
def track(kcf, tmp_path):
    """Tracks the default walk. Returns the exit status, the errors, and the CSV's columns."""

    def run(source, *options):
        table = tmp_path / "track.csv"
        table.unlink(missing_ok=True)
        status, _, error = kcf("track", source, "--roi", "60,70,48,40", "--csv", table, *options)
        rows = (
            np.genfromtxt(table, delimiter=",", names=True, dtype=None, encoding="utf-8")
            if table.exists()
            else None
        )
        return status, error, rows

    return run

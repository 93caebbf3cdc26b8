import cv2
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

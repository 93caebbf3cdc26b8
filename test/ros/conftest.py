import importlib.util

import pytest

collect_ignore_glob = [] if importlib.util.find_spec("rclpy") else ["test_*.py"]


@pytest.fixture
def rig():
    from testbed.rig import Rig

    with Rig() as opened:
        yield opened

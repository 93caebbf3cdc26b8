"""Run the demo's nodes as separate processes, on this host only, without `ros2 launch`."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
from pathlib import Path

from kcf_ros.ros.demo import LARGE_FRAMES, LEADER, demo_arguments
from kcf_ros.ros.transport import large_frame_environment, loopback_environment


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--video", default="")
    parser.add_argument("--roi", default="")
    parser.add_argument("--output", default="out/demo.mp4")
    options = parser.parse_args()

    plain = os.environ | loopback_environment()
    large = plain | large_frame_environment(plain)
    nodes = demo_arguments(os.path.expanduser(options.video), options.roi, options.output)
    processes = {
        name: subprocess.Popen(
            [Path(sys.executable).with_name(name), "--ros-args", *arguments],
            env=large if name in LARGE_FRAMES else plain,
        )
        for name, arguments in nodes.items()
    }
    try:
        processes[LEADER].wait()
    except KeyboardInterrupt:
        pass
    finally:
        for process in processes.values():
            process.terminate()
    return max(process.wait() for process in processes.values())


if __name__ == "__main__":
    sys.exit(main())

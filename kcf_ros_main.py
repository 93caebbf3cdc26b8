"""The programs' entry points. They are outside the package, since importing that loads NumPy."""

import importlib
import os
from functools import partial

# After any product, OpenBLAS's threads spin for 0.1 s. It reads this only as it is loaded.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _start(module: str) -> object:
    return importlib.import_module(f"kcf_ros.{module}").main()


kcf = partial(_start, "cli")
brake = partial(_start, "ros.nodes.brake")
camera = partial(_start, "ros.nodes.camera")
demo = partial(_start, "ros.nodes.demo")
follow = partial(_start, "ros.nodes.follow")
mavlink = partial(_start, "ros.nodes.mavlink")
tracker = partial(_start, "ros.nodes.tracker")

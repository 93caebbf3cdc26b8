"""End a launch file's nodes when `ros2 launch` ends. Unless it gets SIGINT, it leaves them running.

Launch holds a lock on a file, which the kernel frees however it dies, and each node waits for that.
"""

from __future__ import annotations

import contextlib
import fcntl
import functools
import os
import tempfile
import threading
from collections.abc import Callable
from typing import IO

_VARIABLE = "KCF_LAUNCH_LOCK"


def tether_environment() -> dict[str, str]:
    """Variables for a node that must end when the calling process does."""
    return {_VARIABLE: _held_lock().name}


def is_tethered() -> bool:
    return _VARIABLE in os.environ


def after_launch_ends(callback: Callable[[], object]) -> None:
    """Call it on another thread; never, in a node that was started by hand."""

    def wait() -> None:
        # A launch that has ended already may have removed its file.
        with contextlib.suppress(FileNotFoundError), open(os.environ[_VARIABLE]) as lock:
            fcntl.flock(lock, fcntl.LOCK_SH)
        callback()

    if is_tethered():
        threading.Thread(target=wait, daemon=True).start()


@functools.cache
def _held_lock() -> IO[bytes]:
    lock = tempfile.NamedTemporaryFile(prefix="kcf_launch_")  # noqa: SIM115
    fcntl.flock(lock, fcntl.LOCK_EX)
    return lock

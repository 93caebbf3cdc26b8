"""Libraries that only some tasks need, and commands that install them without harm."""

from __future__ import annotations

import importlib
import shlex
import sys
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np


def require(module: str, purpose: str, *packages: str) -> Any:
    """The module, or a ValueError of one line with the command that installs the packages."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        command = install_command(*packages)
        raise ValueError(f"{purpose} needs a library ({error}). Run: {command}") from None


def install_command(*packages: str) -> str:
    """For this Python. It holds NumPy's version, since an installed OpenCV was built for that."""
    numpy = "numpy=={}.{}.*".format(*np.__version__.split("."))
    managed = Path(sysconfig.get_path("stdlib"), "EXTERNALLY-MANAGED").exists()
    # From Ubuntu 23.04 on, pip needs the second option even for the user's own folder.
    options = ["--user", "--break-system-packages"] * (managed and sys.prefix == sys.base_prefix)
    return shlex.join([sys.executable, "-m", "pip", "install", *packages, numpy, *options])


def has_pyav() -> bool:
    """Whether videos go through PyAV or OpenCV. Ubuntu's python3-av lacks what is used here."""
    try:
        return hasattr(importlib.import_module("av").stream, "Disposition")
    except ImportError:
        return False

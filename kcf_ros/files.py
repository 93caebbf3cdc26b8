"""Users' files: read within a limit, and written so that a failure leaves the old one alone."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

AnyOutput = TypeVar("AnyOutput", bound="Output")


@contextlib.contextmanager
def refusing(subject: object) -> Iterator[None]:
    """What is wrong with a file becomes a ValueError that names it."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise ValueError(f"{subject}: {getattr(error, 'strerror', None) or error}") from None


def read_bytes(path: Path, most: int) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise ValueError("it is a folder, or no ordinary file")
    if status.st_size > most:
        raise ValueError(f"it is over the limit of {most / 1e6:,.0f} MB")
    return path.read_bytes()


class Output:
    """Write to `draft`. Leaving a `with` block keeps it, unless an error ended the block."""

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise ValueError(f"{path} is write-protected, or is no ordinary file")
        self.draft = self.path.with_name(f".kcf-{uuid.uuid4().hex}{path.suffix.lower()}")
        with self._writing():
            self.draft.touch(exist_ok=False)

    def place(self) -> None:
        """Give the draft its name, even while it is open. What it holds then survives a crash."""
        if self.draft != self.path:
            if self.path.exists():
                shutil.copymode(self.path, self.draft)
            self.draft = self.draft.replace(self.path)

    def keep(self) -> None:
        with self._writing():
            self._close()
            self.place()

    def discard(self) -> None:
        """Remove the draft, unless it has its name already."""
        with contextlib.suppress(ValueError), self._writing():
            self._close()
        if self.draft != self.path:
            self.draft.unlink(missing_ok=True)

    def _close(self) -> None:
        pass

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # FFmpeg's errors are of many types, and each has `strerror`.
            cause = getattr(error, "strerror", None) or error
            raise ValueError(f"{self.path} cannot be written: {cause}") from None

    def __enter__(self: AnyOutput) -> AnyOutput:
        return self

    def __exit__(self, error_type: type | None, *_: object) -> None:
        try:
            if error_type is None:
                self.keep()
        finally:
            self.discard()

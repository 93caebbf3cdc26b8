"""A network's work for one track. The track outlives a job that fails."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from ..frame import Frame

Result = TypeVar("Result")
# Hears which network has failed, and a sentence with the cause.
Warn = Callable[[str, str], None]

# Seconds from a failed template or enrolment to the next attempt.
RETRY_AFTER = 2.0
_LONGEST_CAUSE = 300


class Job(Generic[Result]):
    """Once it `is_done` it has a `result` or else a `failure`, and has let go of its frame.

    The work must not refer to the job's owner, so that both are freed as soon as the track ends.
    """

    def __init__(self, work: Callable[[], Result], frame: Frame, starts_track: bool) -> None:
        self._work: Callable[[], Result] | None = work
        self.frame: Frame | None = frame
        self.starts_track = starts_track
        self.result: Result | None = None
        self.failure, self.is_done = "", False

    def run(self) -> None:
        assert self._work
        try:
            self.result = self._work()
        except Exception as error:  # The runtimes' errors have no common class.
            self.end(" ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_CAUSE])
        else:
            self.end()

    def end(self, failure: str = "") -> None:
        self._work = self.frame = None
        self.failure = failure
        self.is_done = True  # Last, since another thread reads it.


class Jobs(NamedTuple):
    """Of the network that this setting turns on."""

    setting: str
    schedule: Callable[[Job[Any]], None]
    warn: Warn

    def start(
        self, work: Callable[[], Result], frame: Frame, starts_track: bool = False
    ) -> Job[Result]:
        self.schedule(job := Job(work, frame, starts_track))
        return job

    def result(self, job: Job[Result], what: str) -> Result | None:
        """Of one that is done. None, with a warning, if it has failed."""
        if job.failure:
            text = f"Tracking goes on without {what} from {self.setting}: {job.failure}"
            self.warn(self.setting, text)
        return job.result


def log_once() -> Warn:
    """Gives each network's first failure to Python's `logging`, which prints it by default."""
    told: set[str] = set()

    def warn(setting: str, text: str) -> None:
        if setting not in told:
            told.add(setting)
            logging.getLogger("kcf_ros").warning(text)

    return warn

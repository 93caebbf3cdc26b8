"""The one worker that all tracks' networks share, and their failures as problems in the log."""

from __future__ import annotations

from ..core.config import TrackerConfig
from ..core.tracking.jobs import RETRY_AFTER, log_once
from ..core.tracking.track import Parts
from ..core.tracking.worker import Submit, Worker, inline
from ..tracker import prepare
from .log import Log

# A failure is a problem for so long, which spans the wait for the next attempt.
_PROBLEM_SECONDS = 3 * RETRY_AFTER


class Networks:
    def __init__(self, submit: Submit, log: Log) -> None:
        self._worker, self._log = Worker(submit), log
        # Jobs run inline where there is no node to show the engine's log.
        self._also_warn = log_once() if submit is inline else None
        # By the network's setting.
        self._unreported: dict[str, str] = {}
        self._failed_at: dict[str, float] = {}

    def parts_for(self, config: TrackerConfig) -> Parts:
        return prepare(config)._replace(schedule=self._worker.schedule, warn=self._warn)

    def report(self, now: float) -> None:
        for setting, text in self._unreported.items():
            self._log.problem(setting, text, now)
            self._failed_at[setting] = now
        self._unreported.clear()
        for setting, failed_at in self._failed_at.items():
            if now - failed_at > _PROBLEM_SECONDS:
                self._log.solved(setting)

    def _warn(self, setting: str, text: str) -> None:
        self._unreported[setting] = text
        if self._also_warn:
            self._also_warn(setting, text)

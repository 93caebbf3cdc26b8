"""Where networks run. The core starts no thread: it is handed a way to submit its jobs."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

from .jobs import Job

Result = TypeVar("Result")
# As an executor's `submit`.
Submit = Callable[[Callable[[], Any]], "Future[Any]"]

# In each of the two queues. Frames are what takes memory, and many tracks' jobs may share one.
MOST_FRAMES = 8


def inline(job: Callable[[], Result]) -> Future[Result]:
    """At once, so that the same frames give the same results."""
    done: Future[Result] = Future()
    done.set_result(job())
    return done


class Worker:
    """Hands all tracks' jobs to `submit`, one at a time, since its own queue has no bound.

    Jobs that start a track go first, the newest first. The others go in turn.
    """

    def __init__(self, submit: Submit) -> None:
        self._submit, self._lock, self._is_busy = submit, threading.Lock(), False
        self._starts, self._others = _Queue(), _Queue()

    def schedule(self, job: Job[Any]) -> None:
        with self._lock:
            (self._starts if job.starts_track else self._others).add(job)
            was_busy, self._is_busy = self._is_busy, True
        if not was_busy:
            self._submit(self._run_next)

    def _run_next(self) -> None:
        with self._lock:
            job = self._starts.take(-1) or self._others.take(0)
            self._is_busy = job is not None
        if job:
            job.run()
            # Not a loop, so that an executor's shutdown waits for one job only.
            self._submit(self._run_next)


class _Queue:
    """Oldest first. It holds jobs weakly, so those of a track that has ended leave with it."""

    def __init__(self) -> None:
        self._waiting: list[weakref.ref[Job[Any]]] = []

    def add(self, job: Job[Any]) -> None:
        jobs = [*(each for held in self._waiting if (each := held())), job]
        while len({id(each.frame) for each in jobs}) > MOST_FRAMES:
            jobs.pop(0).end("the networks are too slow for so many targets")
        self._waiting = [weakref.ref(each) for each in jobs]

    def take(self, index: int) -> Job[Any] | None:
        while self._waiting:
            if job := self._waiting.pop(index)():
                return job
        return None

"""Where networks run. The core starts no thread: it is handed a way to submit its jobs."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

Result = TypeVar("Result")
# As an executor's `submit`.
Submit = Callable[[Callable[[], Any]], "Future[Any]"]


def inline(job: Callable[[], Result]) -> Future[Result]:
    """At once, so that the same frames give the same results."""
    done: Future[Result] = Future()
    done.set_result(job())
    return done

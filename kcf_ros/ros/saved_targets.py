"""`~/save`, `~/load` and the parameter `target`."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from std_msgs.msg import Header, String

from ..core.config import TrackerConfig
from ..engine.engine import Engine
from ..engine.inputs import Command, Load
from ..engine.settings import NodeSettings
from ..saved.folder import checked_name, load_named, save_named
from ..saved.target_file import read_target
from .messages import verdict_message
from .outputs import output

_MOST_WAITING = 20


class SavedTargets:
    """The topics' files are read and written on a thread of their own, in the order asked."""

    def __init__(self, node: Node, engine: Engine, obey: Callable[[Command], None]) -> None:
        self._engine, self._obey = engine, obey
        self._disk = ThreadPoolExecutor(1, "kcf_files")
        self._jobs: list[Future[Any]] = []
        self._saves: list[tuple[str, Future[Path]]] = []
        self._saved = output(node, DiagnosticArray, "~/saved", 100)
        node.create_subscription(String, "~/save", self._save, 100)
        node.create_subscription(String, "~/load", self._load, 100)

    def configure(self, config: TrackerConfig, settings: NodeSettings) -> None:
        """The engine. A new `target` is read at once, so that a bad file refuses the change."""
        load = None
        if settings.target not in ("", self._engine.settings.target):
            if not config.trust:
                raise ValueError("target needs trust, to search for it: set trust to true")
            load = Load.of(read_target(settings.target), Path(settings.target).stem)
        self._engine.configure(config, settings)
        if load:
            self._obey(load)

    def watch(self) -> None:
        """Tell the outcomes of the saves that have ended."""
        while self._saves and self._saves[0][1].done():
            text, job = self._saves.pop(0)
            header, log = Header(frame_id=text), self._engine.log
            if error := job.exception():
                log.warn(f"Save refused: {error}")
                self._saved.publish(verdict_message(header, "Save", str(error), {}))
            else:
                log.info(f"Saved the target in {job.result()}")
                self._saved.publish(verdict_message(header, "Save", "", {"path": job.result()}))

    def close(self) -> None:
        """What was to be saved still is."""
        self._disk.shutdown()

    def _save(self, name: String) -> None:
        try:
            folder, target = self._engine.settings.target_dir, self._engine.to_save()
            job = self._submit(partial(save_named, folder, name.data, target))
        except ValueError as error:
            job = _failed(error)
        self._saves.append((name.data, job))

    def _load(self, name: String) -> None:
        try:
            id = checked_name(name.data)
            job = self._submit(partial(load_named, self._engine.settings.target_dir, id))
        except ValueError as error:
            id, job = "", _failed(error)
        self._obey(Load(job, id, header=Header(frame_id=name.data)))

    def _submit(self, work: Callable[[], Any]) -> Future[Any]:
        self._jobs = [job for job in self._jobs if not job.done()]
        if len(self._jobs) >= _MOST_WAITING:
            raise ValueError(f"{_MOST_WAITING} other files wait for the disk")
        self._jobs.append(self._disk.submit(work))
        return self._jobs[-1]


def _failed(error: ValueError) -> Future[Any]:
    job: Future[Any] = Future()
    job.set_exception(error)
    return job

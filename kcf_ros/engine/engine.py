"""The tracker node's behaviour. It has no clock of its own: each call says what time it is."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from ..core.box import Box
from ..core.click.choice import box_at_point
from ..core.config import TrackerConfig
from ..core.frame import frame_size
from ..imaging.depth import DepthImage
from ..imaging.lens import Calibration
from .detections import usable_detections
from .geometry import Geometry
from .history import HeldFrame, History
from .inbox import Inbox
from .inputs import Choose, Click, Command, Detections, Drop, Image, Resume, Stamped, Stop
from .log import Log
from .matching import match
from .report import Position, Report, SeenTarget
from .settings import NodeSettings
from .target import Chooser
from .targets import Targets
from .timing import RateLimit, StreamClock

TICK_SECONDS = 0.1
# A detector whose boxes pass now and then is working.
_FILTERED_SECONDS = 10.0


class Engine:
    """Call `answer` with each image, and `learn` once its report is out; `tick` every
    TICK_SECONDS; and `catch_up` in spare moments for as long as it `is_behind`.
    """

    def __init__(self, now: float) -> None:
        self.log, self.history, self.camera_clock = Log(), History(), StreamClock()
        self.targets = Targets(self.history, self.log)
        # Images by their fate: answered, skipped, repeated or broken.
        self.counts: Counter[str] = Counter()
        self.stopped = False
        self._geometry = Geometry(self.targets, self.camera_clock, self.log)
        self._inbox = Inbox(self.history, self._act, self._refuse)
        self._rate_limit = RateLimit()
        self._now = self._input_at = now
        self._has_input, self._new_frame = True, False
        self._last_image: Image | None = None
        self._detection_passed_at = -math.inf
        self._detector_was_refused = False

    @property
    def settings(self) -> NodeSettings:
        return self.targets.settings

    @property
    def state(self) -> str:
        if not self._has_input:
            return "no_input"
        return self.targets.primary.phase.value if self.targets.primary else "idle"

    @property
    def is_behind(self) -> bool:
        return bool(self.targets.behind)

    def configure(self, config: TrackerConfig, settings: NodeSettings) -> None:
        """ValueError if it cannot be done, and then nothing has changed."""
        self.targets.configure(config, settings)
        self._detection_passed_at = -math.inf

    def calibrate(self, calibration: Calibration) -> None:
        self._geometry.calibration = calibration

    def answer(self, image: Image, now: float) -> Report:
        self._now = now
        held = self._hold(image)
        self._new_frame = held is not None
        if held is None:
            return self._report()
        self._input_at, self._has_input = now, True
        self.camera_clock.advance(image.stamp, now)
        if self._inbox.retry(now, detections=False):
            self.targets.admit()
        if not held.answered:
            return self._report()
        self.targets.answer(held)
        return self._report(image.header, *self._geometry.describe(held))

    def learn(self) -> None:
        """All that the answer need not wait for."""
        self.targets.learn()
        # Boxes that came before their frame are compared with the answer to it.
        if self._new_frame and self._inbox.retry(self._now, detections=True):
            self.targets.admit()
        self.history.trim(self._now, self.settings.buffer_seconds, self.settings.buffer_megabytes)

    def take_depth(self, stamp: int, depth: DepthImage, now: float) -> Report:
        header, position = self._geometry.take_depth(stamp, depth, now) or (None, None)
        return self._report(header, None, position)

    def command(self, command: Command, now: float) -> Report:
        self._now = now
        if isinstance(command, Stop):
            self.stopped = True
            self._inbox.clear()
            self.targets.clear()
            self.log.info("Stopped: the detector starts nothing until a choice or ~/resume")
        elif isinstance(command, Resume):
            self.stopped = False
            self.log.info("Resumed: the detector may start targets")
        elif not isinstance(command, Drop):
            self._inbox.submit(command, now, self._has_input)
        elif self._inbox.cancel(command.id) | self.targets.drop(command.id):
            self.log.info(f"Dropped target '{command.id}'")
        else:
            self.log.warn(f"Drop refused: there is no target '{command.id}'")
        self.targets.admit()
        return self._report()

    def tick(self, now: float) -> Report:
        """When the input ends, the report has an empty `seen` and no header."""
        self._now = now
        # Declared at the last tick before the time-out rather than the first after it.
        ended = (
            self._has_input and now - self._input_at > self.settings.input_timeout - TICK_SECONDS
        )
        if ended:
            self._has_input = False
            if self.log.problems.get("camera"):
                self.log.warn(f"No input. {self.log.problems['camera']}")
        self.targets.expire(now)
        self._inbox.expire(now)
        self.targets.admit()
        self.history.trim(now, self.settings.buffer_seconds, self.settings.buffer_megabytes)
        return self._report(None, [] if ended else None)

    def catch_up(self) -> Report:
        """One frame's work for a track that started on an old frame."""
        self.targets.catch_up()
        return self._report()

    def _hold(self, image: Image) -> HeldFrame | None:
        last, self._last_image = self._last_image, image
        # A stamp alone proves nothing: some drivers send new pictures under one.
        if last and last.stamp == image.stamp and _same_bytes(last.data, image.data):
            self.counts["repeated"] += 1
            self.log.problems.setdefault("camera", "The camera repeats one frame")
            return None
        # A skipped image is not decoded, so it counts as input only while the others are sound.
        due = self._rate_limit.allows(self._now, self.settings.max_rate_hz)
        try:
            held = self.history.add(image, self._now, due or "camera" in self.log.problems)
        except ValueError as error:
            self.counts["broken"] += 1
            self._last_image = None
            self.log.problem("camera", f"Dropped a broken frame: {error}", self._now)
            return None
        self.log.solved("camera")
        self.counts["answered" if held.answered else "skipped"] += 1
        return held

    def _act(self, command: Stamped, held: HeldFrame) -> None:
        if isinstance(command, Detections):
            self._take_detections(command, held)
            return
        if isinstance(command, Click):
            x, y, side = command.x, command.y, self.settings.click_size
            box = Box.around(x, y, side, side) if side else box_at_point(held.read(), x, y)
            command = Choose(box, source="Click")
        target = self.targets.start(held, command.box, Chooser.PERSON, command.id, command.class_id)
        self.stopped = False
        box = target.track.tracker.box
        self.log.info(f"{command.source} accepted as target '{target.id}': {box}")

    def _take_detections(self, message: Detections, held: HeldFrame) -> None:
        # A detector that stamps with its own clock comes near a frame's stamp now and then.
        doubtful = self._detector_was_refused and held.stamp != message.stamp
        self._detector_was_refused = False
        if doubtful or self.stopped:
            return
        usable, reason = usable_detections(message.found, frame_size(held.read()), self.settings)
        if usable:
            self._detection_passed_at = self._now
        if reason and self._now - self._detection_passed_at > _FILTERED_SECONDS:
            self.log.problem(
                "detector", f"All the detector's boxes are filtered: {reason}", self._now
            )
        else:
            self.log.solved("detector")
        match(self.targets, held, usable, self._now)

    def _refuse(self, command: Stamped, reason: str) -> None:
        if isinstance(command, Detections):
            self._detector_was_refused = True
            self.log.problem("detector", f"The detector's message is refused: {reason}", self._now)
        else:
            source = command.source if isinstance(command, Choose) else "Click"
            self.log.warn(f"{source} refused: {reason}")

    def _report(
        self,
        header: Any = None,
        seen: list[SeenTarget] | None = None,
        position: Position | None = None,
    ) -> Report:
        return Report(self.state, self.log.take(), header, seen, position)


def _same_bytes(a: Any, b: Any) -> bool:
    return np.array_equal(np.frombuffer(a, np.uint8), np.frombuffer(b, np.uint8))

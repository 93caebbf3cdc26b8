"""The tracker node's behaviour. It has no clock of its own: each call says what time it is."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.config import TrackerConfig
from ..core.frame import frame_size
from ..core.tracking.worker import Submit, inline
from ..imaging.depth import DepthImage
from ..imaging.lens import Calibration
from ..imaging.obstacles import Scan
from ..saved.target_file import SavedTarget
from .assignment import Assignment
from .detections import usable_detections
from .geometry import Geometry
from .history import HeldFrame, History
from .inbox import Inbox
from .inputs import Choose, Command, Detections, Drop, Image, Resume, Select, Stamped, Stop
from .log import Log
from .report import Position, Report, SeenTarget, Status, TargetStatus
from .selection import FRESH_SECONDS, Selection
from .settings import NodeSettings
from .targets import Targets
from .timing import RateLimit, StreamClock

TICK_SECONDS = 0.1
# A detector whose boxes pass now and then is working.
_FILTERED_SECONDS = 10.0
_FIRST_IMAGES = 10  # these may come before their CameraInfo
_OVERTAKEN = "a stop came before it was taken"


class Engine:
    """Call `answer` with each image, and `learn` once its report is out; `tick` every
    TICK_SECONDS; and `catch_up` in spare moments for as long as it `is_behind`.
    """

    def __init__(self, now: float, submit: Submit = inline) -> None:
        """Networks run where `submit` puts them."""
        self.log, self.history, self.camera_clock = Log(), History(), StreamClock()
        self.targets = Targets(self.history, self.log, submit)
        # Images by their fate: answered, skipped, repeated or broken.
        self.counts: Counter[str] = Counter()
        self._geometry = Geometry(self.targets, self.camera_clock, self.log)
        self._selection = Selection(self.targets, self.history, self._geometry, self.log)
        self._inbox = Inbox(self.history, self._act, self._refuse)
        self._assignment = Assignment(self.targets, self.history)
        # The detector's messages are taken in steps between frames.
        self._assigning: deque[Iterator[None]] = deque()
        self._rate_limit = RateLimit()
        self._now = self._input_at = now
        self._has_input, self._new_frame = True, False
        self._last_image: Image | None = None
        self._image_size: tuple[int, int] | None = None
        self._detection_passed_at = -math.inf
        self._detector_was_refused = False

    @property
    def settings(self) -> NodeSettings:
        return self.targets.settings

    @property
    def stopped(self) -> bool:
        return self._selection.stopped

    @property
    def state(self) -> str:
        if not self._has_input:
            return "no_input"
        return self.targets.primary.phase.value if self.targets.primary else "idle"

    @property
    def is_behind(self) -> bool:
        return bool(self.targets.behind or self._selection.is_behind or self._assigning)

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
        held.seconds = self.camera_clock.advance(image.stamp, now)
        if self._inbox.retry(now, detections=False):
            self.targets.admit()
        if not held.answered:
            return self._report()
        self._image_size = frame_size(held.read())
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

    def obstacles(self, depth: DepthImage, now: float) -> Scan | None:
        """None until an image has shown what the depth is aligned with, or if it is of no use."""
        if not (self._image_size and self.history.newest):
            return None
        try:
            scan = self._geometry.obstacles(depth, self.history.newest.header, self._image_size)
        except ValueError as error:
            if self.counts["answered"] > _FIRST_IMAGES:
                self.log.problem("obstacles", f"No obstacles: {error}", now)
            return None
        self.log.solved("obstacles")
        return scan

    def command(self, command: Command, now: float) -> Report:
        self._now = now
        self._selection.has_detector |= isinstance(command, Detections)
        if isinstance(command, Stop):
            self._selection.stop(self.history.newest, _OVERTAKEN)
            self._assigning.clear()
            self._inbox.clear(_OVERTAKEN)
            self.targets.clear()
            self.log.info("Stopped: the detector starts nothing until a choice or ~/resume")
        elif isinstance(command, Resume):
            self._selection.stopped = False
            self.targets.resume()
            self.log.info("Resumed: the detector may start targets")
        elif isinstance(command, Choose) and command.id and command.box[2:] == (0, 0):
            if self._selection.choose_by_id(command, self.history.newest):
                self._inbox.overtake_loads()
        elif isinstance(command, Select) and not (self._has_input and self.history.newest):
            # Nobody has seen what it would choose, so it must not start a robot later.
            self._selection.refuse(command, "the camera sends no images")
        elif not isinstance(command, Drop):
            self._inbox.submit(command, now, self._has_input)
        elif self._inbox.cancel(command.id) | self.targets.drop(command.id, now):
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
        """One short piece of the work that no answer waits for."""
        if self._selection.is_behind:
            self._selection.catch_up()
        elif self.targets.behind:
            self.targets.catch_up()
        elif self._assigning and not _advance(self._assigning[0]):
            self._assigning.popleft()
        self.targets.admit()
        return self._report()

    def to_save(self) -> SavedTarget:
        """The primary target, as it has been seen so far; ValueError if there is none."""
        if (target := self.targets.primary) is None:
            raise ValueError("there is no primary target to save")
        is_whole = target.box_is_whole and not target.track.began_cut
        return SavedTarget(target.track.tracker.portraits, is_whole, target.class_id)

    def status(self) -> Status:
        primary = self.targets.primary
        answered = (held for held in reversed(self.history.frames) if held.answered)
        frame = next((held.read() for held in answered), None)
        size = (0, 0) if frame is None else frame_size(frame)
        targets = [
            TargetStatus(
                target.id,
                target.phase.value,
                target.chosen_by.value,
                target is primary,
                target.track.estimate,
                target.track.size == size,
                target.track.why_unseen(size),
            )
            for target in self.targets.placed.values()
        ]
        response = primary.track.tracker.response if primary and self.state != "lost" else None
        latest = self._assignment.latest
        boxes = latest[1] if latest and self._now - latest[0].arrival < FRESH_SECONDS else []
        counts = self.counts + Counter(missed=self.camera_clock.missed)
        return Status(
            self.state, self.stopped, frame, response, targets, boxes, counts, {**self.log.problems}
        )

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
        else:
            self._selection.act(command, held)

    def _take_detections(self, message: Detections, held: HeldFrame) -> None:
        # A detector that stamps with its own clock comes near a frame's stamp now and then.
        doubtful = self._detector_was_refused and held.stamp != message.stamp
        self._detector_was_refused = False
        if doubtful:
            return
        usable, reason = usable_detections(message.found, frame_size(held.read()), self.settings)
        self._selection.detected = held, usable
        if self.stopped:
            return
        if usable:
            self._detection_passed_at = self._now
        if reason and self._now - self._detection_passed_at > _FILTERED_SECONDS:
            self.log.problem(
                "detector", f"All the detector's boxes are filtered: {reason}", self._now
            )
        else:
            self.log.solved("detector")
        # Of the messages that wait, only the newest is worth the time.
        while len(self._assigning) > 1:
            self._assigning.pop()
        self._assigning.append(self._assignment.take(held, usable, self._now))

    def _refuse(self, command: Stamped, reason: str) -> None:
        if isinstance(command, Detections):
            self._detector_was_refused = True
            self.log.problem("detector", f"The detector's message is refused: {reason}", self._now)
        else:
            self._selection.refuse(command, reason)

    def _report(
        self,
        header: Any = None,
        seen: list[SeenTarget] | None = None,
        position: Position | None = None,
    ) -> Report:
        lines, outcomes = self.log.take(), self._selection.take_outcomes()
        return Report(self.state, lines, header, seen, position, outcomes, self._image_size)


def _advance(work: Iterator[None]) -> bool:
    """Whether there is more of it."""
    return next(work, True) is None


def _same_bytes(a: Any, b: Any) -> bool:
    return np.array_equal(np.frombuffer(a, np.uint8), np.frombuffer(b, np.uint8))

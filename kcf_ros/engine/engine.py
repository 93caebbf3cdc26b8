"""The tracker node's behaviour. It has no clock of its own: each call says what time it is."""

from __future__ import annotations

import math
from collections import Counter, deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.box import Box
from ..core.click.choice import box_at_point_in_steps
from ..core.config import TrackerConfig
from ..core.frame import frame_size
from ..imaging.depth import DepthImage
from ..imaging.lens import Calibration
from ..tracker import fitted
from .detections import usable_detections
from .geometry import Geometry
from .history import HeldFrame, History
from .identity import Identifier
from .inbox import Inbox
from .inputs import Choose, Click, Command, Detections, Drop, Image, Resume, Stamped, Stop
from .log import Log
from .report import Position, Report, SeenTarget, Status, TargetStatus
from .settings import NodeSettings
from .target import Chooser, Phase, Target
from .targets import Targets
from .timing import RateLimit, StreamClock

TICK_SECONDS = 0.1
# A detector whose boxes pass now and then is working.
_FILTERED_SECONDS = 10.0
# For so long, a detector's boxes are shown and can be clicked on.
_FRESH_SECONDS = 1.0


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
        self.identifier = Identifier(self.targets, self.history, self.log, fitted()["identity"])
        # Long work goes in steps between frames: the latest click, and the detector's messages.
        self._clicking: Iterator[None] | None = None
        self._identifying: deque[Iterator[None]] = deque()
        # The newest frame at the last stop.
        self._stopped_on = -1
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
        return bool(self.targets.behind or self._clicking or self._identifying)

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
            self.stopped, self._clicking = True, None
            self._stopped_on = self.history.newest.number if self.history.newest else -1
            self._identifying.clear()
            self._inbox.clear()
            self.targets.clear()
            self.log.info("Stopped: the detector starts nothing until a choice or ~/resume")
        elif isinstance(command, Resume):
            self.stopped = False
            self.targets.resume()
            self.log.info("Resumed: the detector may start targets")
        elif isinstance(command, Choose) and command.id and command.box[2:] == (0, 0):
            self._choose_by_id(command.id)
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
        if self._clicking:
            self._clicking = self._clicking if _advance(self._clicking) else None
        elif self.targets.behind:
            self.targets.catch_up()
        elif self._identifying and not _advance(self._identifying[0]):
            self._identifying.popleft()
        self.targets.admit()
        return self._report()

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
                "refuted by the detector" if target.refuted else target.track.why_unseen(size),
            )
            for target in self.targets.placed.values()
        ]
        response = primary.track.tracker.response if primary and self.state != "lost" else None
        latest = self.identifier.latest
        boxes = latest[1] if latest and self._now - latest[0].arrival < _FRESH_SECONDS else []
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
            return
        if command.stamp and held.number <= self._stopped_on:
            raise ValueError("its frame is from before the last stop")
        if isinstance(command, Choose):
            self._start(held, command)
        elif target := self._target_at(held, command):
            self._choose(target, "Click")
        elif detected := self._detection_at(held, command):
            self._start(*detected)
        elif side := self.settings.click_size:
            self._start(held, Choose(Box.around(command.x, command.y, side, side), source="Click"))
        else:
            work = self._find_extent(held, command)
            # Its first step refuses a bad point, which must not cancel a good one.
            self._clicking = work if _advance(work) else self._clicking

    def _find_extent(self, held: HeldFrame, click: Click) -> Iterator[None]:
        try:
            box = yield from box_at_point_in_steps(held.read(), click.x, click.y)
            self._start(held, Choose(box, source="Click"))
        except ValueError as error:
            self._refuse(click, str(error))

    def _target_at(self, held: HeldFrame, click: Click) -> Target | None:
        under = [pair for pair in self.targets.seen_at(held) if pair[1].contains(*click[:2])]
        return min(under, key=lambda pair: pair[1].side)[0] if under else None

    def _detection_at(self, held: HeldFrame, click: Click) -> tuple[HeldFrame, Choose] | None:
        detected_on, boxes = self.identifier.latest or (held, [])
        under = [each for each in boxes if each.box.contains(*click[:2])]
        if not under or abs(held.seconds - detected_on.seconds) > _FRESH_SECONDS:
            return None
        box, class_id, _ = min(under, key=lambda each: each.box.side)
        return detected_on, Choose(box, class_id=class_id, source="Click")

    def _start(self, held: HeldFrame, choice: Choose) -> None:
        target = self.targets.start(held, choice.box, Chooser.OPERATOR, choice.id, choice.class_id)
        self.stopped, self._clicking = False, None
        box = target.track.tracker.box
        self.log.info(f"{choice.source} accepted as target '{target.id}': {box}")

    def _choose_by_id(self, id: str) -> None:
        known = (t for t in self.targets.everyone if t.id == id and t.phase is not Phase.LOST)
        if target := next(known, None):
            self._choose(target, "Target")
        else:
            self.log.warn(f"Target refused: it has no box, and no target '{id}' is followed")

    def _choose(self, target: Target, source: str) -> None:
        self._clicking = None
        self.log.info(f"{source} accepted as target '{target.id}': {target.track.estimate.box}")
        self.targets.choose(target)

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
        # Of the messages that wait, only the newest is worth the time.
        while len(self._identifying) > 1:
            self._identifying.pop()
        self._identifying.append(self.identifier.take(held, usable, self._now))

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


def _advance(work: Iterator[None]) -> bool:
    """Whether there is more of it."""
    return next(work, True) is None


def _same_bytes(a: Any, b: Any) -> bool:
    return np.array_equal(np.frombuffer(a, np.uint8), np.frombuffer(b, np.uint8))

"""The operator's choices: which target each one means, and one outcome for each."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..core.box import Box
from ..core.click.choice import box_at_point_in_steps
from ..core.frame import frame_size
from ..core.recognition.portrait import Portrait
from ..weights import click_weights
from .geometry import Geometry
from .history import HeldFrame, History
from .inbox import REPLACED
from .inputs import Choice, Choose, Click, Detection, Load
from .log import Log
from .report import Outcome
from .target import Chooser, Phase, Target
from .targets import Targets

# For so long, a detector's boxes are shown and can be chosen.
FRESH_SECONDS = 1.0
# The middle of the image, as a share of each side.
_MIDDLE = 1 / 3
# From this overlap on, a target and a detection are one object.
_SAME_OBJECT = 0.5


class _Search(NamedTuple):
    """For the extent of the object at a point. It goes in steps between frames."""

    choice: Choice
    steps: Iterator[None]


class Selection:
    def __init__(self, targets: Targets, history: History, geometry: Geometry, log: Log) -> None:
        # From a stop until a choice or a resume.
        self.stopped = False
        self.has_detector = False
        # The detector's latest usable boxes. They can be chosen during a stop too.
        self.detected: tuple[HeldFrame, list[Detection]] | None = None
        self._targets, self._log = targets, log
        self._history, self._geometry = history, geometry
        self._search: _Search | None = None
        # The newest frame at the last stop.
        self._stopped_on = -1
        self._outcomes: list[Outcome] = []

    @property
    def is_behind(self) -> bool:
        return self._search is not None

    def act(self, choice: Choice, held: HeldFrame) -> None:
        """ValueError if it is to be refused."""
        if choice.stamp and held.number <= self._stopped_on:
            raise ValueError("its frame is from before the last stop")
        if isinstance(choice, Choose):
            self._start(choice, held, choice.box, choice.id, choice.class_id)
        elif isinstance(choice, Click):
            self._click(choice, held, choice.x, choice.y)
        elif isinstance(choice, Load):
            saved = choice.saved.result()
            self._start(
                choice, held, saved.portraits, choice.id, saved.class_id, saved.box_is_whole
            )
        elif self.has_detector:
            self._select_detected(choice, held)
        elif self._geometry.has_depth(held.arrival):
            paired = self._geometry.newest_with_depth(self._history.frames)
            self._select(choice, paired, self._geometry.nearest_body(paired, _middle(paired)))
        else:
            width, height = frame_size(held.read())
            self._click(choice, held, width / 2, height / 2)

    def choose_by_id(self, choice: Choose, newest: HeldFrame | None) -> bool:
        """Whether it is accepted."""
        live = (target for target in self._targets.everyone if target.phase is not Phase.LOST)
        target = next((target for target in live if target.id == choice.id), None)
        if target and newest:
            self._choose(choice, newest, target)
        else:
            self.refuse(choice, f"it has no box, and no target '{choice.id}' is followed")
        return bool(target and newest)

    def catch_up(self) -> None:
        assert self._search
        choice, steps = self._search
        try:
            next(steps, None)
        except ValueError as error:
            self._search = None
            self.refuse(choice, str(error))

    def stop(self, newest: HeldFrame | None, reason: str) -> None:
        self.stopped, self._stopped_on = True, newest.number if newest else -1
        self._end_search(reason)

    def refuse(self, choice: Choice, reason: str) -> None:
        self._log.warn(f"{choice.source} refused: {reason}")
        self._outcomes.append(Outcome(choice, refusal=reason))

    def take_outcomes(self) -> list[Outcome]:
        outcomes, self._outcomes = self._outcomes, []
        return outcomes

    def _click(self, choice: Choice, held: HeldFrame, x: float, y: float) -> None:
        tracked = [pair for pair in self._targets.seen_at(held) if pair[1].contains(x, y)]
        detected_on, found = self._fresh_detections(held)
        if tracked:
            self._choose(choice, held, min(tracked, key=lambda pair: pair[1].side)[0])
        elif under := [each for each in found if each.box.contains(x, y)]:
            box, class_id, _ = min(under, key=lambda each: each.box.side)
            self._start(choice, detected_on, box, class_id=class_id)
        elif side := self._targets.settings.click_size:
            self._start(choice, held, Box.around(x, y, side, side), box_is_whole=False)
        else:
            steps = self._find_extent(choice, held, x, y)
            next(steps)  # This refuses a bad point, which must not cancel a good one.
            self._end_search(REPLACED)
            self._search = _Search(choice, steps)

    def _find_extent(self, choice: Choice, held: HeldFrame, x: float, y: float) -> Iterator[None]:
        box = yield from box_at_point_in_steps(held.read(), x, y, click_weights())
        self._search = None
        self._start(choice, held, box, box_is_whole=False)

    def _select_detected(self, choice: Choice, held: HeldFrame) -> None:
        detected_on, found = self._fresh_detections(held)
        middle = _middle(detected_on)
        central = [each for each in found if each.box.overlap(middle)]
        if not central:
            raise ValueError("the detector has found nothing near the middle in the last second")
        # The tallest stands for the nearest: a height does not change as its owner turns.
        nearest = max(central, key=lambda each: each.box.height)
        if self._geometry.has_depth(held.arrival):
            depths = {each: self._geometry.depth_in(detected_on, each.box) for each in central}
            # The tallest may have none because it is too near.
            if depths[nearest]:
                nearest = min(central, key=lambda each: depths[each] or math.inf)
        self._select(choice, detected_on, nearest.box, nearest.class_id)

    def _select(self, choice: Choice, held: HeldFrame, box: Box, class_id: str = "") -> None:
        """What is followed already keeps its id."""
        whole = (pair for pair in self._targets.seen_at(held) if pair[0].box_is_whole)
        if same := [pair for pair in whole if pair[1].overlap(box) > _SAME_OBJECT]:
            self._choose(choice, held, max(same, key=lambda pair: pair[1].overlap(box))[0])
        else:
            self._start(choice, held, box, class_id=class_id)

    def _fresh_detections(self, held: HeldFrame) -> tuple[HeldFrame, list[Detection]]:
        if self.detected and abs(held.seconds - self.detected[0].seconds) <= FRESH_SECONDS:
            return self.detected
        return held, []

    def _start(
        self,
        choice: Choice,
        held: HeldFrame,
        what: Box | Sequence[Portrait],
        id: str = "",
        class_id: str = "",
        box_is_whole: bool = True,
    ) -> None:
        target = self._targets.start(held, what, Chooser.OPERATOR, id, class_id)
        target.box_is_whole = box_is_whole
        self._accept(choice, held, target)

    def _choose(self, choice: Choice, held: HeldFrame, target: Target) -> None:
        self._accept(choice, held, target)
        self._targets.choose(target)

    def _accept(self, choice: Choice, held: HeldFrame, target: Target) -> None:
        self.stopped = False
        self._end_search(REPLACED)
        box = None if target.track.seen_at is None else target.track.estimate_at(held).box
        self._log.info(f"{choice.source} accepted as target '{target.id}': {box or 'not yet seen'}")
        self._outcomes.append(Outcome(choice, target.id, box, held.stamp))

    def _end_search(self, reason: str) -> None:
        if self._search:
            self.refuse(self._search.choice, reason)
        self._search = None


def _middle(held: HeldFrame) -> Box:
    return Box(0, 0, *frame_size(held.read())).scaled(_MIDDLE, _MIDDLE)

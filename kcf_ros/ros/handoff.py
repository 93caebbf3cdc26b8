"""Turn a slow detector's late boxes into starts and corrections of targets."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from ..core.box import Box, checked_box
from ..core.frame import frame_size
from .history import Shot
from .targets import Target, Targets

_SAME_OBJECT = 0.3
# A person may have chosen a part of what the detector sees, so their box must agree better.
_SAME_AS_CHOSEN = 0.5
# Above this overlap the difference is more likely the detector's noise than the track's drift.
_NO_DRIFT = 0.75
# How far from a target a detection may be and still be that target, in sides of its box.
_REACH = 1.5
_MOST_DETECTIONS = 300


class Detected(NamedTuple):
    box: Box
    class_id: str
    score: float


class Handoff:
    def __init__(self, targets: Targets) -> None:
        self._targets = targets
        # What the last message held, each with the id of the target that it was taken for.
        self._previous: list[tuple[Box, str | None]] = []

    def take(self, shot: Shot, detections: Iterable[Detected]) -> None:
        """Match the detections with the targets as they were on that frame."""
        size = frame_size(shot.read())
        free = self._wanted(detections, size)
        # A late track stands for its target; it will be right sooner than another correction.
        known = {**self._targets.current, **self._targets.late}
        unmatched = list(known.values())
        matches = []
        for affinity in (self._overlap, self._kinship):
            pairs = [
                (affinity(target, found, shot), target, found)
                for target in unmatched
                for found in free
                if target.class_id in ("", found.class_id) or not target.confirmed
            ]
            for strength, target, found in sorted(pairs, key=lambda pair: -pair[0]):
                if strength > 0 and target in unmatched and found in free:
                    unmatched.remove(target)
                    free.remove(found)
                    matches.append((target, found))

        for target, found in matches:
            self._confirm(target, found, shot)
        self._lose_forgotten(unmatched, shot)
        self._previous = [(found.box, target.id) for target, found in matches]
        for found in free:
            self._previous.append((found.box, self._start(found, shot)))
        self._targets.fill_primary()

    def _wanted(self, detections: Iterable[Detected], size: tuple[int, int]) -> list[Detected]:
        settings = self._targets.settings
        classes = {name.strip().lower() for name in settings.detector_classes.split(",")} - {""}
        wanted = []
        for found in detections:
            if found.score >= settings.detector_min_score and (
                not classes or found.class_id.lower() in classes
            ):
                try:
                    wanted.append(found._replace(box=checked_box(found.box, *size)))
                except ValueError:
                    continue  # One box off the frame must not cost the others.
        return sorted(wanted, key=lambda found: -found.score)[:_MOST_DETECTIONS]

    def _overlap(self, target: Target, found: Detected, shot: Shot) -> float:
        then = target.track.estimate_at(shot)
        if target.lost or not then.visible:
            return 0.0
        return then.box.overlap(found.box) - _SAME_OBJECT

    def _kinship(self, target: Target, found: Detected, shot: Shot) -> float:
        """Positive if this may be a target that its track has missed: it is near, or alike."""
        if not target.confirmed or self._was_another(target, found):
            return 0.0
        places = (target.confirmed[0], target.track.estimate_at(shot).box)
        distance = min(_distance(place, found.box) for place in places)
        if distance < _REACH:
            return 1 + _REACH - distance
        tracker, frame = target.track.tracker, shot.read()
        if target.lost or frame_size(frame) != target.track.size:
            return 0.0
        score = tracker.assess(frame, found.box)
        return score if score >= tracker.config.min_score else 0.0

    def _was_another(self, target: Target, found: Detected) -> bool:
        """Whether the last message had something else nearer to this box than the target."""
        assert target.confirmed
        own = _distance(target.confirmed[0], found.box)
        return any(
            _distance(box, found.box) < min(own, _REACH)
            for box, id in self._previous
            if id != target.id
        )

    def _confirm(self, target: Target, found: Detected, shot: Shot) -> None:
        then = target.track.estimate_at(shot)
        overlap = then.box.overlap(found.box)
        other_class = target.class_id not in ("", found.class_id)
        if not target.confirmed and (overlap < _SAME_AS_CHOSEN or other_class):
            return
        if target.id in self._targets.late:
            return
        target.confirmed = (found.box, shot.arrival)
        target.class_id = found.class_id
        if target.lost or not then.visible or overlap < _NO_DRIFT:
            self._targets.correct(target, shot, found.box)

    def _lose_forgotten(self, unmatched: list[Target], shot: Shot) -> None:
        """The tracker would follow one false detection for ever."""
        timeout = self._targets.settings.lost_timeout
        for target in unmatched:
            if target.by_person or target.lost or not target.confirmed:
                continue
            if timeout and shot.arrival - target.confirmed[1] > timeout:
                self._targets.lose(target, f"the detector has not seen it for {timeout:g} s")

    def _start(self, found: Detected, shot: Shot) -> str | None:
        if not self._targets.has_room:
            return None
        target = self._targets.start(shot, found.box, "", found.class_id, by_person=False)
        target.confirmed = (found.box, shot.arrival)
        return target.id


def _distance(a: Box, b: Box) -> float:
    return math.dist(a.centre, b.centre) / max(a.side, b.side)

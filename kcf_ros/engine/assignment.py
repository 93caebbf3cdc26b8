"""What a detector's message does: every target observes it, and what nobody claims starts one."""

from __future__ import annotations

from collections.abc import Iterator

from ..core.pose import Pose
from ..core.tracking.types import SAME_BOX, SAME_PLACE, Observation
from .history import HeldFrame, History
from .inputs import Detection
from .report import DetectorBox
from .target import Chooser, Target
from .targets import Targets


class Assignment:
    def __init__(self, targets: Targets, history: History) -> None:
        self._targets, self._history = targets, history
        # The latest message's frame and boxes.
        self.latest: tuple[HeldFrame, list[DetectorBox]] | None = None
        self._last_number = -1

    def take(self, held: HeldFrame, found: list[Detection], now: float) -> Iterator[None]:
        """It yields between short pieces of work, in which frames and commands may come."""
        targets = self._targets
        everyone = [each for each in (*targets.everyone, *targets.dropped) if each.track.is_running]
        owners = _reported_on(everyone, held, found)
        # A message that comes twice, or after a later one, is no news to a track.
        if held.number > self._last_number:
            self._last_number = held.number
            yield from self._show(everyone, held, found, owners)
        for owner in owners.values():
            owner.detected_at = now

        followed = [box for target in everyone for box in target.track.places_at(held)]
        for index, (box, class_id, _) in enumerate(found):
            if not targets.has_room or not targets.knows_whereabouts_at(held):
                break
            if index not in owners and all(box.overlap(other) <= SAME_BOX for other in followed):
                owners[index] = targets.start(held, box, Chooser.DETECTOR, "", class_id)
                owners[index].detected_at = now
                followed.append(box)
                yield
        ids = {index: each.id for index, each in owners.items() if each not in targets.dropped}
        self.latest = (
            held,
            [DetectorBox(*each[:2], ids.get(at, "")) for at, each in enumerate(found)],
        )

    def _show(
        self,
        everyone: list[Target],
        held: HeldFrame,
        found: list[Detection],
        owners: dict[int, Target],
    ) -> Iterator[None]:
        """To each target in turn. One that knows a box by the operator's framing joins `owners`."""
        free = [
            Observation(Pose.of(each.box), label=each.class_id, number=index)
            for index, each in enumerate(found)
        ]
        taken = [each._replace(taken=True) for each in free]
        for target in everyone:
            observations = [
                (free if owners.get(index, target) is target else taken)[index]
                for index in range(len(found))
            ]
            index = target.track.take_detections(self._history, held, observations)
            if index is not None:
                owners[index] = target
            yield


def _reported_on(
    targets: list[Target], held: HeldFrame, found: list[Detection]
) -> dict[int, Target]:
    """By a detection's index, the target that was reported on it. One box serves one target."""
    claims = []
    for order, target in enumerate(targets):
        if (then := target.track.estimate_at(held)).visible:
            overlaps = ((then.box.overlap(each.box), index) for index, each in enumerate(found))
            claims += [
                (overlap, index, -order) for overlap, index in overlaps if overlap > SAME_PLACE
            ]
    owners: dict[int, Target] = {}
    for _, index, order in sorted(claims, reverse=True):
        if index not in owners and targets[-order] not in owners.values():
            owners[index] = targets[-order]
    return owners

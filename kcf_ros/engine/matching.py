"""Turn a detector's late boxes into starts and corrections, without changing who a target is."""

from __future__ import annotations

import math

from ..core.box import Box
from .history import HeldFrame
from .inputs import Detection
from .target import Chooser, Phase, Target
from .targets import Targets
from .track import Track

# The overlap at which a detection is of the object that a seen target is on. A person may have
# chosen a part of what the detector sees, so their box is corrected only by a closer one.
_SAME_OBJECT, _SAME_AS_CHOSEN = 0.35, 0.5
# Above this overlap the difference is more likely the detector's noise than the track's drift.
_NO_DRIFT = 0.75
# How far an object moves between detections, in sides of its box.
_REACH = 1.5
# Under any likeness, so that a claim by place yields to one by look.
_BY_PLACE = 0.5
# Judging a look costs about as much as tracking a frame.
_MOST_LOOKS = 8


def match(targets: Targets, held: HeldFrame, detections: list[Detection], now: float) -> None:
    """Compare the detections with the targets as they were on that frame."""
    free, everyone = list(detections), targets.everyone
    seen = [target for target in everyone if _was_seen(target, held)]
    unseen = [target for target in everyone if target not in seen]
    matched = _pair_off([(_overlap(t, each, held), t, each) for t in seen for each in free], free)
    returns = [
        (_claim(target, each, held), target, each)
        for target in unseen
        for each in _candidates(target, free)
    ]
    matched |= _pair_off(returns, free)

    for target, each in matched.items():
        _confirm(targets, target, each, held, now)
    for each in free:
        if targets.has_room:
            started = targets.start(held, each.box, Chooser.DETECTOR, "", each.class_id)
            started.detected_at, matched[started] = now, each
            seen.append(started)
    for target in targets.everyone:
        others = [each.box for each in detections if each is not matched.get(target)]
        if target not in seen:
            others = [box for box in others if _is_bystander(target, box)]
        target.bystanders = others or target.bystanders


def _pair_off(
    pairs: list[tuple[float, Target, Detection]], free: list[Detection]
) -> dict[Target, Detection]:
    """The strongest positive pairs first. Their detections leave `free`."""
    matched = {}
    for strength, target, each in sorted(pairs, key=lambda pair: -pair[0]):
        if strength > 0 and target not in matched and each in free:
            matched[target] = each
            free.remove(each)
    return matched


def _was_seen(target: Target, held: HeldFrame) -> bool:
    return target.phase is not Phase.LOST and target.track.estimate_at(held).visible


def _overlap(target: Target, each: Detection, held: HeldFrame) -> float:
    # A person's name for the class need not be the detector's.
    if target.detected_at is not None and not _same_class(target, each):
        return 0.0
    return target.track.estimate_at(held).box.overlap(each.box) - _SAME_OBJECT


def _candidates(target: Target, free: list[Detection]) -> list[Detection]:
    possible = [e for e in free if _same_class(target, e) and not _is_bystander(target, e.box)]
    return sorted(possible, key=lambda each: _distance(target.track.seen_box, each.box))[
        :_MOST_LOOKS
    ]


def _claim(target: Target, each: Detection, held: HeldFrame) -> float:
    """Positive if it is the unseen target: by its look or, for the detector's own, its place."""
    likeness = target.track.likeness(held, each.box)
    if likeness or target.chosen_by is Chooser.PERSON or target.phase is Phase.LOST:
        return likeness
    places = (target.track.seen_box, target.track.estimate_at(held).box)
    nearness = 1 - min(_distance(place, each.box) for place in places) / _REACH
    return nearness * _BY_PLACE


def _confirm(
    targets: Targets, target: Target, each: Detection, held: HeldFrame, now: float
) -> None:
    then, seen = target.track.estimate_at(held), _was_seen(target, held)
    overlap = then.box.overlap(each.box)
    careful = seen and target.chosen_by is Chooser.PERSON
    if careful and (overlap < _SAME_AS_CHOSEN or not _same_class(target, each)):
        return
    target.detected_at, target.class_id = now, each.class_id
    # A track that is catching up will be right sooner than a newer correction.
    busy = target.phase is Phase.STARTING or target.correction
    if busy or held.number < target.track.first_number or (seen and overlap >= _NO_DRIFT):
        return
    # A new model of a chosen target that is half hidden would learn what hides it.
    if not careful or target.track.was_in_full_view(held):
        target.correction = Track(held, each.box, targets.config)


def _same_class(target: Target, each: Detection) -> bool:
    return target.class_id.lower() in ("", each.class_id.lower())


def _is_bystander(target: Target, box: Box) -> bool:
    own = _distance(target.track.seen_box, box)
    return any(_distance(other, box) < min(own, _REACH) for other in target.bystanders)


def _distance(a: Box, b: Box) -> float:
    return math.dist(a.centre, b.centre) / max(a.side, b.side)

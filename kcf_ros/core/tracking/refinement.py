"""The best candidate's size, shape and angle."""

from __future__ import annotations

from ..filter.alignment import refine, resized
from ..filter.descriptor import BRIGHTNESS, EDGES, RECENT, USUAL, compare, describe
from ..frame import Frame, frame_size
from ..pose import Pose
from .appearance import Model
from .features import Candidate
from .tune import T

# Radians: the turn that is tried, and the tilt within which a target is drawn upright.
_TURN, _NEARLY_UPRIGHT = T("turn", 0.16), 0.3
# A turn is tried once the shape matches this much worse than usual. It must win so much back, and
# far more to leave upright, since an arm or a passer-by fits a tilted box a little better too.
_MISMATCH, _TO_TURN, _TO_TILT = T("mismatch", 0.03), T("worth", 0.03), T("tilt", 0.1)


def refined(
    frame: Frame, best: Candidate, score: float, model: Model, last: Pose
) -> Pose:
    """`last` is the pose last seen. Without the setting `scale`, only the angle is followed."""
    pose, size = best.location.pose, frame_size(frame)
    if not model.config.scale:
        pose = pose._replace(width=last.width, height=last.height)
    else:
        templates = model.gallery.templates
        pose = refine(pose, best.descriptor[0], templates, best.compared.templates, score ** T("sizegain", 1.), size)
        if score < T("pull", 0.2):
            # On background the size would wander off, so it is drawn back to the last one seen.
            across, down = (last.width / pose.width) ** 0.1, (last.height / pose.height) ** 0.1
            pose = resized(pose, across, down, size)
    usual = model.usual or best.baselines
    is_off = best.baselines.shape < usual.shape - _MISMATCH
    if score > T("turnscore", 0.5) and (is_off or 0 < abs(pose.angle) < _NEARLY_UPRIGHT):
        return pose.turned(_turn(frame, best, model))
    return pose


def _turn(frame: Frame, best: Candidate, model: Model) -> float:
    pose = best.location.pose
    turns, margins = [-_TURN, _TURN], [_TO_TURN] * 2
    if abs(pose.angle) < _NEARLY_UPRIGHT:
        margins = [_TO_TILT] * 2
    if 0 < abs(pose.angle) < _NEARLY_UPRIGHT:
        turns[pose.angle < 0], margins[pose.angle < 0] = -pose.angle, -T("right", 0.03)
    descriptors = describe(frame, [pose.turned(turn) for turn in turns])
    compared = compare(descriptors, model.gallery.templates[: USUAL + 1]).tolist()
    pairs = zip(compared, margins, strict=True)
    gains = [_match(each) - _match(best.compared.templates) - margin for each, margin in pairs]
    return turns[gains.index(max(gains))] if max(gains) > 0 else 0.0


def _match(compared: list[list[float]]) -> float:
    return sum(compared[row][EDGES] + compared[row][BRIGHTNESS] / 3 for row in (RECENT, USUAL)) / 2

"""The best candidate's size, shape and angle."""

from __future__ import annotations

from ..filter.alignment import refine, resized
from ..filter.descriptor import BRIGHTNESS, EDGES, compare, describe
from ..frame import Frame, frame_size
from ..pose import Pose
from .appearance import Model
from .features import Candidate
from .tune import T

# Radians: the turn that is tried, and the tilt within which a target is drawn upright.
_TURN, _NEARLY_UPRIGHT = 0.16, 0.3
# A turn is tried once the shape matches this much worse than usual. It must win so much back, and
# far more to leave upright, since an arm or a passer-by fits a tilted box a little better too.
_MISMATCH, _TO_TURN, _TO_TILT = 0.03, T("worth", 0.01), T("tilt", 0.07)
# Upright is taken at this much of a loss. A box with a lower score than the second is not turned.
_TO_RIGHT, _WORTH_TURNING = 0.03, 0.5


def refined(
    frame: Frame, best: Candidate, score: float, model: Model, last: Pose
) -> Pose:
    """`last` is the pose last seen. Without the setting `scale`, only the angle is followed."""
    pose, size = best.location.pose, frame_size(frame)
    if not model.config.scale:
        pose = pose._replace(width=last.width, height=last.height)
    else:
        templates = model.gallery.templates
        pose = refine(pose, best.descriptor[0], templates, best.compared.templates, score ** 2, size)
        if score < 0.4:
            # On background the size would wander off, so it is drawn back to the last one seen.
            across, down = (last.width / pose.width) ** 0.1, (last.height / pose.height) ** 0.1
            pose = resized(pose, across, down, size)
    usual = model.usual or best.baselines
    is_off = best.baselines.shape < usual.shape - _MISMATCH
    if score > _WORTH_TURNING and (is_off or pose.angle):
        return pose.turned(_turn(frame, best, model))
    return pose


def _turn(frame: Frame, best: Candidate, model: Model) -> float:
    pose = best.location.pose
    turns, margins = [-_TURN, _TURN], [_TO_TURN] * 2
    if abs(pose.angle) < _NEARLY_UPRIGHT:
        margins = [_TO_TILT] * 2
        if pose.angle:
            turns[pose.angle < 0], margins[pose.angle < 0] = -pose.angle, -_TO_RIGHT
    descriptors = describe(frame, [pose.turned(turn) for turn in turns])
    pairs = zip(compare(descriptors, model.gallery.templates).tolist(), margins, strict=True)
    gains = [_match(each) - _match(best.compared.templates) - margin for each, margin in pairs]
    return turns[gains.index(max(gains))] if max(gains) > 0 else 0.0


def _match(templates: list[list[float]]) -> float:
    """The first template has a say, or the others would learn each small turn and lag behind."""
    return sum([each[EDGES] + each[BRIGHTNESS] / 3 for each in templates]) / len(templates)

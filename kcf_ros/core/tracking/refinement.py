"""The best candidate's size, shape and angle."""

from __future__ import annotations

from ..filter.alignment import refine, resized
from ..filter.descriptor import BRIGHTNESS, EDGES, RECENT, USUAL, compare, describe
from ..frame import Frame, frame_size
from ..pose import Pose
from .appearance import Model
from .features import Candidate
from .tune import T

# Radians: the turn that is tried, and the tilt that is taken for none.
_TURN, _UPRIGHT = T("turn", 0.14), 0.05
# A turn is tried once the shape matches this much worse than usual. It must win this much back,
# unless it is towards upright.
_MISMATCH, _WORTH_A_TURN = T("mismatch", 0.02), T("worth", 0.03)


def refined(frame: Frame, best: Candidate, score: float, model: Model, last: Pose, scale: bool) -> Pose:
    """`last` is the pose last seen. Without `scale`, only the angle is followed."""
    pose, size = best.location.pose, frame_size(frame)
    if not scale:
        pose = pose._replace(width=last.width, height=last.height)
    else:
        templates = model.gallery.templates
        pose = refine(pose, best.descriptor[0], templates, best.compared.templates, score**2, size)
        if score < 0.5:
            # On background the size would wander off, so it is drawn back to the last one seen.
            across, down = (last.width / pose.width) ** 0.1, (last.height / pose.height) ** 0.1
            pose = resized(pose, across, down, size)
    usual = model.usual or best.baselines
    is_off = best.baselines.shape < usual.shape - _MISMATCH or best.hypothesis.motion.spin
    if is_off and score > T("turnscore", 0.3):
        pose = pose.turned(_turn(frame, best, model))
    return pose._replace(angle=0.0) if 0 < abs(pose.angle) < _UPRIGHT * T("snap", 0.2) else pose


def _turn(frame: Frame, best: Candidate, model: Model) -> float:
    pose = best.location.pose
    turns = [pose.turned(-_TURN), pose.turned(_TURN)]
    compared = compare(describe(frame, turns), model.gallery.templates[: USUAL + 1]).tolist()
    left, right, straight = (
        sum(rows[row][EDGES] + rows[row][BRIGHTNESS] / 3 for row in (RECENT, USUAL)) / 2
        for rows in (*compared, best.compared.templates)
    )
    turn = _TURN if right > left else -_TURN
    rights_it = abs(pose.angle + turn / 2) < abs(pose.angle) < 3 * _TURN
    if max(left, right) - straight < (0 if rights_it else _WORTH_A_TURN):
        return 0.0
    return -pose.angle if rights_it and abs(pose.angle) < _TURN else turn

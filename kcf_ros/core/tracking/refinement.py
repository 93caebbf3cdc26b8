"""The best candidate's size, shape and angle."""

from __future__ import annotations

from ..box import clip
from ..filter.alignment import refine, resized
from ..filter.descriptor import BRIGHTNESS, EDGES, compare, describe
from ..frame import Frame, frame_size
from ..pose import Pose
from .appearance import Model
from .features import Candidate

# Radians: the turn that is tried, the least that is taken, and the tilt within which a target is
# drawn upright.
_TURN, _SLIGHTEST, _NEARLY_UPRIGHT = 0.16, 0.025, 0.3
# An upright box is tried at a tilt once its shape matches this much worse than usual. The tilt must
# win far more back, since an arm or a passer-by fits a tilted box a little better too.
_MISMATCH, _TO_TILT = 0.03, 0.07
# Upright is taken at this much of a loss.
_TO_RIGHT = 0.03
_FLATTEST = 0.1
# Scores: under the first the size is drawn back, and under the second the angle is left alone.
_WORTH_SIZING, _WORTH_TURNING = 0.4, 0.5


def refined(frame: Frame, best: Candidate, score: float, model: Model, last: Pose) -> Pose:
    """`last` is the pose last seen. Without the setting `scale`, only the angle is followed."""
    pose, size = best.location.pose, frame_size(frame)
    if not model.config.scale:
        pose = pose._replace(width=last.width, height=last.height)
    else:
        templates = model.gallery.templates
        pose = refine(pose, best.descriptor[0], templates, best.compared.templates, score**2, size)
        if score < _WORTH_SIZING:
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
    turns, is_tilted = [-_TURN, _TURN], abs(pose.angle) >= _NEARLY_UPRIGHT
    if pose.angle and not is_tilted:
        turns[pose.angle < 0] = -pose.angle
    compared = compare(
        describe(frame, [pose.turned(turn) for turn in turns]), model.gallery.templates
    )
    gains = [_match(each) - _match(best.compared.templates) for each in compared.tolist()]
    if is_tilted:
        # To the top of the parabola through the three matches.
        turn = _TURN * (gains[1] - gains[0]) / max(-sum(gains), _FLATTEST)
        return clip(turn, -_TURN, _TURN) if abs(turn) > _SLIGHTEST else 0.0
    margins = [-_TO_RIGHT if turn == -pose.angle else _TO_TILT for turn in turns]
    gain, turn = max(
        (gain - margin, turn) for gain, margin, turn in zip(gains, margins, turns, strict=True)
    )
    return turn if gain > 0 else 0.0


def _match(templates: list[list[float]]) -> float:
    """The first template has a say, or the others would learn each small turn and lag behind."""
    return sum([each[EDGES] + each[BRIGHTNESS] / 3 for each in templates]) / len(templates)

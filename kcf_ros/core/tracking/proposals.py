"""Where the target may be on this frame. Nothing here has a side effect."""

from __future__ import annotations

from ..filter.alignment import resized
from ..frame import Size
from ..pose import Pose
from .camera_motion import CameraMotion
from .motion import Motion
from .state import SAME_PLACE, Hypothesis, LastSeen, Status, TrackState

# The overlap at which the filter finds from one box what it would from the other.
_WITHIN_REACH = 0.55
# From this overlap on, a place has been proposed already.
_PROPOSED = 0.45
# Under this score, a hypothesis is not worth following.
_HOPELESS = 0.05
# A returning hypothesis is also tried at this many times its size, larger and smaller in turn. Any
# other would shrink to the part of a target that first comes out from a cover.
_SIZE_STEP = 1.2
# A target that has not been seen is first looked for at this share of the frame.
_FIRST_SIZE = 1 / 3


def first_guess(shape: Pose, size: Size) -> Pose:
    zoom = _FIRST_SIZE * min(size[0] / shape.width, size[1] / shape.height)
    return Pose(complex(*size) / 2, max(zoom * shape.width, 4), max(zoom * shape.height, 4))


def carried(pose: Pose, camera: CameraMotion, size: Size) -> Pose:
    """With the scene, but not past the sizes that can be tracked."""
    moved = camera.carry(pose)
    if camera.gain == 1:
        return moved
    zoom = abs(camera.gain)
    return resized(moved._replace(width=pose.width, height=pose.height), zoom, zoom, size)


def predict(state: TrackState, camera: CameraMotion, seconds: float, size: Size) -> TrackState:
    """The state, with what stands in the scene moved along with it. While the target is unseen,
    its last place is a hypothesis.
    """
    dt = seconds - state.seconds
    hypotheses = [
        each._replace(
            pose=carried(each.pose, camera, size), motion=each.motion.predicted(camera, dt)
        )
        for each in state.hypotheses
    ]
    last = _predicted(state.last_seen, camera, dt, size)
    state = state._replace(
        seconds=seconds, hypotheses=tuple(hypotheses), last_seen=last, camera=camera, dt=dt
    )
    if state.status is Status.TRACKING:
        return state
    return state.with_hypothesis(last.pose)


def _predicted(last: LastSeen, camera: CameraMotion, dt: float, size: Size) -> LastSeen:
    if last.scene_lost or not camera.match:
        # Whatever moves now may be other scenery, so the place in the frame is the best guess.
        pose = carried(last.pose, camera, size) if camera.is_jump else last.pose
        pose = pose._replace(centre=last.in_frame.centre)
        return LastSeen(last.seconds, pose, last.in_frame, Motion(pose.centre), scene_lost=True)
    pose, motion = carried(last.pose, camera, size), last.motion.predicted(camera, dt)
    return LastSeen(last.seconds, pose, last.in_frame, motion)


def propose(state: TrackState, before: Pose, size: Size) -> list[tuple[Hypothesis, Pose]]:
    """Hypotheses of the predicted state, each with a pose to start the filter from.

    `before` is the best one's pose before the camera carried it.
    """
    best, last, dt, proposals = state.best, state.last_seen, state.dt, []
    if best.score >= _HOPELESS or best.pose.overlap(last.pose) > SAME_PLACE:
        in_scene = best.motion.advance(best.pose, dt).kept_in(*size)
        # The camera's motion may be mistaken, and the camera may go with the target.
        is_jump = state.camera.is_jump
        in_frame = (before if is_jump else in_scene)._replace(
            centre=before.centre + best.motion.step_in_frame(dt)
        )
        proposals.append((best, in_frame.kept_in(*size)))
        if is_jump or in_scene.overlap(in_frame) < _WITHIN_REACH:
            proposals.append((best, in_scene))
        elif state.awaits_return and best.score >= _HOPELESS:
            zoom = _SIZE_STEP ** (1 if best.age % 2 else -1)
            proposals.append((best, resized(proposals[0][1], zoom, zoom, size)))
    # A place that is proposed twice keeps its first proposal, which has the longer past.
    for hypothesis in state.hypotheses[1:]:
        pose = hypothesis.motion.advance(hypothesis.pose, dt).kept_in(*size)
        if all(pose.overlap(known) < _PROPOSED for _, known in proposals):
            proposals.append((hypothesis, pose))
    return proposals or [(best, best.pose.kept_in(*size))]

"""Where the target may be on this frame. Nothing here has a side effect."""

from __future__ import annotations

from collections.abc import Iterator

from ..filter.alignment import resized
from ..frame import Size
from ..pose import Pose
from .camera_motion import CameraMotion
from .motion import Motion
from .types import SAME_PLACE, Hypothesis, LastSeen, Status, TrackState

# The overlap at which the filter finds from one box what it would from the other.
_WITHIN_REACH = 0.55
# From this overlap on, a place has been proposed already.
_PROPOSED = 0.45
# Under this score, a hypothesis is not worth following.
_HOPELESS = 0.05
# Seconds for which a hidden target is looked for on its course.
_COASTING = 1.5


def carried(pose: Pose, camera: CameraMotion, size: Size) -> Pose:
    """With the scene, but not past the sizes that can be tracked."""
    moved = camera.carry(pose)
    if camera.gain == 1:
        return moved
    zoom = abs(camera.gain)
    return resized(moved._replace(width=pose.width, height=pose.height), zoom, zoom, size)


def predict(state: TrackState, camera: CameraMotion, seconds: float, size: Size) -> TrackState:
    """The state, with what stands in the scene moved along with it."""
    dt = seconds - state.seconds
    hypotheses = [
        each._replace(
            pose=carried(each.pose, camera, size), motion=each.motion.predicted(camera, dt)
        )
        for each in state.hypotheses
    ]
    last_seen = last_sure = _predicted(state.last_seen, camera, dt, size)
    if state.last_sure is not state.last_seen:
        last_sure = _predicted(state.last_sure, camera, dt, size)
    return TrackState(
        seconds,
        state.status,
        tuple(hypotheses),
        last_seen,
        last_sure,
        camera,
        dt,
        state.elsewhere,
        state.runner_up,
    )


def _predicted(last: LastSeen, camera: CameraMotion, dt: float, size: Size) -> LastSeen:
    if last.astray or not camera.match:
        # Whatever moves now may be other scenery, so the place in the frame is the best guess.
        pose = carried(last.pose, camera, size) if camera.is_jump else last.pose
        pose = pose._replace(centre=last.in_frame.centre)
        return LastSeen(last.seconds, pose, last.in_frame, Motion(pose.centre), astray=True)
    pose, motion = carried(last.pose, camera, size), last.motion.predicted(camera, dt)
    return LastSeen(last.seconds, pose, last.in_frame, motion)


def propose(
    state: TrackState, before: Pose, ids: Iterator[int], size: Size
) -> list[tuple[Hypothesis, Pose]]:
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
    others = [(each, each.motion.advance(each.pose, dt)) for each in state.hypotheses[1:]]
    if state.status is not Status.TRACKING:
        # The last place and its course take turns.
        pose, id = last.pose, next(ids)
        if state.time_unseen < _COASTING and round(state.time_unseen / dt) % 2:
            pose = pose._replace(centre=last.motion.position)
        others.append((Hypothesis(id, pose, Motion(pose.centre), evidence=state.elsewhere), pose))
    # A place that is proposed twice keeps its first proposal, which has the longer past.
    for hypothesis, pose in others:
        pose = pose.kept_in(*size)
        if all(pose.overlap(known) < _PROPOSED for _, known in proposals):
            proposals.append((hypothesis, pose))
    return proposals or [(best, best.pose.kept_in(*size))]

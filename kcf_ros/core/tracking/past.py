"""A track's recent states, against which a late observation is matched."""

from __future__ import annotations

from collections import deque

from ..pose import Pose
from .types import REMEMBERED, TrackState

# Seconds. A frame that is further than this from any keyframe has been forgotten.
_NEAR = 0.2
_SAME_TIME = 1e-4


class Past:
    def __init__(self, first: TrackState) -> None:
        self._states = deque([first], maxlen=REMEMBERED)
        # The best hypothesis's pose on each frame between keyframes, with its time.
        self._between: deque[tuple[float, Pose]] = deque(maxlen=REMEMBERED)

    @property
    def latest(self) -> TrackState:
        return self._states[-1]

    def append(self, state: TrackState) -> None:
        self._states.append(state)

    def append_between(self, seconds: float, pose: Pose) -> None:
        self._between.append((seconds, pose))

    def at(self, seconds: float, keyframe: TrackState) -> TrackState:
        """The nearest keyframe's state, with the best hypothesis where it was at that very time."""
        for time, pose in reversed(self._between):
            if time < seconds - _SAME_TIME:
                break
            if time < seconds + _SAME_TIME:
                best, *others = keyframe.hypotheses
                return keyframe._replace(hypotheses=(best._replace(pose=pose), *others))
        return keyframe

    def amend(self, state: TrackState, keyframes_ago: int = 0) -> None:
        self._states[-1 - keyframes_ago] = state

    def since(self, seconds: float) -> list[TrackState]:
        """From the keyframe that is nearest to that time; none if it has been forgotten."""
        states: list[TrackState] = []
        for state in reversed(self._states):
            if states and states[-1].seconds - seconds < seconds - state.seconds:
                break
            states.append(state)
        return states[::-1] if states[-1].seconds - seconds < _NEAR else []


def carried_through(pose: Pose, states: list[TrackState]) -> Pose:
    """From the first of these states to the last, as if it stood in the scene."""
    for state in states[1:]:
        pose = state.camera.carry(pose)
    return pose

"""A track's recent frames, against which a late observation is matched."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from ..pose import Pose
from .camera_motion import CameraMotion
from .types import Hypothesis, TrackState

# For so many frames, an observation may come late.
_REMEMBERED = 256
# Seconds. A time that is further than this from any frame has been forgotten.
_NEAR = 0.2


class _Entry(NamedTuple):
    seconds: float
    keyframe: TrackState
    # Between keyframes, where the filter has taken the best hypothesis.
    pose: Pose | None = None

    @property
    def state(self) -> TrackState:
        if self.pose is None:
            return self.keyframe
        best, *others = self.keyframe.hypotheses
        hypotheses = best._replace(pose=self.pose), *others
        return self.keyframe._replace(
            seconds=self.seconds, hypotheses=hypotheses, camera=CameraMotion()
        )


class History:
    def __init__(self, first: TrackState) -> None:
        # As of the last keyframe, with all that has been observed since.
        self.state = first
        self._entries = deque([_Entry(first.seconds, first)], maxlen=_REMEMBERED)

    def append(self, state: TrackState) -> None:
        self.state = state
        self._entries.append(_Entry(state.seconds, state))

    def append_between(self, seconds: float, pose: Pose) -> None:
        self._entries.append(_Entry(seconds, self.state, pose))

    def amend(self, state: TrackState) -> None:
        self.state, self._entries[-1] = state, self._entries[-1]._replace(keyframe=state)

    def add(self, hypotheses: Sequence[Hypothesis], frames_ago: int) -> None:
        """To an earlier frame, so that another scan of that frame finds them."""
        seconds, state, pose = self._entries[-1 - frames_ago]
        state = state._replace(hypotheses=(*state.hypotheses, *hypotheses))
        self._entries[-1 - frames_ago] = _Entry(seconds, state, pose)

    def earlier(self, frames: int) -> TrackState:
        """So many frames ago, or else the oldest."""
        return self._entries[max(len(self._entries) - 1 - frames, 0)].state

    def since(self, seconds: float) -> list[TrackState]:
        """From the frame that is nearest to that time; none if it has been forgotten."""
        entries: list[_Entry] = []
        for entry in reversed(self._entries):
            if entries and entries[-1].seconds - seconds < seconds - entry.seconds:
                break
            entries.append(entry)
        is_known = entries[-1].seconds - seconds < _NEAR
        return [entry.state for entry in reversed(entries)] if is_known else []


def carried_through(pose: Pose, states: list[TrackState]) -> Pose:
    """From the first of these states to the last, as if it stood in the scene."""
    for state in states[1:]:
        pose = state.camera.carry(pose)
    return pose

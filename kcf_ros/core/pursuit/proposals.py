"""Where the target may be on this frame. No source knows of another, or changes anything."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable

from ..box import Box, clip, kept_in
from ..filter.alignment import resized
from .camera import CameraChange
from .state import SAME_BOX, SAME_PLACE, Hypothesis, State

Size = tuple[int, int]
Source = Callable[[State, CameraChange, Size], Hypothesis | None]

# The share of its move that a target is expected to repeat, and the growth that is only noise.
_REPEATED, _STEADY_SIZE = 0.9, 0.003
# The overlap at which the filter finds from one box what it would from the other.
_WITHIN_REACH = 0.6
# Under this score, the best guess is not worth following.
_HOPELESS = 0.05


def predict(state: State, camera: CameraChange, size: Size) -> State:
    """The state, with what stands in the scene moved along with it."""
    followed, other, in_scene, in_frame, on_course, course = state[:6]
    return State(
        _with_wake(followed, camera.carry(followed.wake or followed.box)),
        other and _with_wake(carried(other, camera, size), camera.carry(other.wake or other.box)),
        camera.carry(in_scene),
        in_frame,
        camera.carry(on_course).moved(*course),
        *state[5:],
    )


def _with_wake(place: Hypothesis, wake: Box) -> Hypothesis:
    return Hypothesis(*place[:6], wake, place.opinion, place.support)


def by_own_motion(state: State, camera: CameraChange, size: Size) -> Hypothesis | None:
    followed, (dx, dy), growth = state.followed, state.move, state.growth
    if state.score < _HOPELESS and followed.box.overlap(state.last_in_scene) < SAME_PLACE:
        return None
    factor = math.exp(growth - clip(growth, -_STEADY_SIZE, _STEADY_SIZE))
    box = kept_in(followed.box.moved(_REPEATED * dx, _REPEATED * dy), *size)
    return Hypothesis(box if factor == 1 else resized(box, factor, factor, size), *followed[1:])


def by_camera_motion(state: State, camera: CameraChange, size: Size) -> Hypothesis | None:
    box = state.followed.box
    moved = camera.carry(box)
    if camera.zoom == 1 and (
        moved.overlap(box) > _WITHIN_REACH or moved.overlap(box.moved(*state.move)) > _WITHIN_REACH
    ):
        return None
    return carried(state.followed, camera, size)


def as_challenger(state: State, camera: CameraChange, size: Size) -> Hypothesis | None:
    return state.challenger


def at_last_place(state: State, camera: CameraChange, size: Size) -> Hypothesis | None:
    if not state.unseen:
        return None
    box = Box.around(*state.last_in_scene.centre, *state.last_in_frame[2:])
    return Hypothesis(kept_in(box, *size), support=state.support_elsewhere)


SOURCES: tuple[Source, ...] = (by_own_motion, by_camera_motion, as_challenger, at_last_place)


def distinct(proposals: Iterable[Hypothesis | None]) -> list[Hypothesis]:
    """A place that is proposed twice keeps its first proposal, which has the longer past."""
    kept: list[Hypothesis] = []
    for new in proposals:
        if new and (new.followed or all(new.box.overlap(old.box) < SAME_BOX for old in kept)):
            kept.append(new)
    return kept


def carried(place: Hypothesis, camera: CameraChange, size: Size) -> Hypothesis:
    centred = Box.around(*camera.carry(place.box).centre, *place.box[2:])
    return Hypothesis(kept_in(resized(centred, camera.zoom, camera.zoom, size), *size), *place[1:])

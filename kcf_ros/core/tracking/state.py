"""What a track carries from frame to frame. Times are in seconds."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple

from ..pose import Pose
from .camera_motion import CameraMotion
from .evidence import NO_EVIDENCE, Evidence
from .motion import Motion

# The overlap from which two boxes are on the same thing, and of much the same size too.
SAME_PLACE, SAME_BOX = 0.3, 0.5
# A hypothesis is reported from its second passing score in a row.
CONFIRMED = 2
# Seconds unseen after which the target may have changed its place and size.
A_WHILE = 0.3
# The camera that the rates are for, and the most of its frames from keyframe to keyframe.
FRAMES_A_SECOND, MOST_FRAMES_APART = 30, 3
# Seconds unseen that make a return, even in a known scene.
_LONG = 3.0
# From this continuity on, a box elsewhere is somebody else.
_SURE = 0.9


class Hypothesis(NamedTuple):
    """A thing that may be the target."""

    id: int
    pose: Pose
    motion: Motion
    evidence: Evidence = NO_EVIDENCE
    # On how many frames it has been scored, and on how many in a row it has passed its threshold.
    age: int = 0
    hits: int = 0
    score: float = 0.0
    # From 0 to 1: how surely it is the target just for having been followed without a break. A poor
    # score lowers it at once, and it returns slowly.
    continuity: float = 0.0
    # Running means of its peak's sharpness, and of its similarity to the target's views.
    sharpness: float = 0.0
    similarity: float = 0.0


class Contender(NamedTuple):
    """An unreported hypothesis at its best, with odds that have faded since."""

    odds: float
    id: int
    centre: complex


class Status(enum.Enum):
    TRACKING = enum.auto()
    OCCLUDED = enum.auto()
    # Given up, until something better than colour recognises it.
    LOST = enum.auto()


class LastSeen(NamedTuple):
    seconds: float
    # Carried along with the scene; fixed in the frame, where a camera that follows the target keeps
    # it; and going on as it went.
    pose: Pose
    in_frame: Pose
    motion: Motion
    # Whether registration has been lost since, so that these places say little.
    scene_lost: bool = False

    @classmethod
    def of(cls, hypothesis: Hypothesis, seconds: float) -> LastSeen:
        return cls(seconds, hypothesis.pose, hypothesis.pose, hypothesis.motion)

    def distance(self, centre: complex) -> float:
        """To the nearest of its three places, in its sides."""
        places = self.pose.centre, self.in_frame.centre, self.motion.position
        return min([abs(centre - place) for place in places]) / self.pose.side


class TrackState(NamedTuple):
    seconds: float
    status: Status
    # The best comes first, reported or not.
    hypotheses: tuple[Hypothesis, ...]
    last_seen: LastSeen
    # Since the keyframe before.
    camera: CameraMotion = CameraMotion()
    dt: float = 0.0
    # What a new hypothesis starts with, and the number of ids that have been given.
    elsewhere: Evidence = NO_EVIDENCE
    ids: int = 1
    # The strongest first.
    contenders: tuple[Contender, ...] = ()

    @classmethod
    def seen_at(cls, pose: Pose, seconds: float) -> TrackState:
        best = Hypothesis(
            0, pose, Motion(pose.centre), age=1, hits=CONFIRMED, score=1.0, continuity=1.0
        )
        return cls(seconds, Status.TRACKING, (best,), LastSeen.of(best, seconds))

    @classmethod
    def never_seen(cls, guess: Pose, seconds: float) -> TrackState:
        best = Hypothesis(0, guess, Motion(guess.centre))
        last = LastSeen.of(best, -math.inf)._replace(scene_lost=True)
        return cls(seconds, Status.OCCLUDED, (best,), last)

    @property
    def best(self) -> Hypothesis:
        return self.hypotheses[0]

    @property
    def is_sure(self) -> bool:
        return self.status is Status.TRACKING and self.hypotheses[0].continuity >= _SURE

    @property
    def time_unseen(self) -> float:
        """Up to the last frame that was decided."""
        return 0.0 if self.status is Status.TRACKING else self.seconds - self.last_seen.seconds

    @property
    def awaits_return(self) -> bool:
        """Whether the target may by now be anywhere, at any size."""
        return self.time_unseen > (A_WHILE if self.last_seen.scene_lost else _LONG)

    def with_hypothesis(self, pose: Pose, evidence: Evidence = NO_EVIDENCE) -> TrackState:
        """The new one comes last."""
        new = Hypothesis(self.ids, pose, Motion(pose.centre), self.elsewhere.updated(evidence))
        return self._replace(hypotheses=(*self.hypotheses, new), ids=self.ids + 1)

"""The records that a step passes along. Times are in seconds."""

from __future__ import annotations

import enum
import math
from typing import NamedTuple

import numpy as np

from ..pose import Offset, Pose
from ..recognition.embeddings import Recognition
from .camera_motion import CameraMotion
from .motion import Motion

# The overlap from which two boxes are on the same thing, and of much the same size too.
SAME_PLACE, SAME_BOX = 0.3, 0.5
# From this continuity on, a box elsewhere is somebody else.
SURE = 0.9
# A hypothesis is reported from its second passing score in a row.
CONFIRMED = 2
# Seconds unseen after which the target may have changed its place and size.
A_WHILE = 0.3
# The camera that the rates are for, and the most of its frames from keyframe to keyframe.
FRAMES_A_SECOND, MOST_FRAMES_APART = 30, 3
# For so many frames, an observation may come late.
REMEMBERED = 256


class Source(enum.Enum):
    DETECTOR = enum.auto()
    VERIFIER = enum.auto()
    EMBEDDER = enum.auto()
    REDETECTION = enum.auto()
    # The caller's two ways.
    VOUCH = enum.auto()
    MOVE = enum.auto()


class Observation(NamedTuple):
    """A box that something other than the filter has found."""

    pose: Pose
    # The verifier's or the caller's log-odds, and whether the caller wants the box learned.
    logit: float = 0.0
    teach: bool = False
    # A detection's class, and its place in its message.
    label: str = ""
    number: int = 0
    # Whether another target is known to be there.
    taken: bool = False
    descriptor: np.ndarray | None = None
    # How close its colours are to the target's views.
    similarity: float = 0.0
    embedding: np.ndarray | None = None


class Scan(NamedTuple):
    """All that one source found on one frame. It may come late."""

    source: Source
    seconds: float
    observations: list[Observation]
    # The log-odds that it gives to any other place.
    elsewhere: float = 0.0


class Detected(NamedTuple):
    """What the detector last made of a hypothesis."""

    seconds: float
    is_hit: bool = False
    # The log-odds of its misses in a row, by this detector's record on this target.
    misses: float = 0.0
    # How much closer its detection's colours are to the target's views than any other's are.
    lead: float = 0.0
    other_class: bool = False


class Verified(NamedTuple):
    seconds: float
    logit: float
    # A running mean of it.
    trend: float


class Recognised(NamedTuple):
    """A running mean of what the embedder made of so many of a hypothesis's boxes."""

    seconds: float
    recognition: Recognition
    looks: int


class Vouched(NamedTuple):
    seconds: float
    logit: float


class Evidence(NamedTuple):
    """The latest word of each source."""

    detected: Detected | None = None
    verified: Verified | None = None
    recognised: Recognised | None = None
    vouched: Vouched | None = None
    # The reliability of an embedder that has yet to look at it.
    awaits_embedder: float = 0.0


NO_EVIDENCE = Evidence()


class Hypothesis(NamedTuple):
    """A thing that may be the target, and what it carries from frame to frame."""

    id: int
    pose: Pose
    motion: Motion
    # On how many frames it has been scored, and on how many in a row it has reached `min_score`.
    age: int = 0
    hits: int = 0
    # Its latest score, and the lowest since it was last reported.
    score: float = 0.0
    lowest: float = 0.0
    # From 0 to 1: how surely it is the target just for having been followed without a break. A poor
    # score or a crossing lowers it at once, and it returns slowly.
    continuity: float = 0.0
    # Running means of its peak's sharpness, and of its similarity to the gallery.
    sharpness: float = 0.0
    similarity: float = 0.0
    # From the filter's box to the reported one, which observations have drawn towards theirs.
    correction: Offset | None = None
    evidence: Evidence = NO_EVIDENCE

    @property
    def reported_pose(self) -> Pose:
        return self.correction.apply(self.pose) if self.correction else self.pose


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
    # Whether the scene has been lost since, so that these places say little.
    astray: bool = False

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
    # Since then it may have been following something else.
    last_sure: LastSeen
    # Since the frame before.
    camera: CameraMotion = CameraMotion()
    dt: float = 0.0
    # What a new hypothesis starts with.
    elsewhere: Evidence = NO_EVIDENCE
    # How like the views the likest other thing has lately been, since the track was sure.
    runner_up: float = 0.0

    @classmethod
    def seen_at(cls, pose: Pose, seconds: float) -> TrackState:
        last = LastSeen(seconds, pose, pose, Motion(pose.centre))
        best = Hypothesis(
            0, pose, last.motion, age=1, hits=CONFIRMED, score=1.0, lowest=1.0, continuity=1.0
        )
        return cls(seconds, Status.TRACKING, (best,), last, last)

    @classmethod
    def never_seen(cls, guess: Pose, seconds: float) -> TrackState:
        last = LastSeen(-math.inf, guess, guess, Motion(guess.centre), astray=True)
        return cls(seconds, Status.OCCLUDED, (Hypothesis(0, guess, last.motion),), last, last)

    @property
    def best(self) -> Hypothesis:
        return self.hypotheses[0]

    @property
    def is_sure(self) -> bool:
        return self.status is Status.TRACKING and self.hypotheses[0].continuity >= SURE

    @property
    def time_unseen(self) -> float:
        """Up to the last frame that was decided."""
        return 0.0 if self.status is Status.TRACKING else self.seconds - self.last_seen.seconds

"""What has happened to the target so far, against which a frame's cues are read."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..box import Box
from .camera import Motion
from .cues import resemblance

_USUAL_RATE, _CLUTTER_RATE = 0.05, 0.1
_MOST_LOOK_ALIKES = 4
_OVER_RIVAL = 1.2
# A return must stand out from the time unseen, so that level rises slowly and falls fast.
_UP, _DOWN = 0.02, 0.2
_LOOK_ALIKE_DECAY = 0.97  # for each sweep of the frame
# Inputs of the score, with their signs as in `CUES`.
CONTEXT = {
    "unseen": -1,
    "was_seen": 1,
    "young": 1,
    "since_return": 1,
    "since_jump": -1,
    "distance_in_scene": -1,
    "distance_in_frame": -1,
    "at_last_place": 1,
    "size_change": -1,
    "size_drift": -1,
    "smallness": -1,
    "outside": -1,
    "clutter": -1,
    "lead_over_rival": 1,
    "at_look_alike": -1,
    "far_with_rival": -1,
    "fall_in_spreads": 1,
    "rise": 1,
    "lead_in_search": 1,
    "low_while_unseen": 0,
    "unseen_resemblance": 1,
    "far_resemblance": 0,
}


class LookAlike(NamedTuple):
    box: Box
    resemblance: float


class History:
    def __init__(self, box: Box, cues: np.ndarray, frame_size: tuple[int, int]) -> None:
        self.usual = cues.copy()
        # Where it was last seen: carried along with the scene, and fixed in the frame. A camera
        # that follows the target keeps it at the second.
        self.last_place = self.last_in_frame = box
        self._age = self.unseen = self._since_return = self._since_jump = 0
        # Whether it has been unseen since it was last learned.
        self.interrupted = False
        self.look_alikes: list[LookAlike] = []
        self._first_side, self._frame = box.side, Box(0, 0, *frame_size)
        self._clutter, self._watched, self._averaged = 0.0, 0, 0
        self._usual_resemblance = self._while_unseen = resemblance(cues)
        self._spread = 0.1
        self._searched = 0.0

    def context(self, box: Box, resembles: float) -> list[float]:
        """The values of `CONTEXT` for a box of this resemblance."""
        last, side, inside = self.last_place, box.side, box.intersection(self._frame)
        centre = box.centre
        in_scene = math.log1p(math.dist(centre, last.centre) / last.side)
        in_frame = math.log1p(math.dist(centre, self.last_in_frame.centre) / last.side)
        rival = self.look_alikes[0].resemblance if self.look_alikes else 0.0
        at_look_alike = max(
            (
                like * max(1 - math.dist(centre, at.centre) / side, 0)
                for at, like in self.look_alikes
            ),
            default=0.0,
        )
        nearest = min(in_scene, in_frame)
        return [
            math.log1p(min(self.unseen, 100)),
            not self.unseen,
            math.exp(-self._age / 12),
            math.log1p(min(self._since_return, 100)),
            math.exp(-self._since_jump / 200) if self._since_jump else 0.0,
            in_scene,
            in_frame,
            math.exp(-3 * nearest),
            abs(math.log(side / last.side)),
            abs(math.log(side / self._first_side)),
            math.exp(-side / 20),
            1 - inside.width * inside.height / side**2,
            self._clutter,
            resembles - rival,
            at_look_alike,
            min(nearest, 1) * min(max((rival - resembles) * 5 + 1, 0), 1),
            math.asinh((resembles - self._usual_resemblance) / (self._spread + 0.03)),
            resembles - self._while_unseen if self.unseen else 0.0,
            max(resembles - self._searched, -0.05) if self.unseen > 5 else 0.0,
            self._while_unseen - self._usual_resemblance if self.unseen else 0.0,
            resembles - self._usual_resemblance if self.unseen else 0.0,
            min(nearest, 1) * (resembles - self._usual_resemblance),
        ]

    def may_be_another(self, box: Box, resembles: float) -> bool:
        """Away from its last place, the target must look more like itself than all else has."""
        rivals = [at for at, like in self.look_alikes if resembles < like * _OVER_RIVAL]
        if not rivals or box.overlap(self.last_place):
            return False
        return not box.overlap(self.last_in_frame) or any(map(box.overlap, rivals))

    def is_away(self, box: Box) -> bool:
        return not (box.overlap(self.last_place) or box.overlap(self.last_in_frame))

    def note_seen(self, box: Box, frames: int) -> None:
        self._age += frames
        self._since_return = 0 if self.unseen > 2 else self._since_return + frames
        if self.is_away(box):
            self._since_jump = 1
        elif self._since_jump:
            self._since_jump += frames
        self.last_place = self.last_in_frame = box
        self.unseen = 0

    def note_usual(self, cues: np.ndarray, frames: float) -> None:
        self._averaged, self.interrupted = self._averaged + 1, False
        rate = max(_USUAL_RATE * frames, 1 / (self._averaged + 1))
        self._spread += rate * (abs(resemblance(cues) - self._usual_resemblance) - self._spread)
        self.usual += rate * (cues - self.usual)
        self._usual_resemblance = resemblance(self.usual)

    def note_unseen(self, cues: np.ndarray) -> None:
        self._age, self.unseen, self.interrupted = self._age + 1, self.unseen + 1, True
        self._searched = self._searched if self.unseen > 1 else self._clutter
        gap = resemblance(cues) - self._while_unseen
        self._while_unseen += gap * (1 if self.unseen == 1 else _UP if gap > 0 else _DOWN)

    def note_searched(self, cues: np.ndarray) -> None:
        gap = resemblance(cues) - self._searched
        self._searched += gap * (0.1 if gap > 0 else 0.02)

    def note_motion(self, motion: Motion) -> None:
        self.last_place = motion.apply(self.last_place)
        self.look_alikes = [LookAlike(motion.apply(box), like) for box, like in self.look_alikes]
        self._first_side *= motion.zoom

    def note_look_alike(self, found: LookAlike, sweep_share: float) -> None:
        """Whatever is seen beside the target is known not to be it."""
        self._watched += 1
        self._clutter += max(_CLUTTER_RATE, 1 / self._watched) * (found.resemblance - self._clutter)
        decay = _LOOK_ALIKE_DECAY**sweep_share
        known = [LookAlike(box, like * decay) for box, like in self.look_alikes]
        kept: list[LookAlike] = []
        for other in sorted([found, *known], key=lambda other: -other.resemblance):
            if all(other.box.overlap(box) < 0.3 for box, _ in kept):
                kept.append(other)
        self.look_alikes = kept[:_MOST_LOOK_ALIKES]

"""Which of a detector's boxes a target is: a belief that is kept from message to message."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..core.box import Box

# The inputs of a step from one guess to one box, and their signs. Their weighted sum is the
# log-odds of that step against the target's staying undetected. docs/detector.md has them.
STEP_INPUTS = {
    "detected": 0,
    "distance": -1,
    "gap": -1,
    "size_change": -1,
    "shape_change": -1,
    "likeness": 1,
    "lead": 1,
    "like_last": 1,
    "place_of_another": -1,
    "like_another": -1,
    "crowded": 0,
    "returning": -1,
    "undetected": 0,
    "filter_score": 1,
    "filter_strayed": -1,
    "filter_missed": 1,
}
# Those that tell the target's boxes from other people's, wherever they are.
APPEARANCE_INPUTS = {"likeness": 1, "lead": 1}
# By part of the model, and then by input.
IdentityWeights = Mapping[str, Mapping[str, float]]
# Views of one person repeat each other, so each counts for this share, up to these log-odds.
_NEWS, _MOST_NEWS = 0.5, 0.5
# A target that turns stays unlike its views for long, which is one doubt and not many. So a guess
# that is detected again keeps only this share of the doubt that it has gathered.
_DOUBT_KEPT = 0.5
_CLEAR_LEAD = 0.2
_COLUMNS = {name: column for column, name in enumerate(STEP_INPUTS)}
# From this probability on, the belief is sure.
SURE = 0.9
_MOST_GUESSES, _FIRST_VIEWS, _OWN_VIEWS, _BYSTANDER_VIEWS = 12, 4, 24, 64
# The overlap from which the filter is on a detection.
ON_BOX = 0.3
_VELOCITY_RATE, _HIT_RATE = 0.5, 0.08
# Seconds for which an undetected target is expected to keep its velocity.
_COASTING = 1.5


class Message(NamedTuple):
    """A detector's boxes on one frame. Rows of `boxes` are a centre, a width and a height."""

    seconds: float
    size: tuple[int, int]
    boxes: np.ndarray
    # The colours of each box's bands, of unit norm; and its largest overlap with another box.
    views: np.ndarray
    crowding: np.ndarray
    # The two boxes of the last message that each is most likely to continue: their numbers, and
    # then their overlaps with it and their closeness to it.
    sources: np.ndarray
    continuity: np.ndarray


class Filtered(NamedTuple):
    """What the target's own tracker had on that frame."""

    box: Box
    log_odds: float
    # Whether it has followed one thing since the last message.
    unbroken: bool


class Belief:
    """Call `weigh` and then `settle` for each message.

    A guess is a box where the target was, its velocity, the time, and a probability. Each message
    takes every guess to every box, or leaves it undetected. The last box is the filter's own.
    """

    def __init__(self, box: Box, view: np.ndarray, seconds: float, detected: bool) -> None:
        self.boxes, self.times = rows_of([box]), np.array([seconds])
        self._velocities, self._chances, self._doubts = np.zeros((1, 2)), np.ones(1), np.zeros(1)
        # Where the filter was at the last message, and which guesses it was on.
        self._filter_was, self._on_filter = self.boxes[0], np.ones(1, bool)
        # Each guess's view, and which box of the last message it is, if any.
        self._last_views, self._numbers = view[None], np.full(1, -1)
        self._views, self._bystanders = view[None], np.zeros((1, len(view)), np.float32)
        # How often the detector finds this target while it is in view, and how often it has.
        self.detection_rate, self.hits = 0.8 if detected else 0.5, int(detected)
        # From the detector's box to the target's.
        self.framing = np.zeros(4)
        self.filter_on_bystander = False
        # Of the last message, for the fit: the inputs, and the box whose view was kept.
        self.inputs = np.zeros(0)
        self.kept: np.ndarray | None = None

    def weigh(
        self,
        message: Message,
        allowed: np.ndarray,
        filtered: Filtered | None,
        weights: IdentityWeights,
    ) -> np.ndarray:
        """The odds that the target is each box. Other targets have not been heard yet."""
        own = rows_of([filtered.box]) if filtered else self.boxes[:1]
        self._message, self._own = message, own[0]
        self.ends = ends = np.vstack((_changed(message.boxes, self.framing), own))
        self._overlaps = overlaps(ends, own)[:, 0] * (filtered is not None)
        on_detection = (self._overlaps[:-1] > ON_BOX) & allowed
        self.open = np.append(allowed, filtered is not None and not on_detection.any())
        self.inputs = self._inputs(message, filtered)
        log_odds = self.inputs @ [weights["step"][name] for name in STEP_INPUTS]
        self._odds = np.exp(log_odds.clip(-30, 30)) * self.open
        looks = weights["appearance"]
        alike = sum(looks[name] * self.inputs[0, :-1, _COLUMNS[name]] for name in APPEARANCE_INPUTS)
        news = np.append(np.minimum(_NEWS * (alike + looks["bias"]), _MOST_NEWS), 0)
        self._evidence = np.exp(news + (1 - _DOUBT_KEPT) * self._doubts[:, None])
        self._new_doubts = np.maximum(-news, 0)
        staying, steps = self._shared_out(self._odds)
        masses = steps.sum(axis=0)
        return masses[:-1] / (staying.sum() + masses.sum() - masses[:-1] + 1e-9)

    def _shared_out(self, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Everyone moves plausibly, so a step only shares a guess out. Appearance adds to it."""
        staying = self._chances / (1 + odds.sum(axis=1))
        return staying, staying[:, None] * odds * self._evidence

    def settle(self, taken: np.ndarray) -> tuple[np.ndarray, float]:
        """The probability of each box, and of the filter's. `taken` counts against each box."""
        message = self._message
        staying, steps = self._shared_out(self._odds / np.append(1 + taken, 1))
        known = (self.inputs[0, :-1, _COLUMNS["lead"]] < -_CLEAR_LEAD) | (taken > 1)
        self.filter_on_bystander = bool((known & (self._overlaps[:-1] > ON_BOX)).any())
        total = staying.sum() + steps.sum()
        chances, parents = steps.sum(axis=0) / total, steps.argmax(axis=0)
        gaps = np.maximum(message.seconds - self.times[parents], 1e-3)[:, None]
        before = self._velocities[parents]
        moves = (self.ends[:, :2] - self.boxes[parents, :2]) / gaps
        velocities = np.where(gaps < _COASTING, before + _VELOCITY_RATE * (moves - before), 0)
        # The filter is on one box only.
        on_filter = np.zeros(len(chances), bool)
        on_filter[(self._overlaps * self.open).argmax()] = self._overlaps.any()

        everything = np.concatenate((chances, staying / total))
        kept = np.argsort(-everything)[:_MOST_GUESSES]
        kept = kept[everything[kept] > 0]
        self._chances = everything[kept] / everything[kept].sum()
        self.boxes = np.vstack((self.ends, self.boxes))[kept]
        self._velocities = np.vstack((velocities, self._velocities))[kept]
        self.times = np.append(np.full(len(chances), message.seconds), self.times)[kept]
        self._on_filter = np.append(on_filter, np.zeros(len(self._on_filter), bool))[kept]
        self._filter_was = self._own
        doubts = _DOUBT_KEPT * self._doubts[parents] + self._new_doubts
        self._doubts = np.append(doubts, self._doubts)[kept]
        views = (message.views, self._last_views[parents[-1]], self._last_views)
        self._last_views = np.vstack(views)[kept]
        self._numbers = np.where(kept < len(message.boxes), kept, -1)
        self._remember(message, chances)
        return chances[:-1], float(chances[on_filter].sum())

    def _inputs(self, message: Message, filtered: Filtered | None) -> np.ndarray:
        """Guesses by boxes by `STEP_INPUTS`."""
        gaps = np.maximum(message.seconds - self.times, 0)[:, None]
        sides = np.sqrt(self.boxes[:, 2:].prod(axis=1))[:, None]
        expected = self.boxes[:, :2] + self._velocities * np.minimum(gaps, _COASTING)
        misses = np.linalg.norm(self.ends[:, :2] - expected[:, None], axis=2)
        # The filter's own move is a second way to get from one message to the next.
        carried = self._on_filter[:, None] & bool(filtered and filtered.unbroken)
        moved = self.boxes[:, :2] + self._own[:2] - self._filter_was[:2]
        by_filter = np.linalg.norm(self.ends[:, :2] - moved[:, None], axis=2)
        misses = np.where(carried, np.minimum(misses, by_filter + 0.1 * sides), misses)
        spread = 0.15 + 0.5 * np.minimum(gaps, 4)
        across, down = np.log(self.ends[:, 2:] / self.boxes[:, None, 2:]).transpose(2, 0, 1)
        inside = np.minimum(expected, np.subtract(message.size, expected)) / self.boxes[:, 2:]
        left = (inside.min(axis=1, keepdims=True) < 0.25) & (gaps > 0.5)
        likeness, others = (
            closeness(message.views, of).max(axis=1) for of in (self._views, self._bystanders)
        )
        # Whoever was another box a moment ago is not the target now. A first guess has no number.
        is_other = (message.sources != self._numbers[:, None, None]) & (self.hits > 0)
        others_place, like_other = (message.continuity[:, None] * is_other).max(axis=3)

        missed = math.log(1 - self.detection_rate)
        for_both = {"distance": np.log1p((misses / sides / spread) ** 2), "gap": np.log(spread)}
        for_detections = {
            "detected": 1,
            "size_change": np.abs(down[:, :-1]) / np.sqrt(1 + gaps),
            "shape_change": np.abs(across - down)[:, :-1],
            "likeness": likeness,
            "lead": (likeness - others).clip(-1.5, 1.5),
            "like_last": closeness(self._last_views, message.views),
            "place_of_another": others_place,
            "like_another": like_other,
            "crowded": message.crowding,
            "returning": left,
        }
        for_filter = {
            "undetected": 1,
            "filter_score": filtered.log_odds if filtered else 0,
            "filter_strayed": ~carried,
            "filter_missed": missed,
        }
        inputs = np.zeros((*misses.shape, len(STEP_INPUTS)))
        for boxes, values in (
            (slice(None), for_both),
            (slice(-1), for_detections),
            (slice(-1, None), for_filter),
        ):
            for name, value in values.items():
                inputs[:, boxes, _COLUMNS[name]] = value
        return inputs

    def _remember(self, message: Message, chances: np.ndarray) -> None:
        detected, in_view = chances[:-1].sum(), chances.sum()
        rate = max(_HIT_RATE, 1 / (self.hits + 4))
        self.detection_rate += rate * (
            0.02 * in_view + 0.95 * detected - self.detection_rate * in_view
        )
        self.hits, self.kept = self.hits + (detected > 0.5), None
        if detected < SURE or chances.max() < SURE:
            return
        best = int(chances.argmax())
        # A view that is as like a bystander's would make a mistake for good.
        if self.inputs[0, best, _COLUMNS["lead"]] < _CLEAR_LEAD:
            return
        self.kept = self.ends[[best]]
        others = np.delete(message.views, best, axis=0)[:_BYSTANDER_VIEWS]
        self._bystanders = np.vstack((self._bystanders, others))[-_BYSTANDER_VIEWS:]
        if message.crowding[best] < 0.1:
            views = np.vstack((self._views, message.views[best]))
            self._views = np.delete(views, _FIRST_VIEWS, 0) if len(views) > _OWN_VIEWS else views


def rows_of(boxes: list[Box]) -> np.ndarray:
    return np.array([(*box.centre, box.width, box.height) for box in boxes]).reshape(-1, 4)


def overlaps(some: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Of each row with each other row."""
    a, b = some[:, None], others[None]
    sides = (a[..., 2:] + b[..., 2:]) / 2 - np.abs(a[..., :2] - b[..., :2])
    shared = np.minimum(sides.clip(0), np.minimum(a[..., 2:], b[..., 2:])).prod(axis=2)
    return shared / (a[..., 2:].prod(axis=2) + b[..., 2:].prod(axis=2) - shared)


def _changed(rows: np.ndarray, change: np.ndarray) -> np.ndarray:
    """As `Box.changed`."""
    return np.hstack((rows[:, :2] + change[:2] * rows[:, 2:], rows[:, 2:] * np.exp(change[2:])))


def closeness(views: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Of each to each other one. Histograms of different people have much in common."""
    return -np.log(1.005 - np.minimum(views @ others.T, 1))

"""What a detector's message does: it starts, confirms, moves and refutes targets."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ..core.box import Box
from ..core.filter.appearance import BAND_COLOURS, describe
from ..core.frame import frame_size
from .belief import ON_BOX, SURE, IdentityWeights, Message, closeness, overlaps, rows_of
from .history import HeldFrame, History
from .inputs import Detection
from .log import Log
from .report import DetectorBox
from .target import Chooser, Phase, Target
from .targets import Targets

# From this probability on, the filter is moved to a box; under this one, a box is nobody's.
_LIKELY, _UNCLAIMED = 0.6, 0.2
# Overlaps with the believed box: under the first the filter has drifted, and over the second the
# difference is more likely the detector's noise.
_DRIFTED, _NOISE = 0.5, 0.75
# The operator's framing is the mean over so many of the first detections.
_FRAMING_HITS = 5
# Under this belief the filter's box is withdrawn, by log-odds that no score makes up for.
_REFUTED, _VETO = 0.1, -10.0
_BOXES_A_STEP = 32


class Identifier:
    def __init__(
        self, targets: Targets, history: History, log: Log, weights: IdentityWeights
    ) -> None:
        self.weights = weights
        self._targets, self._history, self._log = targets, history, log
        self._last: Message | None = None
        # The latest message's frame and boxes.
        self.latest: tuple[HeldFrame, list[DetectorBox]] | None = None

    def take(self, held: HeldFrame, found: list[Detection], now: float) -> Iterator[None]:
        """It yields between short pieces of work, in which frames and commands may come."""
        views = []
        for start in range(0, len(found), _BOXES_A_STEP):
            boxes = [each.box for each in found[start : start + _BOXES_A_STEP]]
            views.append(describe(held.read(), boxes)[:, BAND_COLOURS])
            yield
        message = self._last = _message(held, found, views, self._last)
        classes = np.array([each.class_id.lower() for each in found], object)
        # A filter that has been moved since that frame is left alone.
        targets, odds, steered = self._targets, {}, set()
        for target in (*targets.everyone, *targets.dropped):
            if target.can_be_detected(held, now):
                # The operator's name for the class need not be the detector's.
                any_class = target.detected_at == -math.inf
                allowed = (classes == target.class_id.lower()) | any_class
                filtered = target.filtered(held)
                if filtered or target.phase is Phase.LOST:
                    steered.add(target)
                odds[target] = target.belief.weigh(message, allowed, filtered, self.weights)
                yield
        # One box serves one target: the strongest claim to it counts against all others.
        claims = [own for target, own in odds.items() if target not in targets.dropped]
        strongest = np.max([np.zeros(len(found)), *claims], axis=0)
        claimed, owners = np.zeros(len(found)), [""] * len(found)
        for target, own in odds.items():
            dropped = target in targets.dropped
            chances, on_filter = target.belief.settle(strongest**2 * (own < strongest))
            claimed += chances
            best = int(chances.argmax()) if chances.size and chances.max() > _LIKELY else None
            if best is not None:
                target.detected_at, target.class_id = now, found[best].class_id
                owners[best] = "" if dropped else target.id
            if target in steered and not dropped:
                if best is not None:
                    on_filter = self._steer(target, held, found[best].box, chances[best], on_filter)
                self._vouch(target, held, on_filter, best is not None)
            yield
        followed = [box for _, box in targets.seen_at(held)]
        for index in np.flatnonzero(claimed < _UNCLAIMED):
            box, class_id, _ = found[index]
            if not targets.has_room:
                break
            if all(box.overlap(other) < _DRIFTED for other in followed):
                started = targets.start(held, box, Chooser.DETECTOR, "", class_id)
                followed.append(box)
                started.detected_at, owners[index] = now, started.id
                yield
        self.latest = (
            held,
            [DetectorBox(*each[:2], id) for each, id in zip(found, owners, strict=True)],
        )

    def _steer(
        self, target: Target, held: HeldFrame, detected: Box, chance: float, on_filter: float
    ) -> float:
        """Bring the filter to the believed box. Returns the belief in where it then is."""
        belief, track = target.belief, target.track
        then, lost = track.estimate_at(held), target.phase is Phase.LOST
        by_operator = target.chosen_by is Chooser.OPERATOR
        if by_operator and on_filter > SURE and then.visible and belief.hits <= _FRAMING_HITS:
            belief.framing += (detected.change_to(then.box) - belief.framing) / max(belief.hits, 1)
        box = detected.changed(belief.framing)
        if lost and chance < SURE:
            return on_filter
        if lost or box.overlap(then.box) < _DRIFTED or not then.visible:
            # A box that is only likely must not draw the filter off one that it shares.
            if chance > SURE or on_filter < _LIKELY:
                if then.visible and box.overlap(then.box) < ON_BOX:
                    self._log.info(f"Target '{target.id}' is refuted: the detector has it at {box}")
                track.move(self._history.since(held), box, teach=chance > SURE)
                if lost:
                    target.phase = Phase.SEARCHING
                return chance
        elif chance > SURE and box.overlap(then.box) < _NOISE:
            track.correct(held, box)
        return on_filter

    def _vouch(self, target: Target, held: HeldFrame, on_filter: float, detected: bool) -> None:
        weights, belief, track = self.weights["support"], target.belief, target.track
        if not belief.hits:
            return
        target.log_odds = math.log((on_filter + 0.01) / (1.01 - on_filter))
        refuted = on_filter < _REFUTED and (detected or belief.filter_on_bystander)
        support = _VETO if refuted else weights["bias"] + weights["belief"] * target.log_odds
        # What the detector usually finds is unlikely to come back unnoticed by it.
        track.vouch(held, support, math.log(1 - belief.detection_rate))
        if refuted and not target.refuted and track.estimate.visible:
            self._log.info(f"Target '{target.id}' is refuted: the detector's boxes show another")
        target.refuted = refuted


def _message(
    held: HeldFrame, found: list[Detection], parts: list[np.ndarray], last: Message | None
) -> Message:
    rows = rows_of([each.box for each in found])
    views = np.vstack([np.zeros((0, BAND_COLOURS.stop - BAND_COLOURS.start), np.float32), *parts])
    crowding = (overlaps(rows, rows) - np.eye(len(rows))).max(axis=1, initial=0)
    # Two empty columns stand in where the last message had too few boxes.
    continuity = np.zeros((2, len(rows), 2 + (len(last.boxes) if last else 0)))
    if last:
        shared = continuity[0, :, :-2] = overlaps(rows, last.boxes)
        continuity[1, :, :-2] = np.maximum(closeness(views, last.views) - 2, 0) * (shared > 0)
    sources = np.argsort(-continuity.sum(axis=0), axis=1)[:, :2]
    continuity = np.take_along_axis(continuity, sources[None], axis=2)
    return Message(
        held.seconds, frame_size(held.read()), rows, views, crowding, sources, continuity
    )

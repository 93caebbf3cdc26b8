"""What speaks for or against one place on one frame. Measuring changes nothing."""

from __future__ import annotations

from math import exp, log, log1p, tanh

from ..box import clip
from ..filter.appearance import (
    BANDS,
    BRIGHTNESS,
    CHROMA,
    EDGES,
    FIRST,
    NORMS,
    RECENT,
    USUAL,
    compare,
    describe_location,
)
from ..filter.locator import Location
from .model import RELIT, Model
from .state import Candidate, Hypothesis, Levels, State

# The inputs of the score, in order, and whether more of each speaks for the target (1), against it
# (-1), or may do either. docs/method.md says what they are.
APPEARANCE = {
    "peak": 1,
    "sharpness": 1,
    "colour_contrast": 1,
    "like_recent": 1,
    "first_chroma": 1,
    "first_bands": 1,
    "usual_colours": -1,
    "distractor_edges": -1,
    "contrast": 1,
    "edge_strength_change": -1,
    "relit": -1,
    "outside_unseen": -1,
    "speed": 1,
    "shift": 1,
    "young": 1,
    "lowest": 1,
    "unseen": 0,
}
IDENTITY = {
    "last_score": 1,
    "distance": -1,
    "distance_in_frame": -1,
    "off_course": -1,
    "left_the_picture": -1,
    "like_distractor": -1,
    "at_distractor": -1,
    "rivalled_far": -1,
    "lead_in_first": 1,
}
NETWORK = {"asked": 0, "network": 1, "network_trend": 1}
# `twin` is not fitted: see `Score`.
INPUTS = APPEARANCE | IDENTITY | NETWORK | {"twin": -1}

# Frames unseen that are no loss yet. A target may be held at the edge, but is seldom found there.
_MOMENT = 3
# A twin was this share as like the target as the target is; it counts from so many sides away.
_TWIN, _AWAY = 0.8, 0.7
_SHARPNESS_RATE, _WAKE_RATE = 0.35, 0.15


def measure(hypothesis: Hypothesis, location: Location, model: Model, state: State) -> Candidate:
    box, view, relit = location.box, model.view, model.relit
    descriptors = describe_location(location, box, view)
    (likeness,) = compare(descriptors, model.templates).tolist()
    # These two add up to one likeness, from about 0 to 1.
    shapes = [0.45 * each[EDGES] + 0.15 * each[BRIGHTNESS] for each in likeness]
    colours = [0.1 * each[CHROMA] + 0.3 * _closeness(each[BANDS]) for each in likeness]
    to_first = likeness[FIRST]
    edges, brightness, _ = descriptors[0, NORMS].tolist()
    edge_strength = log(edges + 0.03)

    contrast = location.likelihood - location.likelihood_around
    by_colour = [contrast, to_first[CHROMA], _closeness(to_first[BANDS]), colours[USUAL]]
    if relit and model.usual:
        # Another light excuses other colours, as far as the shape is still the target's.
        shape = shapes[RECENT] / max(model.usual.like_usual - model.usual.usual_colours, 0.1)
        excuse = relit * clip(shape, 0, 1)
        pairs = zip(by_colour, model.usual[3:], strict=True)
        by_colour = [now + excuse * max(usual - now, 0) for now, usual in pairs]
    contrast, first_chroma, first_bands, usual_colours = by_colour
    like_usual = shapes[USUAL] + usual_colours
    like_first = shapes[FIRST] + 0.1 * first_chroma + 0.3 * first_bands
    levels = Levels(like_usual, like_first, edge_strength, *by_colour)
    usual = model.usual or levels

    like_distractor = distractor_edges = at_distractor = rival = rival_in_first = 0.0
    twins, twin_level = [], _TWIN * max(like_usual, _TWIN * usual.like_usual)
    for row, (place, as_usual, as_first) in enumerate(model.distractors, FIRST + 1):
        if (alike := shapes[row] + colours[row]) > like_distractor:
            like_distractor = alike
        if (alike := likeness[row][EDGES]) > distractor_edges:
            distractor_edges = alike
        if (near := as_usual * (1 - box.distance(place))) > at_distractor:
            at_distractor = near
        if as_usual > rival:
            rival = as_usual
        if as_first > rival_in_first:
            rival_in_first = as_first
        if as_usual > twin_level:
            twins.append(place)

    off_course, in_frame = box.distance(state.on_course), box.distance(state.last_in_frame)
    in_scene = box.distance(state.last_in_scene)
    distance = min(log1p(min(in_scene, in_frame, off_course)), 1)
    may_be_twin = bool(twins and in_scene > _AWAY and (state.unseen or off_course > _AWAY)) and (
        in_frame > _AWAY or min(map(box.distance, twins)) < 1
    )
    _, followed, age, streak, lowest, sharpness, wake, opinion, support = hypothesis
    rate = _SHARPNESS_RATE if age else 1
    sharpness += rate * (location.peak / (location.response_rms + 1e-6) - sharpness)
    (x, y), (wake_x, wake_y) = box.centre, (wake or box).centre
    wake = box.moved((1 - _WAKE_RATE) * (wake_x - x), (1 - _WAKE_RATE) * (wake_y - y))
    # The part of a target that is out of the picture adds nothing to the peak.
    in_view = box.share_in(view)
    inputs = [
        min(location.peak / model.locator.perfect_peak / max(in_view, 0.5) ** 0.5, 1.5),
        sharpness,
        contrast,
        shapes[RECENT] + max(colours[RECENT], usual_colours) - usual.like_usual,
        first_chroma,
        first_bands,
        usual.usual_colours,
        distractor_edges,
        log(brightness + 0.03),
        abs(edge_strength - usual.edge_strength),
        relit,
        1 - in_view if state.unseen > _MOMENT else 0.0,
        log1p(3.5 * wake.distance(box)),
        box.distance(location.window),
        exp(-state.age / 12),
        lowest,
        log1p(min(state.unseen, 60)),
        state.score if followed else 0.0,
        distance,
        log1p(in_frame),
        min(off_course, 1),
        1 - state.last_in_frame.share_in(view) if state.unseen > _MOMENT else 0.0,
        _exceeds(like_distractor, like_usual - 0.05),
        at_distractor,
        _exceeds(rival, like_usual - 0.1) * distance,
        clip(like_first - rival_in_first, -0.15, 0.25),
        *((1.0, *opinion) if opinion and relit <= RELIT else (0.0, 0.0, 0.0)),
        float(may_be_twin),
    ]
    moved = Hypothesis(box, followed, age + 1, streak, lowest, sharpness, wake, opinion, support)
    return Candidate(moved, location, descriptors[0], likeness, levels, inputs)


def _closeness(cosine: float) -> float:
    """From about 0 to 1. Histograms of different things have much in common."""
    return -log(1.005 - cosine) / 4


def _exceeds(likeness: float, other: float) -> float:
    """From 0 to 1, over a gap of a few tenths."""
    return 0.5 + 0.5 * tanh(5 * (likeness - other))

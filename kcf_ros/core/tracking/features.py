"""What the frame itself says for or against one hypothesis. Measuring changes nothing."""

from __future__ import annotations

import enum
from math import exp, inf, log, log1p, tanh
from typing import NamedTuple

import numpy as np

from ..box import Box, clip
from ..filter.descriptor import (
    BANDS,
    BRIGHTNESS,
    CHROMA,
    EDGES,
    FIRST,
    NORMS,
    SIMILARITY,
    USUAL,
    describe_location,
)
from ..filter.locator import Location
from ..frame import Size
from ..recognition.gallery import Comparison
from .appearance import Baselines, Model
from .motion import share
from .types import CONFIRMED, Hypothesis, TrackState


class Situation(enum.IntEnum):
    """Each asks another question of a box, and so has its own weights."""

    # It was reported on the last frame.
    FOLLOWED = 0
    # It was not, but the target was seen lately in this scene, so its place says much.
    NEARBY = 1
    # The scene has been lost, or seconds have passed, so anyone may be anywhere.
    RETURNING = 2


class Features(NamedTuple):
    """The names are the keys of weights.json. Distances are in the target's sides."""

    # The filter's peak: as a share of a perfect one, as the logarithm of its ratio to the usual
    # one, and as a running mean over the response's RMS.
    peak: float
    peak_change: float
    sharpness: float
    # How far its similarity to the usual template falls short of a good match.
    mismatch: float
    # Its similarity to the first view, and that of its colours to the closest view.
    first_similarity: float
    view_colours: float
    # How much worse than usual its colours match, and how far they stand out from those round it.
    colour_loss: float
    colour_contrast: float
    # How far the target's usually do.
    usual_contrast: float
    # How much better its edges match what has been learned than the first view.
    drift: float
    # Whether the box has gone blank, or its texture has changed.
    contrast: float
    texture_change: float
    # How far the illumination and the image's quality have changed since they were learned.
    illumination_change: float
    degradation: float
    # How little the model has learned.
    young: float
    # Its motion through the scene, and in the filter's window. A box on nothing leaps about too, so
    # these count only as far as the peak is the usual one.
    speed: float
    shift: float
    # From where the target was last seen, and how far out of the picture that place is.
    distance: float
    left_the_picture: float
    # The share of the box that is out of the picture.
    outside: float
    # How far it has shrunk since the target was seen. Small boxes match anything.
    shrunk: float
    # Whether it is more like a known distractor than like the target, and by how much its colours
    # are closer to the target's.
    distractor_similarity: float
    colour_margin: float
    # The highest similarity of its edges to a distractor's.
    distractor_edges: float
    # How like the target the best other candidate is.
    runner_up: float
    # How fast it shrinks, as the box on a target does that something covers.
    shrinking: float


class Candidate(NamedTuple):
    """A hypothesis on one frame: where the filter has taken it, and what speaks for it there."""

    hypothesis: Hypothesis
    location: Location
    descriptor: np.ndarray
    compared: Comparison
    baselines: Baselines
    situation: Situation
    features: Features
    # A running mean of its similarity to the views, and how far that is under the target's usual.
    similarity: float
    shortfall: float
    # Whether it is away from the last place, and a known distractor would match as well.
    is_ambiguous: bool


# Seconds unseen that are no loss yet.
_MOMENT = 0.11
# A twin was this share as like the target as the target is; it counts from so many sides away.
_TWIN, _AWAY = 0.8, 0.7
# This similarity makes a twin even of one that was noted on a noisier frame than the present.
_PLAIN_TWIN = 0.75
# More than this says nothing more. A cover can be learned.
_FAST, _FAR_SHIFT, _GOOD_PEAK, _GOOD_MATCH = 1.0, 0.07, 0.8, 0.65
_SHARPNESS_SECONDS, _SIMILARITY_SECONDS = 0.08, 0.15
# The shares of the target's usual match, in shape and in light and dark, that other things reach.
_CHANCE_SHAPE, _CHANCE_PATTERN = 0.2, 0.6
# The colours' parts of the similarity, as in native/descriptor.c.
_OF_CHROMA, _OF_BANDS = 0.1, 0.3
_BY_COLOUR = "colour_contrast", "first_colours", "usual_colours", "view_colours"


def measure(
    hypothesis: Hypothesis, location: Location, model: Model, state: TrackState, size: Size
) -> Candidate:
    pose, last, view = location.pose, state.last_seen, Box(0, 0, *size)
    descriptor = describe_location(location, pose, size)
    compared = model.gallery.compare(descriptor)
    edges, brightness, _ = descriptor[0, NORMS].tolist()
    # The part of a target that is out of the picture adds nothing to the peak.
    in_view = pose.box.share_in(view)
    peak = clip(location.peak / model.locator.perfect_peak / max(in_view, 0.5) ** 0.5, 0, 1.5)
    now = _excused(_baselines(location, compared, peak, log(edges + 0.03)), model)
    usual = model.usual or now

    sharpness, similarity = location.peak / (location.response_rms + 1e-6), now.views
    if hypothesis.sharpness:
        sharpness = _smoothed(hypothesis.sharpness, sharpness, state.dt, _SHARPNESS_SECONDS)
        similarity = _smoothed(hypothesis.similarity, similarity, state.dt, _SIMILARITY_SECONDS)

    side, unseen, templates = last.pose.side, state.time_unseen, compared.templates
    runner_up = state.runner_up if hypothesis.id == state.best.id else state.best.similarity
    has_left = unseen > _MOMENT and not last.scene_lost
    peak_ratio = (peak + 0.05) / (usual.peak + 0.05)
    speed = min(log1p(0.7 * abs(hypothesis.motion.velocity) / side), _FAST)
    shift = min(abs(pose.centre - location.window.centre) / location.window.side, _FAR_SHIFT)
    features = Features(
        peak=min(peak, _GOOD_PEAK),
        peak_change=log(peak_ratio),
        sharpness=sharpness,
        mismatch=max(_GOOD_MATCH - now.similarity, 0),
        first_similarity=now.first,
        view_colours=now.view_colours,
        colour_loss=max(usual.usual_colours - now.usual_colours, 0),
        colour_contrast=now.colour_contrast,
        drift=templates[USUAL][EDGES] - templates[FIRST][EDGES],
        contrast=log(brightness + 0.03),
        texture_change=abs(now.edge_strength - usual.edge_strength) * (1 - model.degradation),
        illumination_change=model.illumination_change,
        degradation=model.degradation,
        young=exp(-model.learned / 12),
        speed=speed * min(peak_ratio, 1),
        shift=shift * min(peak_ratio, 1),
        distance=min(log1p(last.distance(pose.centre) / (0.5 + 2 * min(unseen, 1))), 2),
        left_the_picture=has_left and 1 - last.pose.box.share_in(view),
        outside=1 - in_view,
        shrunk=unseen and max(log(side / pose.side), 0),
        distractor_similarity=_exceeds(compared.distractors[SIMILARITY], now.similarity - 0.05),
        colour_margin=clip(now.view_colours - compared.distractors[BANDS], -0.3, 0.3),
        runner_up=runner_up,
        usual_contrast=usual.colour_contrast,
        distractor_edges=compared.distractors[EDGES],
        shrinking=max(-hypothesis.motion.growth, 0),
    )
    return Candidate(
        hypothesis=hypothesis,
        location=location,
        descriptor=descriptor,
        compared=compared,
        baselines=now,
        situation=_situation(hypothesis, state),
        features=features,
        similarity=similarity,
        shortfall=max(usual.views, runner_up + 0.1) - similarity,
        is_ambiguous=_has_twin(pose.centre, now.similarity, model, state),
    )


def _situation(hypothesis: Hypothesis, state: TrackState) -> Situation:
    if hypothesis.hits >= CONFIRMED:
        return Situation.FOLLOWED
    return Situation.RETURNING if state.awaits_return else Situation.NEARBY


def _has_twin(centre: complex, similarity: float, model: Model, state: TrackState) -> bool:
    last = state.last_seen
    near = _AWAY * last.pose.side
    is_on_course = not state.time_unseen and abs(centre - last.motion.position) <= near
    if is_on_course or abs(centre - last.pose.centre) <= near or not model.usual:
        return False
    level = min(_TWIN * max(similarity, _TWIN * model.usual.similarity), _PLAIN_TWIN)
    # Where the camera had the target in its frame, only a twin that stood there counts.
    reach = inf if abs(centre - last.in_frame.centre) > near else last.pose.side
    known = model.gallery.distractors
    return any(each.to_usual > level and abs(centre - each.pose.centre) < reach for each in known)


def _baselines(
    location: Location, compared: Comparison, peak: float, edge_strength: float
) -> Baselines:
    recent, usual, first = compared.templates
    return Baselines(
        similarity=usual[SIMILARITY],
        first=first[SIMILARITY],
        views=compared.views[SIMILARITY],
        shape=recent[SIMILARITY] - _colours(recent),
        brightness=recent[BRIGHTNESS],
        peak=peak,
        edge_strength=edge_strength,
        colour_contrast=location.likelihood - location.likelihood_around,
        first_colours=_colours(first),
        usual_colours=_colours(usual),
        view_colours=compared.views[BANDS],
    )


def _excused(now: Baselines, model: Model) -> Baselines:
    """A picture that has changed excuses other colours, as far as the shape is still the target's.
    Its pattern of light and dark, which outlasts blur and a loss of colour, is shape enough.
    """
    usual = model.usual
    if not (usual and model.change):
        return now
    shape = (now.shape / max(usual.shape, 0.1) - _CHANCE_SHAPE) / (1 - _CHANCE_SHAPE)
    pattern = (now.brightness / max(usual.brightness, 0.3) - _CHANCE_PATTERN) / (
        1 - _CHANCE_PATTERN
    )
    excuse = model.change * clip(max(shape, pattern), 0, 1)
    lift = {name: excuse * max(getattr(usual, name) - getattr(now, name), 0) for name in _BY_COLOUR}
    lift["similarity"], lift["first"] = lift["usual_colours"], lift["first_colours"]
    lift["views"] = _OF_BANDS * lift["view_colours"]
    return now._replace(**{name: getattr(now, name) + by for name, by in lift.items()})


def _colours(compared: list[float]) -> float:
    return _OF_CHROMA * compared[CHROMA] + _OF_BANDS * compared[BANDS]


def _smoothed(mean: float, value: float, dt: float, seconds: float) -> float:
    return mean + share(dt, seconds) * (value - mean)


def _exceeds(similarity: float, other: float) -> float:
    """From 0 to 1, over a gap of a few tenths."""
    return 0.5 + 0.5 * tanh(5 * (similarity - other))

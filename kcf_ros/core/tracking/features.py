"""What speaks for or against one hypothesis on one frame. Measuring changes nothing."""

from __future__ import annotations

import enum
from math import exp, log, log1p, tanh
from typing import NamedTuple

import numpy as np

from ..box import Box, clip
from ..filter.descriptor import (
    BANDS,
    BRIGHTNESS,
    EDGES,
    IMBALANCE,
    NORMS,
    OF_BANDS,
    OF_CHROMA,
    SIMILARITY,
    colour_similarity,
    describe_location,
)
from ..filter.locator import Location
from ..frame import Size
from ..recognition.gallery import Comparison
from .appearance import Baselines, Model
from .evidence import EvidenceFeatures
from .motion import share
from .state import CONFIRMED, Hypothesis, TrackState


class Situation(enum.Enum):
    """Each asks another question of a box, and so has its own weights."""

    # It was reported on the last frame.
    FOLLOWED = "followed"
    # It was not, but the target was seen lately in this scene, so its place says much.
    NEARBY = "nearby"
    # The scene has been lost, or seconds have passed, so anyone may be anywhere.
    RETURNING = "returning"


class Features(NamedTuple):
    """The names are the keys of weights.json. Distances are in the target's sides."""

    # The filter's peak: as the logarithm of its ratio to the usual one, and as a running mean over
    # the response's RMS.
    peak_change: float
    sharpness: float
    # Its similarity to the first view; a running mean of that to the closest view; and that of its
    # colours alone.
    first_similarity: float
    view_similarity: float
    view_colours: float
    # How much worse than usual its colours match, and how far they stand out from those round it.
    colour_loss: float
    colour_contrast: float
    # How much better its edges match what has been learned than the first view.
    drift: float
    # Whether the box has gone blank, or its texture has changed.
    contrast: float
    texture_change: float
    # From 0 to 1: whether it is more like a known distractor than like the target.
    distractor_lead: float
    # That, as far as it is a close match. A target that has changed matches nothing closely.
    distractor_match: float
    # How far the illumination and the image's quality have changed since they were learned.
    illumination_change: float
    degradation: float
    # How little the model has learned.
    young: float
    # Its motion through the scene, and in the filter's window. A box on nothing leaps about too, so
    # these count only as far as the peak is the usual one.
    speed: float
    shift: float
    # From where the target was last seen.
    distance: float
    # The share of the box that is out of the picture.
    outside: float
    # How far it has shrunk since the target was seen. Small boxes match anything.
    shrunk: float


class Candidate(NamedTuple):
    """A hypothesis on one frame: where the filter has taken it, and what speaks for it there."""

    hypothesis: Hypothesis
    location: Location
    descriptor: np.ndarray
    compared: Comparison
    baselines: Baselines
    situation: Situation
    features: Features
    evidence: EvidenceFeatures
    # How far its similarity to the views is under the target's usual one.
    shortfall: float
    # Whether it is away from the last place, while a twin of the target is known.
    is_ambiguous: bool


# From so many sides away, a box may be a known twin.
_AWAY = 0.7
# More than this says nothing more.
_FAST, _FAR_SHIFT, _FAR = 1.0, 0.07, 1.5
# A blank target has no peak to go by.
_LEAST_PEAK = 0.15
# The similarity that the closest of many distractors has to anything.
_CHANCE_MATCH = 0.25
# The shares of the target's usual match, in shape and in pattern, that other things reach.
_CHANCE_SHAPE, _CHANCE_PATTERN = 0.2, 0.6
_SHARPNESS_SECONDS, _SIMILARITY_SECONDS = 0.08, 0.15


def measure(
    hypothesis: Hypothesis, location: Location, model: Model, state: TrackState, size: Size
) -> Candidate:
    pose, last, view, gallery = location.pose, state.last_seen, Box(0, 0, *size), model.gallery
    descriptor = describe_location(location, pose, size)
    (recent, learned, first), views, distractors = compared = gallery.compare(descriptor)
    edges, brightness, _ = descriptor[0, NORMS].tolist()
    # The part of a target that is out of the picture adds nothing to the peak.
    in_view = pose.box.share_in(view)
    now = Baselines(
        peak=clip(location.peak / model.locator.perfect_peak / max(in_view, 0.5) ** 0.5, 0, 1.5),
        shape=recent[SIMILARITY] - colour_similarity(recent),
        pattern=recent[BRIGHTNESS],
        colours=colour_similarity(learned),
        views=views[SIMILARITY],
        imbalance=learned[IMBALANCE],
        colour_contrast=location.likelihood - location.likelihood_around,
        edge_strength=log(edges + 0.03),
    )
    usual = model.usual or now
    excuse = model.change and model.change * _shape_kept(now, usual)
    colour_loss = max(usual.colours - now.colours, 0)
    excused = excuse * colour_loss

    sharpness, similarity = location.peak / (location.response_rms + 1e-6), now.views + excused
    if hypothesis.sharpness:
        sharpness = _smoothed(hypothesis.sharpness, sharpness, state.dt, _SHARPNESS_SECONDS)
        similarity = _smoothed(hypothesis.similarity, similarity, state.dt, _SIMILARITY_SECONDS)

    side, unseen = last.pose.side, state.time_unseen
    usual_peak = max(usual.peak, _LEAST_PEAK)
    peak_kept = min(now.peak / usual_peak, 1)
    speed = min(log1p(0.7 * abs(hypothesis.motion.velocity) / side), _FAST)
    shift = min(abs(pose.centre - location.window.centre) / location.window.side, _FAR_SHIFT)
    contrast_loss = max(usual.colour_contrast - now.colour_contrast, 0)
    # The usual template may have learned a distractor, but the views have not.
    to_target = now.views + excused
    lead = 0.5 + 0.5 * tanh(5 * (distractors[SIMILARITY] - to_target + 0.05))
    features = Features(
        peak_change=log((now.peak + 0.05) / (usual_peak + 0.05)),
        sharpness=sharpness,
        first_similarity=first[SIMILARITY] + excused,
        view_similarity=similarity,
        view_colours=views[BANDS] + excused / (OF_BANDS + OF_CHROMA),
        colour_loss=colour_loss - excused,
        colour_contrast=now.colour_contrast + excuse * contrast_loss,
        drift=learned[EDGES] - first[EDGES],
        contrast=log(brightness + 0.03),
        texture_change=abs(now.edge_strength - usual.edge_strength) * (1 - model.degradation),
        distractor_lead=lead,
        distractor_match=lead * max(distractors[SIMILARITY] - _CHANCE_MATCH, 0),
        illumination_change=model.illumination_change,
        degradation=model.degradation,
        young=exp(-model.learned / 12),
        speed=speed * peak_kept,
        shift=shift * peak_kept,
        distance=min(log1p(last.distance(pose.centre) / (0.5 + 2 * min(unseen, 1))), _FAR),
        outside=1 - in_view,
        shrunk=unseen and max(log(side / pose.side), 0),
    )
    away = min(abs(pose.centre - last.pose.centre), abs(pose.centre - last.motion.position)) / side
    return Candidate(
        hypothesis=hypothesis,
        location=location,
        descriptor=descriptor,
        compared=compared,
        baselines=now,
        situation=_situation(hypothesis, state),
        features=features,
        evidence=model.evidence_features(hypothesis.evidence, state.seconds),
        shortfall=usual.views - similarity,
        is_ambiguous=away > _AWAY and gallery.has_twin,
    )


def _shape_kept(now: Baselines, usual: Baselines) -> float:
    """From 0 to 1. So far, a picture that has changed excuses other colours. The pattern of light
    and dark, which outlasts blur, is shape enough.
    """
    shape = (now.shape / max(usual.shape, 0.1) - _CHANCE_SHAPE) / (1 - _CHANCE_SHAPE)
    pattern = (now.pattern / max(usual.pattern, 0.3) - _CHANCE_PATTERN) / (1 - _CHANCE_PATTERN)
    return clip(max(shape, pattern), 0, 1)


def _situation(hypothesis: Hypothesis, state: TrackState) -> Situation:
    if hypothesis.hits >= CONFIRMED:
        return Situation.FOLLOWED
    return Situation.RETURNING if state.awaits_return else Situation.NEARBY


def _smoothed(mean: float, value: float, dt: float, seconds: float) -> float:
    return mean + share(dt, seconds) * (value - mean)

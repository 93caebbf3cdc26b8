"""What the frame itself says for or against one hypothesis. Measuring changes nothing."""

from __future__ import annotations

import enum
from math import exp, inf, log, log1p, tanh
from typing import Annotated, NamedTuple

import numpy as np

from ..box import Box, clip
from ..filter.descriptor import (
    BANDS,
    BRIGHTNESS,
    CHROMA,
    EDGES,
    NORMS,
    SIMILARITY,
    describe_location,
)
from ..filter.locator import Location
from ..frame import Size
from ..recognition.gallery import Comparison, Distractor
from .appearance import Baselines, Model
from .motion import share
from .signs import ON_RETURN, Against, Either, For, Is, IsNot, Looks, LooksUnlike, Signs
from .types import A_WHILE, Hypothesis, TrackState


class Situation(enum.IntEnum):
    """Each asks another question of a box, and so has its own weights."""

    # The target is followed, or was until a moment ago, so its place and its course say much.
    AT_HAND = 0
    # The scene has been lost, or seconds have passed, so anyone may be anywhere.
    RETURNING = 1


class Features(NamedTuple):
    """The names are the keys of weights.json. Distances are in the target's sides."""

    # The filter's peak over the usual one, and a running mean of it over the response's RMS.
    peak_change: Looks
    sharpness: Annotated[Looks, ON_RETURN]
    # How far the target's colours stand out from those round the box, now and usually.
    colour_contrast: Looks
    usual_contrast: Looks
    # Against the templates and the views; and how well the target's own colours usually do.
    recent_mismatch: LooksUnlike
    usual_similarity: Annotated[For, ON_RETURN]
    first_chroma: For
    first_bands: For
    view_bands: For
    colour_change: Looks
    usual_colours: LooksUnlike
    lightness_change: Annotated[Against, ON_RETURN]
    # How much better its edges match what has been learned than the first view.
    drift: Against
    # Whether the box has gone blank, or its texture has changed.
    contrast: Looks
    edge_strength_change: Annotated[LooksUnlike, ON_RETURN]
    # How far the light and the picture's grain have changed since they were learned.
    relit: Annotated[float, Signs(appearance=0)]
    degraded: Annotated[float, Signs(appearance=0)]
    # The share of the box that is out of the picture, unless it was followed there.
    outside: Annotated[Against, ON_RETURN]
    # How far it has shrunk since the target was seen, and how fast it does. Small boxes match
    # anything, and an occluder leaves ever less to hold on to.
    shrunk: Annotated[Against, ON_RETURN]
    shrinking: Against
    # Its motion through the scene, and in the filter's window.
    speed: Looks
    shift: Annotated[Looks, ON_RETURN]
    # How little the model has learned, and the time since the target was seen.
    young: Looks
    unseen: Either
    # The best hypothesis's last score, its lowest since it was reported, and its continuity.
    last_score: For
    lowest: Is
    continuity: Is
    # From a steady course, and the speed that would take it here.
    off_course: IsNot
    haste: IsNot
    # Whether the scene is still known and the box near the last place in it, and how far out of
    # the picture that was.
    in_place: Annotated[Is, ON_RETURN]
    left_the_picture: Annotated[IsNot, ON_RETURN]
    # Its similarity to distractors.
    distractor_edges: LooksUnlike
    distractor_similarity: IsNot
    # On a return, the higher of that similarity and the runner-up's to the views. At hand, a twin
    # beside the target is no cause to doubt it.
    rival: Annotated[IsNot, ON_RETURN]
    # By how much its colours are more like the target's than like theirs, as far as it is in doubt.
    band_margin: Annotated[Is, ON_RETURN]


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


# Seconds unseen that are no loss yet, and those that make a return even in a known scene.
_MOMENT, _LONG = 0.11, 3.0
# A twin was this share as like the target as the target is; it counts from so many sides away.
_TWIN, _AWAY = 0.8, 0.7
# This similarity makes a twin even of one that was noted on a noisier frame than the present.
_PLAIN_TWIN = 0.75
# Past this haste, speed and shift, it matters no more how far. A box on nothing leaps about too.
_JUMP, _FAST, _FAR_SHIFT = 1.0, 1.0, 0.1
# More similarity to the recent template says nothing, since that learns whatever is followed.
_FAIR_MATCH = 0.5
_SHARPNESS_SECONDS, _SIMILARITY_SECONDS = 0.08, 0.15
# The shares of the target's usual match, in shape and in light and dark, that other things reach.
_CHANCE_SHAPE, _CHANCE_PATTERN = 0.2, 0.6
_BY_COLOUR = "colour_contrast", "first_chroma", "first_bands", "usual_colours", "view_bands"


def measure(
    hypothesis: Hypothesis, location: Location, model: Model, state: TrackState, size: Size
) -> Candidate:
    pose, gallery, last, view = location.pose, model.gallery, state.last_seen, Box(0, 0, *size)
    descriptor = describe_location(location, pose, size)
    compared = gallery.compare(descriptor)
    edges, brightness, _ = descriptor[0, NORMS].tolist()
    # The part of a target that is out of the picture adds nothing to the peak.
    in_view = pose.box.share_in(view)
    peak = min(location.peak / model.locator.perfect_peak / max(in_view, 0.5) ** 0.5, 1.5)
    now = _excused(_baselines(location, compared, peak, log(edges + 0.03)), model)
    usual = model.usual or now

    sharpness = location.peak / (location.response_rms + 1e-6)
    similarity = now.views
    if hypothesis.sharpness:
        sharpness += (1 - share(state.dt, _SHARPNESS_SECONDS)) * (hypothesis.sharpness - sharpness)
        similarity += (1 - share(state.dt, _SIMILARITY_SECONDS)) * (
            hypothesis.similarity - similarity
        )

    centre, side, unseen = pose.centre, last.pose.side, state.time_unseen
    is_best, doubt = hypothesis.id == state.best.id, 1 - hypothesis.continuity
    in_frame, off_course = (
        abs(centre - last.in_frame.centre) / side,
        abs(centre - last.motion.position) / side,
    )
    left = 1 - last.in_frame.box.share_in(view) if unseen > _MOMENT and not last.astray else 0.0
    is_return = unseen > (A_WHILE if last.astray else _LONG)
    recent_match, usual_match, first_match = compared.templates
    runner_up = state.runner_up if is_best else state.best.similarity
    twin_level = min(_TWIN * max(now.similarity, _TWIN * usual.similarity), _PLAIN_TWIN)
    is_away = abs(centre - last.pose.centre) / side > _AWAY and (unseen > 0 or off_course > _AWAY)
    reach = inf if in_frame > _AWAY else side
    is_ambiguous = is_away and _has_twin(gallery.distractors, twin_level, centre, reach)

    features = Features(
        peak_change=log((max(peak, 0) + 0.05) / (max(usual.peak, 0) + 0.05)),
        sharpness=sharpness,
        colour_contrast=now.colour_contrast,
        usual_contrast=usual.colour_contrast,
        recent_mismatch=max(_FAIR_MATCH - recent_match[SIMILARITY], 0),
        usual_similarity=now.similarity,
        first_chroma=now.first_chroma,
        first_bands=now.first_bands,
        view_bands=now.view_bands,
        colour_change=now.usual_colours - usual.usual_colours,
        usual_colours=usual.usual_colours,
        lightness_change=doubt and doubt * (1 - model.relit) * gallery.lightness_change(descriptor),
        drift=usual_match[EDGES] - first_match[EDGES],
        contrast=log(brightness + 0.03),
        edge_strength_change=abs(now.edge_strength - usual.edge_strength) * (1 - model.degraded),
        relit=model.relit,
        degraded=model.degraded,
        outside=0.0 if is_best and unseen < _MOMENT and hypothesis.hits > 1 else 1 - in_view,
        shrunk=unseen and max(log(side / pose.side), 0),
        shrinking=max(-hypothesis.motion.growth, 0),
        speed=min(log1p(0.7 * abs(hypothesis.motion.velocity) / side), _FAST),
        shift=min(abs(centre - location.window.centre) / location.window.side, _FAR_SHIFT),
        young=exp(-model.learned / 12),
        unseen=log1p(30 * min(unseen, _LONG)),
        last_score=is_best * hypothesis.score,
        lowest=hypothesis.lowest,
        continuity=hypothesis.continuity,
        off_course=min(off_course, 1),
        haste=0.0 if last.astray or (is_best and not unseen) else _haste(centre, state, is_best),
        in_place=0.0 if last.astray or not unseen else exp(-last.distance(centre)),
        left_the_picture=left,
        distractor_edges=compared.distractors[EDGES],
        distractor_similarity=_exceeds(compared.distractors[SIMILARITY], now.similarity - 0.05),
        rival=is_return and max(compared.distractors[SIMILARITY], runner_up),
        band_margin=doubt * clip(now.view_bands - compared.distractors[BANDS], -0.3, 0.3),
    )
    shortfall = max(usual.views, runner_up + 0.1) - similarity
    return Candidate(
        hypothesis,
        location,
        descriptor,
        compared,
        now,
        Situation.RETURNING if is_return else Situation.AT_HAND,
        features,
        similarity,
        shortfall,
        is_ambiguous,
    )


def _haste(centre: complex, state: TrackState, is_best: bool) -> float:
    """Another hypothesis may be the target that the best one lost when it was last sure."""
    lasts = (state.last_seen,) if is_best else (state.last_seen, state.last_sure)
    speeds = [last.distance(centre) / (0.5 + 2 * (state.seconds - last.seconds)) for last in lasts]
    return min(log1p(min(speeds)), _JUMP)


def _has_twin(known: list[Distractor], level: float, centre: complex, reach: float) -> bool:
    return any(each.to_usual > level and abs(centre - each.pose.centre) < reach for each in known)


def _baselines(
    location: Location, compared: Comparison, peak: float, edge_strength: float
) -> Baselines:
    recent, usual, first = compared.templates
    return Baselines(
        similarity=usual[SIMILARITY],
        first=first[SIMILARITY],
        views=compared.views[SIMILARITY],
        shape=recent[SIMILARITY] - _colours(recent[CHROMA], recent[BANDS]),
        brightness=recent[BRIGHTNESS],
        peak=peak,
        edge_strength=edge_strength,
        colour_contrast=location.likelihood - location.likelihood_around,
        first_chroma=first[CHROMA],
        first_bands=first[BANDS],
        usual_colours=_colours(usual[CHROMA], usual[BANDS]),
        view_bands=compared.views[BANDS],
    )


def _excused(now: Baselines, model: Model) -> Baselines:
    """A picture that has changed excuses other colours, as far as the shape is still the target's.
    Its pattern of light and dark, which outlasts blur and a loss of colour, is shape enough.
    """
    usual = model.usual
    if not (usual and (model.relit or model.degraded)):
        return now
    shape = (now.shape / max(usual.shape, 0.1) - _CHANCE_SHAPE) / (1 - _CHANCE_SHAPE)
    pattern = (now.brightness / max(usual.brightness, 0.3) - _CHANCE_PATTERN) / (
        1 - _CHANCE_PATTERN
    )
    excuse = model.change * clip(max(shape, pattern), 0, 1)
    lift = {name: excuse * max(getattr(usual, name) - getattr(now, name), 0) for name in _BY_COLOUR}
    lift["similarity"], lift["views"] = lift["usual_colours"], _colours(0, lift["view_bands"])
    lift["first"] = _colours(lift["first_chroma"], lift["first_bands"])
    return now._replace(**{name: getattr(now, name) + by for name, by in lift.items()})


def _colours(chroma: float, bands: float) -> float:
    """Their part of the similarity, as in native/descriptor.c."""
    return 0.1 * chroma + 0.3 * bands


def _exceeds(similarity: float, other: float) -> float:
    """From 0 to 1, over a gap of a few tenths."""
    return 0.5 + 0.5 * tanh(5 * (similarity - other))

"""What the frame itself says for or against one hypothesis. Measuring changes nothing."""

from __future__ import annotations

from math import exp, log, log1p, tanh
from typing import Annotated, NamedTuple, TypeAlias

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
from .types import A_WHILE, Hypothesis, TrackState


class Signs(NamedTuple):
    """In each factor of the confidence: whether more of a feature speaks for the target (1),
    against it (-1) or may do either (0). None if it has no part there.
    """

    appearance: int | None = None
    identity: int | None = None


Looks: TypeAlias = Annotated[float, Signs(appearance=1)]
LooksUnlike: TypeAlias = Annotated[float, Signs(appearance=-1)]
Is: TypeAlias = Annotated[float, Signs(identity=1)]
IsNot: TypeAlias = Annotated[float, Signs(identity=-1)]
For: TypeAlias = Annotated[float, Signs(1, 1)]
Against: TypeAlias = Annotated[float, Signs(-1, -1)]
Either: TypeAlias = Annotated[float, Signs(0, 0)]


class Features(NamedTuple):
    """The names are the keys of weights.json. Distances are in the target's sides."""

    # The filter's peak, that over the usual one, and a running mean of it over the response's RMS.
    peak: Looks
    peak_change: Looks
    sharpness: Looks
    # How far the target's colours stand out from those round the box.
    colour_contrast: Looks
    # Its colours against the first template's and the views'; and how well the target's usually do.
    first_chroma: For
    first_bands: For
    view_bands: For
    view_similarity: For
    usual_colours: LooksUnlike
    lightness_change: Against
    # Whether the box has gone blank, or its texture has changed.
    contrast: Looks
    edge_strength_change: LooksUnlike
    # How far the light and the picture's grain have changed since they were learned.
    relit: Annotated[float, Signs(appearance=0)]
    degraded: Annotated[float, Signs(appearance=0)]
    # The share of the box that is out of the picture, unless it was followed there.
    outside: Against
    # Its motion through the scene, and in the filter's window.
    speed: Looks
    shift: Looks
    # How little the model has learned, and the time since the target was seen, on two scales.
    young: Looks
    unseen: Either
    long_unseen: Either
    # The best hypothesis's last score, but for a gap; and its lowest since it was reported.
    last_score: For
    lowest: Is
    # From the last place in the frame; from a steady course; and the speed that would take it here.
    distance_in_frame: IsNot
    off_course: IsNot
    haste: IsNot
    # Whether the scene has been lost since, how far out of the picture the target was, and that
    # again if it was going by itself.
    astray: Either
    left_the_picture: IsNot
    walked_out: IsNot
    # Its similarity to distractors, and how near it is to one.
    distractor_edges: LooksUnlike
    distractor_similarity: IsNot
    at_distractor: IsNot
    # After a gap, anyone may be anywhere: how like the target the likest distractor was; and how
    # tall the target is, since a tall one is mostly a person, and people have their like about.
    rivalled: IsNot
    tall: IsNot
    # By how much it is more like the target than like them, than they were, and than the runner-up.
    band_margin: Is
    first_margin: Is
    lead: Is


class Candidate(NamedTuple):
    """A hypothesis on one frame: where the filter has taken it, and what speaks for it there."""

    hypothesis: Hypothesis
    location: Location
    descriptor: np.ndarray
    compared: Comparison
    baselines: Baselines
    features: Features
    # A running mean of its similarity to the views, and how far that is under the target's usual.
    similarity: float
    shortfall: float
    # Whether it is away from the last place, and a known distractor would match as well.
    is_ambiguous: bool


class _Distractors(NamedTuple):
    """The highest nearness, and similarities to two templates; and the nearest twin's distance."""

    nearness: float
    to_usual: float
    to_first: float
    twin: float | None


# Seconds unseen that are no loss yet, and those that are a gap even in a known scene.
_MOMENT, _LONG = 0.11, 2.0
# A twin was this share as like the target as the target is; it counts from so many sides away.
_TWIN, _AWAY = 0.8, 0.7
# Past this haste the target has jumped, and it matters no more how far.
_JUMP = 1.0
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

    sharpness, similarity = location.peak / (location.response_rms + 1e-6), now.views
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
    is_astray = float(last.astray and unseen > A_WHILE)
    gap = max(is_astray, clip(unseen / _LONG - 1, 0, 1))
    runner_up = state.runner_up if is_best else state.best.similarity
    twin_level = _TWIN * max(now.similarity, _TWIN * usual.similarity)
    others = _distractors(gallery.distractors, centre, side, twin_level)
    is_away = abs(centre - last.pose.centre) / side > _AWAY and (unseen > 0 or off_course > _AWAY)
    is_ambiguous = others.twin is not None and is_away and (in_frame > _AWAY or others.twin < 1)

    features = Features(
        peak=peak,
        peak_change=log((max(peak, 0) + 0.05) / (max(usual.peak, 0) + 0.05)),
        sharpness=sharpness,
        colour_contrast=now.colour_contrast,
        first_chroma=now.first_chroma,
        first_bands=now.first_bands,
        view_bands=now.view_bands,
        view_similarity=now.views,
        usual_colours=usual.usual_colours,
        lightness_change=doubt and doubt * (1 - model.relit) * gallery.lightness_change(descriptor),
        contrast=log(brightness + 0.03),
        edge_strength_change=abs(now.edge_strength - usual.edge_strength) * (1 - model.degraded),
        relit=model.relit,
        degraded=model.degraded,
        outside=0.0 if is_best and unseen < _MOMENT and hypothesis.hits > 1 else 1 - in_view,
        speed=log1p(0.7 * abs(hypothesis.motion.velocity) / side),
        shift=abs(centre - location.window.centre) / location.window.side,
        young=exp(-model.learned / 12),
        unseen=log1p(30 * min(unseen, 2)),
        long_unseen=log1p(min(unseen, 8)),
        last_score=is_best * (1 - gap) * hypothesis.score,
        lowest=hypothesis.lowest,
        distance_in_frame=log1p(in_frame),
        off_course=min(off_course, 1),
        haste=0.0 if last.astray or (is_best and not unseen) else _haste(centre, state, is_best),
        astray=is_astray,
        left_the_picture=left,
        walked_out=left
        and left * min(abs(last.motion.velocity) * exp(min(unseen, 4)) / side / 2, 1),
        distractor_edges=compared.distractors[EDGES],
        distractor_similarity=_exceeds(compared.distractors[SIMILARITY], now.similarity - 0.05),
        at_distractor=others.nearness,
        rivalled=gap * min(others.to_usual / max(usual.similarity, 0.2), 1),
        tall=gap and gap * clip(last.pose.height / last.pose.width - 1.3, 0, 1),
        band_margin=doubt * clip(now.view_bands - compared.distractors[BANDS], -0.3, 0.3),
        first_margin=clip(now.first - others.to_first, -0.15, 0.25),
        lead=doubt * clip(now.views - runner_up, 0, 0.25) if runner_up else 0.0,
    )
    shortfall = max(usual.views, runner_up + 0.1) - similarity
    return Candidate(
        hypothesis,
        location,
        descriptor,
        compared,
        now,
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


def _distractors(
    known: list[Distractor], centre: complex, side: float, twin_level: float
) -> _Distractors:
    nearness = to_usual = to_first = 0.0
    twin = None
    for each in known:
        apart = abs(centre - each.pose.centre) / side
        if (near := each.to_usual * (1 - apart)) > nearness:
            nearness = near
        if each.to_usual > to_usual:
            to_usual = each.to_usual
        if each.to_first > to_first:
            to_first = each.to_first
        if each.to_usual > twin_level and (twin is None or apart < twin):
            twin = apart
    return _Distractors(nearness, to_usual, to_first, twin)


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

"""What the frame itself says for or against one hypothesis. Measuring changes nothing."""

from __future__ import annotations

from math import exp, log, log1p, tanh
from typing import Annotated, NamedTuple

import numpy as np

from ..box import Box, clip
from ..filter.descriptor import (
    BANDS,
    BRIGHTNESS,
    CHROMA,
    EDGES,
    IMBALANCE,
    NORMS,
    SIMILARITY,
    describe_location,
)
from ..filter.locator import Location
from ..frame import Size
from ..recognition.gallery import Comparison
from .appearance import Baselines, Model
from .motion import share
from .types import Hypothesis, Status, TrackState


class Signs(NamedTuple):
    """In each factor of the confidence: whether more of a feature speaks for the target (1),
    against it (-1) or may do either (0). None if it has no part there.
    """

    appearance: int | None = None
    identity: int | None = None


_Looks, _LooksUnlike = Annotated[float, Signs(appearance=1)], Annotated[float, Signs(appearance=-1)]
_Is, _IsNot = Annotated[float, Signs(identity=1)], Annotated[float, Signs(identity=-1)]
_Any = Annotated[float, Signs(0, 0)]
_Both, _Neither = Annotated[float, Signs(1, 1)], Annotated[float, Signs(-1, -1)]


class Features(NamedTuple):
    """The names are the keys of weights.json."""

    peak: _Looks
    peak_change: _Looks
    sharpness: _Looks
    colour_contrast: _Looks
    recent_similarity: _Looks
    brightness: _Looks
    first_chroma: _Both
    first_bands: _Both
    view_bands: _Both
    view_similarity: _Both
    mean_similarity: _Both
    usual_colours: _Neither
    usual_shape: _LooksUnlike
    lightness_change: _Neither
    distractor_edges: _LooksUnlike
    contrast: _Looks
    edge_strength_change: _LooksUnlike
    imbalance: _LooksUnlike
    relit: _Any
    degraded: _Any
    changed_unbroken: _Looks
    outside: _Neither
    speed: _Looks
    shift: _Looks
    young: _Looks
    lowest: _Both
    unseen: _Any
    long_unseen: _Any
    last_score: _Both
    continuity: _Both
    incumbent: _IsNot
    newborn: _Neither
    distance: _IsNot
    distance_in_frame: _IsNot
    off_course: _IsNot
    haste: _IsNot
    size_change: _Neither
    astray: _Any
    left_the_picture: _IsNot
    distractor_similarity: _IsNot
    margin: _Is
    band_margin: _Is
    at_distractor: _IsNot
    rivalled_far: _IsNot
    lead_in_first: _Is
    walked_out: _IsNot
    outmatched: _IsNot
    lead: _Is
    off_sure_course: _IsNot
    doubt_time: _Any


class Candidate(NamedTuple):
    """A hypothesis on one frame: where the filter has taken it, and what speaks for it there."""

    hypothesis: Hypothesis
    location: Location
    descriptor: np.ndarray
    compared: Comparison
    baselines: Baselines
    features: Features
    # The hypothesis's running means, with this frame.
    sharpness: float
    similarity: float
    # Whether it is away from the last place, and a known distractor would match as well.
    is_ambiguous: bool


# Seconds unseen that are no loss yet.
_MOMENT = 0.11
# A twin was this share as like the target as the target is; it counts from so many sides away.
_TWIN, _AWAY = 0.8, 0.7
_SMOOTHING_SECONDS = 0.08


def measure(
    hypothesis: Hypothesis, location: Location, model: Model, state: TrackState, size: Size
) -> Candidate:
    pose, gallery, last = location.pose, model.gallery, state.last_seen
    descriptor = describe_location(location, pose, size)
    compared = gallery.compare(descriptor)
    (recent, to_usual, first), views, distractors = compared
    edges, brightness, _ = descriptor[0, NORMS].tolist()
    view = Box(0, 0, *size)
    # The part of a target that is out of the picture adds nothing to the peak.
    in_view = pose.box.share_in(view)
    peak = min(location.peak / model.locator.perfect_peak / max(in_view, 0.5) ** 0.5, 1.5)
    now = _baselines(location, compared, peak, log(edges + 0.03), model)
    usual, changed = model.usual or now, model.change

    rate = share(state.dt, _SMOOTHING_SECONDS) if hypothesis.sharpness else 1
    sharpness = location.peak / (location.response_rms + 1e-6)
    sharpness = hypothesis.sharpness + rate * (sharpness - hypothesis.sharpness)
    similarity = hypothesis.similarity + rate / (2 - rate) * (now.views - hypothesis.similarity)

    centre, side, unseen = pose.centre, last.pose.side, state.time_unseen
    in_scene, in_frame = abs(centre - last.pose.centre) / side, abs(centre - last.in_frame.centre) / side
    off_course = abs(centre - last.motion.position) / side
    nearest = min(in_scene, in_frame, off_course)
    sure = state.last_sure
    in_doubt, from_sure = min(state.seconds - sure.seconds, 10), sure.distance(centre)
    haste = nearest / (0.5 + 2 * unseen)
    if hypothesis.id != state.best.id and sure is not last and from_sure / (0.5 + 2 * in_doubt) < haste:
        haste = from_sure / (0.5 + 2 * in_doubt)
        nearest = min(nearest, from_sure)
    distance = min(log1p(nearest), 1)
    is_best = hypothesis.id == state.best.id
    is_unbroken = is_best and state.status is Status.TRACKING
    doubt = 1 - hypothesis.continuity

    like_first = _shape(first) + 0.1 * now.first_chroma + 0.3 * now.first_bands
    at_distractor = rival = rival_in_first = 0.0
    has_twin = near_twin = False
    twin_level = _TWIN * max(now.similarity, _TWIN * usual.similarity)
    for place, as_usual, as_first in gallery.distractors:
        apart = abs(centre - place.centre) / side
        if as_usual * (1 - apart) > at_distractor:
            at_distractor = as_usual * (1 - apart)
        if as_usual > rival:
            rival = as_usual
        if as_first > rival_in_first:
            rival_in_first = as_first
        if as_usual > twin_level:
            has_twin, near_twin = True, near_twin or apart < 1
    is_away = in_scene > _AWAY and (unseen > 0 or off_course > _AWAY)
    is_ambiguous = has_twin and is_away and (in_frame > _AWAY or near_twin)

    other = state.runner_up if is_best else state.best.similarity
    left = 1 - last.in_frame.box.share_in(view) if unseen > _MOMENT and not last.astray else 0.0
    features = Features(
        peak=peak,
        peak_change=peak - usual.peak,
        sharpness=sharpness,
        colour_contrast=now.colour_contrast,
        recent_similarity=now.shape + max(_colours(recent), now.usual_colours) - usual.similarity,
        brightness=now.brightness - usual.brightness,
        first_chroma=now.first_chroma,
        first_bands=now.first_bands,
        view_bands=now.view_bands,
        view_similarity=now.views,
        mean_similarity=similarity - usual.views,
        usual_colours=usual.usual_colours,
        usual_shape=usual.shape,
        lightness_change=gallery.lightness_change(descriptor) * (1 - model.relit),
        distractor_edges=distractors[EDGES],
        contrast=log(brightness + 0.03),
        edge_strength_change=abs(now.edge_strength - usual.edge_strength) * (1 - model.degraded),
        imbalance=to_usual[IMBALANCE],
        relit=model.relit,
        degraded=model.degraded,
        changed_unbroken=changed * max(now.brightness, 0) * (1 - distance) * exp(-unseen),
        outside=0.0 if is_best and unseen < _MOMENT else 1 - in_view,
        speed=log1p(0.7 * abs(hypothesis.motion.velocity) / side),
        shift=abs(centre - location.window.centre) / location.window.side,
        young=exp(-model.learned / 12),
        lowest=hypothesis.lowest,
        unseen=log1p(30 * min(unseen, 2)),
        long_unseen=log1p(min(unseen, 8)),
        last_score=hypothesis.score if is_best else 0.0,
        continuity=hypothesis.continuity,
        incumbent=0.0 if is_best else state.best.score,
        newborn=1 / (1 + hypothesis.age),
        distance=distance,
        distance_in_frame=log1p(in_frame),
        off_course=min(off_course, 1),
        haste=0.0 if last.astray or is_unbroken else log1p(haste),
        size_change=0.0 if is_unbroken else min(abs(log(pose.side / side)), 1),
        astray=float(last.astray and unseen > 0.4),
        left_the_picture=left,
        distractor_similarity=_exceeds(distractors[SIMILARITY], now.similarity - 0.05),
        margin=doubt * clip(now.views - distractors[SIMILARITY], -0.25, 0.25),
        band_margin=doubt * clip(now.view_bands - distractors[BANDS], -0.3, 0.3),
        at_distractor=at_distractor,
        rivalled_far=_exceeds(rival, now.similarity - 0.1) * distance,
        lead_in_first=clip(like_first - rival_in_first, -0.15, 0.25),
        walked_out=left * min(abs(last.motion.velocity) * exp(min(unseen, 4)) / side / 2, 1),
        outmatched=doubt * clip(other - now.views, 0, 0.25),
        lead=doubt * clip(now.views - other, 0, 0.25) if other else 0.0,
        off_sure_course=0.0 if sure.astray else doubt * min(abs(centre - sure.motion.position) / side / (0.5 + in_doubt), 2),
        doubt_time=doubt * log1p(min(in_doubt, 5)),
    )
    return Candidate(
        hypothesis, location, descriptor, compared, now, features, sharpness, similarity, is_ambiguous
    )


def _baselines(
    location: Location, compared: Comparison, peak: float, edge_strength: float, model: Model
) -> Baselines:
    (recent, to_usual, first), views, _ = compared
    now = Baselines(
        similarity=to_usual[SIMILARITY],
        first=first[SIMILARITY],
        shape=_shape(recent),
        brightness=recent[BRIGHTNESS],
        views=views[SIMILARITY],
        peak=peak,
        edge_strength=edge_strength,
        colour_contrast=location.likelihood - location.likelihood_around,
        first_chroma=first[CHROMA],
        first_bands=first[BANDS],
        usual_colours=_colours(to_usual),
        view_bands=views[BANDS],
    )
    changed, usual = model.change, model.usual
    if not (changed and usual):
        return now
    # Another picture excuses other colours, as far as the shape is still the target's.
    kept = max(now.shape / max(usual.shape, 0.1), model.degraded * now.brightness / max(usual.brightness, 0.3))
    excuse = changed * clip(kept, 0, 1)
    lifts = {name: excuse * max(getattr(usual, name) - getattr(now, name), 0) for name in _BY_COLOUR}
    lifts |= {"similarity": lifts["usual_colours"], "views": 0.3 * lifts["view_bands"]}
    return now._replace(**{name: getattr(now, name) + lift for name, lift in lifts.items()})


_BY_COLOUR = "colour_contrast", "first_chroma", "first_bands", "usual_colours", "view_bands"


def _shape(compared: list[float]) -> float:
    return compared[SIMILARITY] - _colours(compared)


def _colours(compared: list[float]) -> float:
    """Their part of the similarity."""
    return 0.1 * compared[CHROMA] + 0.3 * compared[BANDS]


def _exceeds(similarity: float, other: float) -> float:
    """From 0 to 1, over a gap of a few tenths."""
    return 0.5 + 0.5 * tanh(5 * (similarity - other))

"""Bearing, position and velocity of the seen targets, from the calibration and from depth."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Reversible
from typing import Any, NamedTuple

import numpy as np

from ..core.box import Box
from ..core.frame import frame_size
from ..core.pose import Pose
from ..imaging.bodies import nearest_body
from ..imaging.depth import DepthImage
from ..imaging.images import whole
from ..imaging.lens import Calibration, Lens, Vector
from ..imaging.obstacles import ObstacleScanner, Scan
from .history import HeldFrame
from .log import Log
from .motion import Motion
from .ranging import Distance, evident
from .report import Position, SeenTarget
from .target import Phase, Target
from .targets import Targets
from .timing import StreamClock

_DEPTHS_KEPT, _VIEWS_KEPT = 4, 30
# Until two images have come, the period is taken to be a fast camera's.
_FIRST_PERIOD = 1 / 60
# The standard deviation of a box's centre, as a share of its side.
_CENTRE_ERROR = 0.1
_UNPAIRED = "no depth image has a stamp near an image's (see depth_tolerance)"


class _Depth(NamedTuple):
    stamp: int
    arrival: float
    image: DepthImage


class _View(NamedTuple):
    """An answered frame, as far as its depth will need it."""

    stamp: int
    arrival: float
    seconds: float
    header: Any
    sights: list[tuple[Target, Box, Vector]]
    size: tuple[int, int]
    lens: Lens


class Geometry:
    def __init__(self, targets: Targets, camera_clock: StreamClock, log: Log) -> None:
        self.calibration: Calibration | None = None
        self._targets, self._log = targets, log
        self._camera_clock, self._depth_clock = camera_clock, StreamClock()
        self._lens: tuple[Any, Lens] | None = None
        self._depths: deque[_Depth] = deque(maxlen=_DEPTHS_KEPT)
        self._awaiting_depth: deque[_View] = deque(maxlen=_VIEWS_KEPT)
        self._paired_at = -math.inf
        self._scanner = ObstacleScanner()
        # Some pixels of the last picture that was new, and the boxes on it.
        self._glance = np.empty(0)
        self._poses: dict[Target, Pose] = {}

    def describe(self, held: HeldFrame) -> tuple[list[SeenTarget], Position | None]:
        """The seen targets, and the primary's position if it can be measured on this frame now."""
        seen = []
        for target in self._targets.placed.values():
            if target.phase is Phase.TRACKING:
                seen.append(target)
            else:
                target.motion = Motion()
        view = self._view(held, seen) if seen else None
        rays = {target: ray for target, _, ray in view.sights} if view else {}
        measured = self._measure(view, held) if view else {}
        described, primary_position = [], None
        for target in seen:
            box, score, _ = target.track.estimate
            primary, ray = target is self._targets.primary, rays.get(target)
            position = velocity = None
            if view and ray:
                distance = measured.get(target)
                if not distance and self._camera_clock.by_stamps:
                    distance = target.range.expected(view.seconds)
                position = _position(distance, ray, box, view.lens) if distance else None
                if primary and target in measured:
                    primary_position = position
                metres = distance.metres if distance else None
                velocity = target.motion.velocity(view.seconds, ray, metres, target.range.rate)
            described.append(
                SeenTarget(
                    target.id,
                    target.class_id,
                    box,
                    score,
                    primary,
                    ray,
                    position,
                    velocity,
                    target.track.estimate.pose,
                )
            )
        return described, primary_position

    def take_depth(self, stamp: int, image: DepthImage, now: float) -> tuple[Any, Position] | None:
        """If its own image was answered already: that header, and the primary's position."""
        self._depth_clock.advance(stamp, now)
        depth = _Depth(stamp, now, image)
        self._depths.append(depth)
        view = min(self._awaiting_depth, key=lambda view: self._gap(view, depth), default=None)
        if view is None or math.isinf(self._gap(view, depth)):
            return None
        while self._awaiting_depth.popleft() is not view:
            pass
        measured = self._from_depth(view, depth)
        for target, box, ray in view.sights:
            if target is self._targets.primary and target in measured:
                return view.header, _position(measured[target], ray, box, view.lens)
        return None

    def obstacles(self, depth: DepthImage, header: Any, size: tuple[int, int]) -> Scan:
        """For a camera whose images have this header and size. ValueError with the cause."""
        self._check_aligned(header, depth)
        return self._scanner.scan(depth, self._lens_for(size), self._targets.settings.depth_unit)

    def has_depth(self, now: float) -> bool:
        timeout = self._targets.settings.input_timeout
        return bool(self._depths) and now - self._depths[-1].arrival <= timeout

    def newest_with_depth(self, frames: Reversible[HeldFrame]) -> HeldFrame:
        """The newest frame's own may be yet to come. ValueError if none of them has any."""
        for held in reversed(frames):
            if any(math.isfinite(self._gap(held, depth)) for depth in self._depths):
                return held
        raise ValueError(_UNPAIRED)

    def nearest_body(self, held: HeldFrame, part: Box) -> Box:
        """Of those that reach into this part of the frame. ValueError with the cause."""
        depth, lens = self._depth_near(held), self._lens_for(frame_size(held.read()))
        unit = self._targets.settings.depth_unit
        return nearest_body(depth, lens, unit, part, self._scanner.floor)

    def depth_in(self, held: HeldFrame, box: Box) -> float | None:
        """Of what the box is drawn round, if the depth leaves no doubt."""
        size, unit = frame_size(held.read()), self._targets.settings.depth_unit
        try:
            surface = evident(self._depth_near(held).surfaces(box, size, unit))
        except ValueError:
            return None
        return surface.depth if surface else None

    def _depth_near(self, held: HeldFrame) -> DepthImage:
        """Its own, or the next best: a detector's frame may be older than all that are kept."""
        depth = min(
            self._depths, key=lambda each: (self._gap(held, each), abs(each.arrival - held.arrival))
        )
        self._check_aligned(held.header, depth.image)
        return depth.image

    def _view(self, held: HeldFrame, seen: list[Target]) -> _View | None:
        size = seen[0].track.size
        try:
            lens = self._lens_for(size)
        except ValueError as error:
            text = f"No bearing: {error}. Calibrate the camera, or set horizontal_fov"
            # A robot that needs only boxes may never be calibrated, so this is said once.
            if self._log.problems.get("bearing") != text:
                self._log.problems["bearing"] = text
                self._log.warn(text)
            return None
        sights = []
        self._log.solved("bearing")
        for target in seen:
            box = target.track.estimate.box
            try:
                sights.append((target, box, lens.ray(*box.centre)))
            except ValueError as error:
                self._log.problem("bearing", f"No bearing: {error}", held.arrival)
        seconds = self._camera_clock.seconds
        return _View(held.stamp, held.arrival, seconds, held.header, sights, size, lens)

    def _lens_for(self, size: tuple[int, int]) -> Lens:
        settings = self._targets.settings
        fov = settings.horizontal_fov
        calibration = Calibration.from_fov(fov, size) if fov else self.calibration
        if not calibration:
            raise ValueError("there is no CameraInfo")
        key = calibration, settings.rectified, size
        if not self._lens or self._lens[0] != key:
            self._lens = key, Lens(*key)
        return self._lens[1]

    def _measure(self, view: _View, held: HeldFrame) -> dict[Target, Distance]:
        settings = self._targets.settings
        if not self.has_depth(view.arrival):
            self._paired_at = view.arrival
            if settings.target_height:
                return self._from_height(view, held, settings.target_height)
        depth = min(self._depths, key=lambda depth: self._gap(view, depth), default=None)
        if depth and math.isfinite(self._gap(view, depth)):
            self._awaiting_depth.clear()
            return self._from_depth(view, depth)
        self._awaiting_depth.append(view)
        if len(self._awaiting_depth) == _VIEWS_KEPT and view.arrival - self._paired_at > 2:
            self._log.problem("position", f"No position: {_UNPAIRED}", view.arrival)
        return {}

    def _gap(self, view: _View | HeldFrame, depth: _Depth) -> float:
        """Seconds between the two; infinite unless the depth is that image's own."""
        settings, clocks = self._targets.settings, (self._camera_clock, self._depth_clock)
        gap, waited = abs(view.stamp - depth.stamp) / 1e9, abs(view.arrival - depth.arrival)
        if gap == 0 and not self._camera_clock.stamps_advance:
            gap = waited
        period = min((clock.period for clock in clocks if clock.period), default=_FIRST_PERIOD)
        own = gap <= min(settings.depth_tolerance, period / 2)
        return gap if own and waited <= settings.input_timeout else math.inf

    def _from_depth(self, view: _View, depth: _Depth) -> dict[Target, Distance]:
        now = self._paired_at = max(view.arrival, depth.arrival)
        settings, measured = self._targets.settings, {}
        self._log.solved("position")
        for target, box, ray in view.sights:
            try:
                self._check_aligned(view.header, depth.image)
                surfaces = depth.image.surfaces(box, view.size, settings.depth_unit)
            except ValueError as error:
                self._log.problem("position", f"No position: {error}", now)
                break
            if ray[2] > 0 and (distance := target.range.choose(view.seconds, surfaces, ray[2])):
                measured[target] = distance
        return measured

    def _check_aligned(self, header: Any, depth: DepthImage) -> None:
        """Depth from another lens puts the background in a near target's box."""
        settings = self._targets.settings
        theirs, ours = depth.frame_id.lstrip("/"), getattr(header, "frame_id", "").lstrip("/")
        if ours and theirs not in ("", ours, settings.optical_frame) and not settings.depth_aligned:
            raise ValueError(
                f"the depth is in the frame {theirs!r} and the image in {ours!r}. "
                "Use the driver's aligned depth, or set depth_aligned if this is aligned"
            )

    def _from_height(self, view: _View, held: HeldFrame, height: float) -> dict[Target, Distance]:
        measured, glance = {}, whole(held.read())[::4, ::4].copy()
        # A box drifts even on a frozen picture, which a base would take for a walker.
        if not np.array_equal(glance, self._glance):
            self._glance, self._poses = glance, {}
        self._log.solved("position")
        for target, *_ in view.sights:
            try:
                if not target.box_is_whole:
                    raise ValueError(
                        "target_height needs a box from head to foot, and a click's may be of a "
                        "part, as may a photo. Draw a box, or use depth or a detector"
                    )
                if target.track.began_cut:
                    raise ValueError(
                        "target_height needs a box that starts with head and feet in view"
                    )
                pose = self._poses.setdefault(target, target.track.estimate.pose)
                distance = target.range.size.distance(pose, view.lens, view.size, height)
                measured[target] = target.range.take(view.seconds, distance)
            except ValueError as error:
                self._log.problem("position", f"No position: {error}", view.arrival)
        return measured


def _position(distance: Distance, ray: Vector, box: Box, lens: Lens) -> Position:
    """The distance's error lies along the ray, and the box's across it."""
    across = (distance.metres * _CENTRE_ERROR * box.side / lens.focal_length) ** 2
    excess = distance.error**2 - across
    x, y, z = ray
    xy, xz, yz = excess * x * y, excess * x * z, excess * y * z
    xx, yy, zz = (across + excess * part * part for part in ray)
    point = (distance.metres * x, distance.metres * y, distance.metres * z)
    return Position(point, ((xx, xy, xz), (xy, yy, yz), (xz, yz, zz)))

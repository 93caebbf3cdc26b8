"""One target's tracker: checks its input, keeps its time, and runs the track that it is set to."""

from __future__ import annotations

import dataclasses
import math
import numbers
from collections import deque
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from .box import Box, checked_box
from .config import TrackerConfig
from .estimate import Estimate
from .filter.locator import Locator, Proposal, localize
from .frame import Frame, frame_size
from .pose import Pose
from .recognition.portrait import Portrait, are_portraits, checked_portraits
from .tracking.camera_motion import LazyThumbnail
from .tracking.track import Parts, Track
from .tracking.types import REMEMBERED, Observation, Scan, Source
from .tracking.untrusted import UntrustedTrack

# Seconds between frames that come with no time.
_PERIOD = 1 / 30


class CoreTracker:
    def __init__(
        self,
        frame: Frame,
        target: Iterable[float] | Pose | Sequence[Portrait],
        config: TrackerConfig,
        parts_for: Callable[[TrackerConfig], Parts],
        time: float | None = None,
        label: str | None = None,
        earlier: Sequence[Portrait] = (),
    ) -> None:
        """`label` is the class of the detection that the box is, if it is one. `earlier`
        portraits are those of a track that this one continues.
        """
        self._size, self._parts_for, self._label = frame_size(frame), parts_for, label
        # The track's own clock, and the caller's time when that was last given.
        self._seconds, self._time = 0.0, None if time is None else _checked_time(time)
        self._frame_times = deque([0.0], maxlen=REMEMBERED)
        self._config, self._parts = _checked_config(config), parts_for(config)
        if are_portraits(target):
            if not config.trust:
                raise ValueError("a saved target needs trust, to search for it: set trust to true")
            portraits = checked_portraits(target)
            self.track: Track | UntrustedTrack = Track(frame, portraits, 0.0, config, self._parts)
            self._pose = self.track.pose
        else:
            pose = target if isinstance(target, Pose) else self._checked(target)
            self._start(frame, pose, earlier)
        # The frame that has been answered but not yet learned, and whether the target was seen.
        self._answered: tuple[Frame, bool] | None = None

    @property
    def box(self) -> Box:
        """The latest estimate's, or `move`'s; at first, the given box cut to the frame."""
        return self._pose.box

    @property
    def config(self) -> TrackerConfig:
        return self._config

    @property
    def response(self) -> np.ndarray | None:
        """The filter's latest response to each cyclic shift, with no shift at index (0, 0)."""
        return self.track.location.response

    @property
    def portraits(self) -> list[Portrait]:
        """Pictures of the target, the first view first, from which another tracker can find it."""
        return list(self.track.portraits)

    def update(self, frame: Frame, time: float | None = None) -> Estimate:
        """`time` is the frame's, in seconds. Without it, frames are taken to come at 30 Hz."""
        estimate = self.answer(frame, time)
        self.learn()
        return estimate

    def answer(self, frame: Frame, time: float | None = None) -> Estimate:
        """The first part of `update`. The frame must stay as it is until `learn` has run."""
        return answer_together([self], frame, time)[0]

    def learn(self) -> None:
        """The part of `update` that the answer need not wait for."""
        if self._answered is None:
            return
        (frame, visible), self._answered = self._answered, None
        if self._needs_new_model and visible:
            self._start(frame, self._pose, self.track.portraits)
        elif self._needs_new_model and self._config.trust and not self.track.was_seen:
            self.track = Track(
                frame, self.track.portraits, self._seconds, self._config, self._parts
            )
        else:
            self.track.learn(frame)

    def assess(self, frame: Frame, box: Iterable[float]) -> float:
        """The score that the target would get at or near this box. It changes nothing."""
        self._check(frame)
        pose = self._checked(box)
        self.learn()
        return self.track.assess(frame, pose)

    def move(self, frames: Iterable[Frame], box: Iterable[float], teach: bool = False) -> None:
        """Put the filter on this box of the first frame, and follow it through the others.

        The last is the latest frame. With `teach` the box is learned too, and nothing is forgotten.
        """
        is_one = (
            isinstance(frames, np.ndarray)
            and frames.ndim < 4
            and frames.shape[2:] in ((), (1,), (3,))
        )
        if is_one or not isinstance(frames, Iterable) or not (frames := list(frames)):
            raise ValueError(
                "frames must be a list of one frame or more, from the box's to the latest"
            )
        for frame in frames:
            self._check(frame)
        moved = Observation(self._checked(box), teach=bool(teach))
        self.learn()
        self.track.observe(Scan(Source.MOVE, self._seconds, [moved]), frames)
        self._pose = self.track.pose

    def vouch(self, log_odds: float, elsewhere: float = 0.0, frames_ago: int = 0) -> None:
        """Add evidence to the score of what was followed then, and to that of any other place.

        It replaces what was said before, and fades within a few seconds.
        """
        if not abs(log_odds) + abs(elsewhere) < 100:
            raise ValueError(f"log-odds must lie within 100, not {log_odds} and {elsewhere}")
        if not (isinstance(frames_ago, numbers.Integral) and frames_ago >= 0):
            raise ValueError(f"frames_ago must be a whole number from 0 on, not {frames_ago!r}")
        self.learn()
        then = self._frame_times[max(len(self._frame_times) - 1 - frames_ago, 0)]
        vouched = Observation(self.track.pose_at(then), logit=log_odds)
        self.track.observe(Scan(Source.VOUCH, then, [vouched], elsewhere), ())

    def take_detections(
        self, frames: Sequence[Frame], time: float, found: list[Observation]
    ) -> int | None:
        """All that a detector found on the first of these frames, which run to the latest.

        Returns which of them is the reported target, if one is.
        """
        assert self._time is not None
        self.learn()
        scan = Scan(Source.DETECTOR, self._seconds - (self._time - time), found)
        target = self.track.observe(scan, frames)
        return target.number if target else None

    def reconfigure(self, config: TrackerConfig) -> None:
        """`update_rate` and `min_score` apply at once.

        Other settings need a new model, which is made on the next frame with the target visible.
        """
        self._parts = self._parts_for(_checked_config(config))
        changed = dataclasses.replace(self.track.config, update_rate=config.update_rate)
        if not config.network:
            changed = dataclasses.replace(changed, model_dir=config.model_dir)
        # A new model's threshold may not suit the old one's scores.
        if changed.trust == config.trust:
            changed = dataclasses.replace(changed, min_score=config.min_score)
        self._config = config
        self.track.config = config if changed == config else changed

    @property
    def _needs_new_model(self) -> bool:
        return self.track.config is not self._config

    def _start(self, frame: Frame, pose: Pose, earlier: Sequence[Portrait]) -> None:
        config, seconds, self._pose = self._config, self._seconds, pose
        if config.trust:
            self.track = Track(frame, pose, seconds, config, self._parts, self._label, earlier)
        else:
            self.track = UntrustedTrack(frame, pose, seconds, config, self._label, earlier)

    def _checked(self, box: Iterable) -> Pose:
        return Pose.of(checked_box(box, *self._size))

    def _check(self, frame: Frame) -> None:
        size = frame_size(frame)
        if size != self._size:
            raise ValueError(
                "the frame is {} x {}, but the first was {} x {}".format(*size, *self._size)
            )

    def _advance(self, step: float, time: float | None) -> None:
        self.learn()
        self._seconds += step
        self._frame_times.append(self._seconds)
        self._time = time if time is not None or self._time is None else self._time + step

    def _step_to(self, time: float | None) -> float:
        if time is None or self._time is None:
            return _PERIOD
        if time <= self._time:
            raise ValueError(
                f"a frame's time must be later than the last, {self._time}, not {time}"
            )
        return time - self._time


def answer_together(
    trackers: Sequence[CoreTracker],
    frame: Frame,
    time: float | None = None,
) -> list[Estimate]:
    """`answer` for trackers of one camera, which share the thumbnail and one call of `localize`."""
    time = None if time is None else _checked_time(time)
    for tracker in trackers:
        tracker._check(frame)
    steps, thumbnail = [tracker._step_to(time) for tracker in trackers], LazyThumbnail(frame)
    proposals: list[Proposal] = []
    shared: list[tuple[Locator, Pose]] = []
    for tracker, step in zip(trackers, steps, strict=True):
        tracker._advance(step, time)
        proposals.append(proposal := tracker.track.propose(frame, tracker._seconds, thumbnail))
        shared += proposal.searches if proposal.frame is frame else ()
    found, estimates = localize(frame, shared), []
    for tracker, (seen, searches) in zip(trackers, proposals, strict=True):
        if seen is frame:
            locations, found = found[: len(searches)], found[len(searches) :]
        else:  # It has restored the picture for itself.
            locations = localize(seen, searches)
        estimates.append(estimate := tracker.track.answer(seen, locations))
        tracker._pose, tracker._answered = tracker.track.pose, (frame, estimate.visible)
    return estimates


def _checked_time(time: float) -> float:
    if not (isinstance(time, (float, numbers.Real)) and math.isfinite(time)):
        raise ValueError(f"a frame's time must be a number of seconds, not {time!r}")
    return float(time)


def _checked_config(config: TrackerConfig) -> TrackerConfig:
    if not isinstance(config, TrackerConfig):
        raise ValueError(f"config must be a TrackerConfig, not {config!r}")
    return config

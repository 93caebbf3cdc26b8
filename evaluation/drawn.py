"""For tests of the core: what the default `Tracker` makes of one episode."""

from __future__ import annotations

from kcf_ros import Estimate, Tracker
from kcf_ros.offline.measures import Outcome, Run
from testbed.episodes import Episode

from .clips import Clip
from .measures import outcome_of


def follow(episode: Episode) -> Outcome:
    clip = Clip.filmed(episode)
    tracker = Tracker(clip.frames[0], clip.truth[0])
    first = Estimate(tracker.box, 1.0, True)
    return outcome_of(Run([first, *map(tracker.update, clip.frames[1:])]), clip)

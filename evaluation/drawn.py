"""For tests: what the default tracker makes of one episode."""

from __future__ import annotations

from kcf_ros.offline.measures import Outcome
from testbed.episodes import Episode

from .clips import Clip
from .measures import outcome_of
from .trackers import Tracker
from .trials import Trial


def follow(episode: Episode) -> Outcome:
    clip = Clip.filmed(episode)
    return outcome_of(Tracker().run(Trial(clip)), clip)

"""What each mechanism of `robust` is worth: its paired difference from a tracker without it.

    python -m benchmarks.mechanisms FOLDER [NAME...]

The weights stay as they are, so a refit might win some of a loss back.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from evaluation.figures import Figures, Plan, measure
from evaluation.intervals import differences, interval
from evaluation.report import SHOWN
from evaluation.trackers import Tracker
from evaluation.trials import Trial
from kcf_ros.core.tracking.camera_motion import CameraMotion
from kcf_ros.offline.measures import Run


class Mechanism(NamedTuple):
    # Where it should show.
    scenario: str
    # A name in `kcf_ros.core`, and what takes the mechanism out when it stands there.
    name: str
    stand_in: Any
    # The events that it is for, if it is for only a few of its scenario's.
    events: tuple[str, ...] = ()


def _returning(value: Any) -> Any:
    return lambda *_: value


MECHANISMS = {
    "The camera's motion": Mechanism(
        "camera", "tracking.camera_motion.Thumbnail.motion_since", _returning(CameraMotion(match=1))
    ),
    "Sudden zooms and turns": Mechanism("camera", "tracking.camera_motion._JUMPS", [1]),
    "The box's own angle": Mechanism(
        "camera", "tracking.refinement._WORTH_TURNING", 2, ("spin", "bank")
    ),
    "The picture's edge": Mechanism(
        "camera", "filter.locator._is_within", _returning(True), ("edge", "near")
    ),
    "Changes of light": Mechanism("light", "tracking.appearance.Model.follow", _returning(None)),
    "Poor pictures": Mechanism("picture", "tracking.appearance.Model.follow", _returning(None)),
    "Overlays": Mechanism("picture", "tracking.picture.Restorer.watch", _returning(0)),
    "No learning of a cover": Mechanism("cover", "tracking.appearance._LOPSIDED", 1e9),
    "Re-detection": Mechanism("return", "tracking.redetection.Redetector.find", _returning([])),
    "Views": Mechanism("return", "tracking.appearance.Model._take_view", _returning(None)),
    "Shared odds": Mechanism("return", "tracking.decision._contenders", _returning([])),
    "Search at other sizes": Mechanism("resized-return", "tracking.redetection._ZOOMS", ()),
    "Trials of size": Mechanism("resized-return", "tracking.proposals._SIZE_STEP", 1),
    "Distractors": Mechanism(
        "crowd", "recognition.gallery.Gallery.add_distractor", _returning(None)
    ),
    "A second hypothesis": Mechanism("crowd", "tracking.decision._PROMISING", 2),
}
_FIGURES = "held", "wrong", "ghost", "recovered", "found", "stranger"


class Without(Tracker):
    """`settings` names the mechanism that `robust` runs without, or is empty."""

    @property
    def is_peer(self) -> bool:
        # So that only trials without a detector are run.
        return True

    def run(self, trial: Trial, fold: int = 0) -> Run:
        if not self.settings:
            return Tracker().run(trial)
        mechanism = MECHANISMS[self.settings]
        with mock.patch(f"kcf_ros.core.{mechanism.name}", mechanism.stand_in):
            return Tracker().run(trial)


def _gains(whole: Figures, without: Figures, mechanism: Mechanism) -> str:
    gains, scenario = [], mechanism.scenario
    for name in (name for name in mechanism.events or _FIGURES if name in whole[scenario]):
        gain = interval(differences(whole[scenario][name], without[scenario][name]), SHOWN)
        text = f"{name} {gain.mean:+.3f} ± {gain.half_width:.3f}"
        gains.append(f"**{text}**" if gain.sign else text)
    return ", ".join(gains)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.mechanisms", description=__doc__)
    parser.add_argument("data", type=Path, help="holds sequences/, more/ and crowds/")
    parser.add_argument("names", nargs="*", help=f"default: {', '.join(MECHANISMS)}")
    options = parser.parse_args()
    if unknown := set(options.names) - MECHANISMS.keys():
        parser.error(f"there is no mechanism '{unknown.pop()}'")
    by_scenario: dict[str, list[str]] = {}
    for name in options.names or MECHANISMS:
        by_scenario.setdefault(MECHANISMS[name].scenario, []).append(name)
    print("| Mechanism | Scenario | With it, less without it |\n| --- | --- | --- |")
    for scenario, names in by_scenario.items():
        trackers = [Without(name) for name in ("", *names)]
        whole, *others = measure(Plan(options.data, scenarios=[scenario]), trackers)
        for name, without in zip(names, others, strict=True):
            gains = _gains(whole, without, MECHANISMS[name])
            print(f"| {name} | `{scenario}` | {gains} |", flush=True)


if __name__ == "__main__":
    main()

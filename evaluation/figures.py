"""Run trackers side by side on a split's videos, and keep each subject's figures."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from .measures import TIME, Samples
from .scenarios import IN_CROWDS, IN_SEQUENCES, SCENARIOS
from .starts import starts_in
from .trackers import Tracker
from .videos import Video, find_videos, foreign_to, in_parallel, sceneries


class Figure(NamedTuple):
    """Of one sequence, or of one person of a crowd."""

    mean: float
    runs: int


# By scenario, figure and subject.
Figures = dict[str, dict[str, dict[str, Figure]]]


class Plan(NamedTuple):
    data: Path
    test_split: bool = False
    quick: bool = False
    scenarios: Collection[str] = SCENARIOS

    def describe(self) -> dict[str, object]:
        """Saved figures pair with new ones only if this is the same."""
        return {
            "quick": self.quick,
            "videos": [video.name for video in find_videos(self.data, self.test_split)],
        }


def measure(plan: Plan, trackers: Sequence[Tracker]) -> list[Figures]:
    videos, pictures = find_videos(plan.data, plan.test_split), sceneries(find_videos(plan.data))
    # The largest come first, so that all cores end together.
    videos.sort(key=lambda video: (video.is_crowd, sum(f.stat().st_size for f in video.files)))
    jobs = [(video, foreign_to(video, pictures), plan, trackers) for video in videos[::-1]]
    figures: list[Figures] = [{} for _ in trackers]
    for of_video in in_parallel(_measure_video, jobs):
        for (index, scenario, subject), by_name in of_video.items():
            for name, figure in by_name.items():
                figures[index].setdefault(scenario, {}).setdefault(name, {})[subject] = figure
    return figures


def pooled(runs: Iterable[Samples]) -> dict[str, Figure]:
    by_name = defaultdict(list)
    for run in runs:
        for name, samples in run.items():
            if np.size(samples):
                by_name[name].append(samples)
    return {
        name: Figure(round(float(np.concatenate(each).mean()), 4), len(each))
        for name, each in by_name.items()
    }


def save(path: Path, figures: Figures, plan: Plan) -> None:
    """A line for each figure. Times are left out, since they compare only within one run."""
    lines = [plan.describe()] + [
        {"scenario": scenario, "figure": name, "subjects": by_subject}
        for scenario, by_name in sorted(figures.items())
        for name, by_subject in by_name.items()
        if name != TIME
    ]
    path.write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in lines))


def load(path: Path, plan: Plan) -> Figures:
    described, *lines = map(json.loads, path.read_text().splitlines())
    if described != plan.describe():
        form = "with" if described["quick"] else "without"
        raise ValueError(
            f"{path} was measured on other runs: {len(described['videos'])} videos, {form} --quick"
        )
    figures: Figures = {}
    for line in lines:
        if line["scenario"].split()[0] in plan.scenarios:
            by_subject = {subject: Figure(*pair) for subject, pair in line["subjects"].items()}
            figures.setdefault(line["scenario"], {})[line["figure"]] = by_subject
    return figures


def _measure_video(
    video: Video, pictures: list[np.ndarray], plan: Plan, trackers: Sequence[Tracker]
) -> dict[tuple[int, str, str], dict[str, Figure]]:
    """By tracker, scenario and subject. Trackers take turns, so that load hits all alike."""
    possible = IN_CROWDS if video.is_crowd else IN_SEQUENCES
    scenarios = {name: tasks for name, tasks in possible.items() if name in plan.scenarios}
    runs = defaultdict(list)
    for start in starts_in(video, plan.quick) if scenarios else ():
        for name, tasks in scenarios.items():
            for trial, measured, variant in tasks(start, pictures[start.turn % len(pictures)]):
                for index, tracker in enumerate(trackers):
                    if trial.suits_any_tracker or not tracker.is_peer:
                        samples = measured(tracker.run(trial, video.fold), trial.clip)
                        runs[index, name + variant, start.subject].append(samples)
    return {key: pooled(each) for key, each in runs.items()}

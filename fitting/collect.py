"""Gather what training needs. What a tracker meets depends on its weights, so it goes in rounds."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import scipy

from evaluation.node import Node
from evaluation.videos import FOLDS, find_videos, foreign_to, in_parallel, sceneries
from kcf_ros.core.tracking.confidence import Weights
from kcf_ros.network.files import FILES

from .click_examples import examples_in
from .confidence import BOLD, COSTS, FIRST_GUESS, PARTS, fit_folds
from .lessons import FULL_ROUND
from .records import Record, record_video
from .store import Store, digest, playing_code

# Staged episodes for each sequence and round. The networks are slow.
_EPISODES = {"robust": FULL_ROUND, "assisted": 6, "reid": 4}


def collect(data: Path, store: Store, seed: int, rounds: int, reid_model: Path | None) -> None:
    """Without a `reid_model`, both networks are left out."""
    parameters: dict[str, dict[str, Any]] = {"robust": {}}
    models = {}
    if reid_model:
        parameters |= {"assisted": {"preset": "assisted"}, "reid": {"reid_model": str(reid_model)}}
        for each in parameters.values():
            Node(each)  # A missing model must show now.
        models = {
            "assisted": digest(file.sha256.encode() for file in FILES),
            "reid": digest([reid_model.read_bytes()]),
        }
    videos = find_videos(data)
    pictures = sceneries(videos)
    causes = {
        "seed": seed,
        "playing_code": playing_code(),
        "libraries": {module.__name__: module.__version__ for module in (cv2, np, scipy)},
        "videos": " ".join(video.name for video in videos),
        "data": digest(path.read_bytes() for video in videos for path in video.files),
    }
    store.begin()

    def play(part: str, number: int, by_fold: list[Weights]) -> list[Record]:
        """Each video with the weights that were fitted without it."""
        how = parameters[part], _EPISODES[part], (seed, number)
        jobs = [(v, foreign_to(v, pictures), by_fold[v.fold], *how) for v in videos]
        return store.cached(
            f"{part}-{number}",
            (causes, _EPISODES[part], models.get(part), by_fold),
            lambda: [record for some in in_parallel(record_video, jobs) for record in some],
        )

    # A first guess goes where no fitted score would, so its round only starts the next.
    records, later = play("robust", 0, [FIRST_GUESS] * FOLDS), []
    for number in range(1, rounds):
        later += play("robust", number, fit_folds(records, PARTS["robust"], None, BOLD))
        records = later
    trained_on = {"robust": [f"robust-{number}" for number in range(1, rounds)]}
    if models:
        by_fold = fit_folds(records, PARTS["robust"], None, COSTS)
        for part in models:
            play(part, 0, by_fold)
            trained_on[part] = [f"{part}-0"]
    jobs = [(video, seed) for video in videos if not video.is_crowd]
    store.cached("click", causes, lambda: in_parallel(examples_in, jobs))
    store.finish(causes | {"models": models, "trained_on": trained_on})

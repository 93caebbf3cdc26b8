"""People, followed alone and with a real detector's late boxes: crowds.py FOLDER [PRESET...]

FOLDER holds `sequences` and `crowds`.
"""

from __future__ import annotations

import sys
from pathlib import Path

from fitting.videos import Video, find_videos, in_parallel
from testbed.crowds import figures
from testbed.detectors import followed, recorded
from testbed.ordeals import Figures, means


def study(video: Video, preset: str) -> list[tuple[Figures, Figures]]:
    """For each person, alone and with the detector."""
    return [
        (
            figures(*followed(walk, None, preset=preset), walk),
            figures(*followed(walk, recorded(walk), preset=preset), walk),
        )
        for walk in video.walks(*video.read())
    ]


def main() -> None:
    videos = [v for v in find_videos(Path(sys.argv[1])) if (v.folder / "detections.csv").exists()]
    for preset in sys.argv[2:] or ["robust"]:
        for title, is_crowd in ("crowds", True), ("single people", False):
            jobs = ((video, preset) for video in videos if video.is_crowd == is_crowd)
            pairs = [pair for some in in_parallel(study, jobs) for pair in some]
            for way, rows in zip(("alone", "detected"), zip(*pairs, strict=True), strict=True):
                mean = means(list(rows))
                print(f"{preset}, {title}, {way}:", *(f"{k} {x:.3f}" for k, x in mean.items()))
            losses = sum(alone["held"] - helped["held"] > 0.1 for alone, helped in pairs)
            print(f"The detector costs over 0.1 of held for {losses} of {len(pairs)}", flush=True)


if __name__ == "__main__":
    main()

"""The camera looks away while the video runs on. Is the target found again, and nobody else?"""

from __future__ import annotations

import cv2
import numpy as np

from .crowds import Walk

# Seconds that are played after the camera is back.
AFTER = 3


def looked_away(
    walk: Walk, before: float, gap: float, scenery: np.ndarray
) -> tuple[Walk, int] | None:
    """The walk with a pan over other scenery cut into it, and the first frame after that.

    None if the walk is too short, or the target is mostly hidden before.
    """
    start, back = round(before * walk.rate), round((before + gap) * walk.rate)
    if len(walk.frames) < back + 2 * walk.rate or (walk.showing[:start] >= 0.5).mean() < 0.7:
        return None
    end, (height, width) = back + round(AFTER * walk.rate), walk.frames[0].shape[:2]
    scenery = cv2.resize(scenery[::-1], (width + 3 * (back - start), height))
    if np.ptp(walk.frames[0][::8, ::8], axis=2).max() < 8:  # a gray video
        scenery = np.ascontiguousarray(scenery[:, :, [1, 1, 1]])
    frames, detections = list(walk.frames[:end]), list(walk.detections[:end])
    truth, showing = walk.truth[:end].copy(), walk.showing[:end].copy()
    frames[start:back] = [scenery[:, 3 * step :][:, :width] for step in range(back - start)]
    detections[start:back], truth[start:back], showing[start:back] = (
        [[]] * (back - start),
        np.nan,
        0,
    )
    return Walk(walk.name, walk.rate, frames, truth, showing, detections), back


def figures(reported: np.ndarray, overlaps: np.ndarray, walk: Walk, back: int) -> dict[str, float]:
    """`found` and `proposed` only if the target shows for a second after the camera is back."""
    reported, overlaps, shown = reported[back:], overlaps[back:], walk.showing[back:] >= 0.5
    found = {"stranger": float((reported & ~(overlaps > 0.1)).sum() >= walk.rate / 2)}
    if shown.sum() >= walk.rate:
        found["found"] = float((reported & (overlaps > 0.3))[shown].mean() >= 1 / 3)
        found["proposed"] = float((overlaps > 0.3)[shown].mean() >= 1 / 3)
    return found

"""What the click is fitted to: clicks on annotated targets and on drawn objects."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import softmax

from evaluation.scenarios import point_on
from evaluation.videos import Video
from kcf_ros import Box
from kcf_ros.core.click.candidates import candidates_in_steps
from kcf_ros.core.click.choice import finished, overlaps

FRAMES, FIRST_FRAMES = 24, 600  # taken from each sequence, and from how far into it
KEPT = 64  # candidates of each click
# The gain in overlap that makes a candidate e times as likely to be kept.
KEPT_SOFTNESS = 0.2

Random = np.random.Generator
# A frame, and the left, top, right and bottom of its object.
Picture = tuple[np.ndarray, np.ndarray]


class Example(NamedTuple):
    cues: np.ndarray
    overlaps: np.ndarray
    log_counts: np.ndarray  # of the candidates that each kept one stands for


def examples_in(video: Video, seed: int) -> list[Example]:
    """For each of some frames, its target and a drawn object."""
    clip, random = video.read(FIRST_FRAMES), np.random.default_rng([seed, video.seed])
    present, examples = np.flatnonzero(clip.truth[:, 2] > 3), []
    for number in np.unique(present[np.linspace(0, len(present) - 1, FRAMES).astype(int)]):
        frame, (corner, sides) = clip.frames[number], clip.truth[number].reshape(2, 2)
        for shown in varied(frame, np.r_[corner, corner + sides], random), drawn(frame, random):
            examples.append(example(*shown, random))
    return examples


def varied(frame: np.ndarray, box: np.ndarray, random: Random) -> Picture:
    """As another camera might show it: closer, further, mirrored, gray, or on its side."""
    size = np.array(frame.shape[1::-1])
    box = box.clip(0, np.tile(size, 2))
    if (distance := random.random()) < 0.3:
        kept = random.uniform(0.15, 0.8)
        start, end = (box[:2] * (1 - kept)).astype(int), (box[2:] * (1 - kept) + size * kept)
        frame = frame[start[1] : int(end[1]) + 1, start[0] : int(end[0]) + 1]
        box = box - np.tile(start, 2)
    elif distance > 0.7:
        zoom = min(max(random.uniform(0.2, 0.7), 7 / min(box[2:] - box[:2])), 1)
        frame = cv2.resize(frame, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        across, down = (size * (1 - zoom) / 2).astype(int)
        frame = cv2.copyMakeBorder(frame, down, down, across, across, cv2.BORDER_REFLECT)
        box = box * zoom + [across, down] * 2
    if random.random() < 0.5:
        frame, box = frame[:, ::-1], box[[2, 1, 0, 3]] * (-1, 1, -1, 1) + [frame.shape[1], 0] * 2
    if random.random() < 0.15:
        frame = frame[:, :, 1]
    if random.random() < 0.15:
        frame, box = frame.swapaxes(0, 1), box[[1, 0, 3, 2]]
    return frame, box


def drawn(frame: np.ndarray, random: Random) -> Picture:
    """A made-up object on this frame or a plain one, for the shapes and sizes that video lacks."""
    size = np.array(frame.shape[1::-1])
    side = np.exp(random.uniform(np.log(max(8, size[1] / 80)), np.log(size[1] * 0.55)))
    stretch = np.exp(random.normal(0.08, 0.33) * np.array([-1, 1]))
    sides = (side * stretch).clip(6, size - 2).astype(int)
    left, top = random.integers(0, size - sides)
    frame = frame.copy()
    if random.random() < 0.1:
        frame[:] = random.integers(0, 256, 3)
        paint = random.uniform(0, 255, 3) + pattern(frame, random)
    else:
        ground = frame[top : top + sides[1], left : left + sides[0]].mean(axis=(0, 1))
        colour = ground + random.normal(0, 55) + random.normal(0, random.uniform(5, 50), 3)
        paint = colour.clip(20, 235) + pattern(frame, random)
    paint, alpha = (
        cv2.resize(part.astype(np.float32), sides, interpolation=cv2.INTER_AREA)
        for part in (paint.clip(0, 255), silhouette(random))
    )
    if random.random() < 0.6:
        alpha = cv2.GaussianBlur(alpha, (3, 3), 0.8, borderType=cv2.BORDER_CONSTANT)
        paint = cv2.GaussianBlur(paint, (3, 3), 0.8)
    place = frame[top : top + sides[1], left : left + sides[0]]
    place[:] = place + alpha[:, :, None] * (paint - place)
    frame = frame[:, :, 1] if random.random() < 0.2 else frame
    return frame, np.array([left, top, left + sides[0], top + sides[1]], float)


def silhouette(random: Random) -> np.ndarray:
    """A rectangle, an ellipse or a cluster of blobs, which touches all four sides."""
    mask = np.zeros((96, 96), np.uint8)
    if (kind := random.random()) < 0.25:
        return mask + 1
    cv2.circle(mask, (48, 48), 22, 1, cv2.FILLED)
    for _ in range(5 * (kind > 0.45)):
        centre, axes = random.integers(32, 64, 2).tolist(), random.integers(6, 26, 2).tolist()
        cv2.ellipse(mask, centre, axes, int(random.integers(180)), 0, 360, 1, cv2.FILLED)
    x, y, width, height = cv2.boundingRect(mask)
    return mask[y : y + height, x : x + width]


def pattern(frame: np.ndarray, random: Random) -> np.ndarray:
    """Levels about zero: a few panels, as on clothes and cars, and some of the frame's detail."""
    rows, columns, contrast = random.integers(1, 4), random.choice([1, 1, 2, 4]), 50
    # A bold part, such as a print or a window, is not the object that a click on it means.
    if random.random() < 0.25:
        rows, columns, contrast = *random.integers(3, 7, 2), 120
    panels = random.normal(0, 1, (rows, columns, 1)) + random.normal(0, 0.5, (rows, columns, 3))
    panels = cv2.resize(panels, (96, 96), interpolation=cv2.INTER_NEAREST)
    panels *= random.uniform(0, contrast)
    for _ in range(random.choice([0, 0, 1, 3])):
        spot = random.integers(28, 68, 2).tolist(), int(random.integers(5, 16))
        cv2.circle(panels, *spot, random.normal(random.normal(0, 90), 40, 3).tolist(), cv2.FILLED)
    y, x = random.integers(0, np.maximum(np.array(frame.shape[:2]) - 96, 1))
    detail = cv2.resize(frame[y : y + 96, x : x + 96], (96, 96))
    return panels + (detail - detail.mean(axis=(0, 1))) * random.uniform(0, 1.2)


def example(frame: np.ndarray, box: np.ndarray, random: Random) -> Example:
    """A few of a click's candidates. Most are far off and alike, so near ones are kept more."""
    x, y = point_on(Box(*box[:2], *(box[2:] - box[:2])), frame, random)
    boxes, cues = finished(candidates_in_steps(frame, x, y))
    fits = overlaps(boxes, box)
    order = np.argsort(fits)
    chances = softmax(fits / KEPT_SOFTNESS)
    # Evenly spaced draws cover every overlap, where independent ones would leave gaps.
    draws = (np.arange(KEPT) + random.random()) / KEPT
    kept = order[np.searchsorted(chances[order].cumsum()[:-1], draws)]
    return Example(cues[kept], fits[kept], -np.log(KEPT * chances[kept]))

"""Fit the weights behind `Box.at_point`, to annotated targets and to drawn objects."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import log_softmax, softmax

from kcf_ros.core.click.candidates import candidates_in_steps
from kcf_ros.core.click.choice import box_at_point, finished, overlaps
from kcf_ros.offline.sequences import Sequence

from .regression import solve
from .videos import FOLDS, Video, in_parallel

FRAMES, FIRST_FRAMES = 24, 600  # taken from each sequence, and from how far into it
CLICK_SPREAD = 0.12  # the standard deviation of a click, in sides of the box
KEPT = 64  # candidates of each click
# The gains in overlap that make a candidate e times as likely to be kept, and to be the answer.
KEPT_SOFTNESS, WANTED_SOFTNESS = 0.2, 0.06
UNITS, DECAY = 12, 0.01

Random = np.random.Generator
# A frame, and the left, top, right and bottom of its object.
Picture = tuple[np.ndarray, np.ndarray]


class Example(NamedTuple):
    cues: np.ndarray
    overlaps: np.ndarray
    log_counts: np.ndarray  # of the candidates that each kept one stands for


def pictures(sequence: Sequence) -> list[Picture]:
    present = np.flatnonzero(sequence.truth[:FIRST_FRAMES, 2] > 3)
    taken = set(present[np.linspace(0, len(present) - 1, FRAMES).astype(int)])
    rows = itertools.islice(zip(sequence.frames(), sequence.truth, strict=True), FIRST_FRAMES)
    return [
        (frame, np.r_[box[:2], box[:2] + box[2:]])
        for index, (frame, box) in enumerate(rows)
        if index in taken
    ]


def click_on(frame: np.ndarray, box: np.ndarray, random: Random) -> np.ndarray:
    place = 0.5 + random.normal(0, CLICK_SPREAD, 2).clip(-0.35, 0.35)
    return (box[:2] + place * (box[2:] - box[:2])).clip(0, frame.shape[1::-1])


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
    x, y = click_on(frame, box, random)
    boxes, cues = finished(candidates_in_steps(frame, x, y))
    fits = overlaps(boxes, box)
    order = np.argsort(fits)
    chances = softmax(fits / KEPT_SOFTNESS)
    # Evenly spaced draws cover every overlap, where independent ones would leave gaps.
    draws = (np.arange(KEPT) + random.random()) / KEPT
    kept = order[np.searchsorted(chances[order].cumsum()[:-1], draws)]
    return Example(cues[kept], fits[kept], -np.log(KEPT * chances[kept]))


def gather(video: Video, seed: int) -> tuple[list[Picture], list[Example]]:
    """Pictures to judge by, and examples: for each picture, its target and a drawn object."""
    assert video.sequence
    random, taken = np.random.default_rng([seed, video.number]), pictures(video.sequence)
    return taken[::2], [
        example(*shown, random)
        for frame, box in taken
        for shown in (varied(frame, box, random), drawn(frame, random))
    ]


def fit(data: list[Example], seed: int) -> np.ndarray:
    """Least cross-entropy between the scores' softmax and a sharp one of the overlaps."""
    cues, fits, log_counts = (np.array(part, np.float32) for part in zip(*data, strict=True))
    wanted = softmax(fits / WANTED_SOFTNESS + log_counts, axis=1)
    cues = cues.reshape(fits.size, -1)
    mean, spread = cues.mean(axis=0, dtype=float), cues.std(axis=0, dtype=float)
    cues -= mean
    cues /= spread

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, UNITS).astype(np.float32)
        hidden = np.maximum(cues @ weights[:-2] + weights[-2], 0)
        log_chances = log_softmax((hidden @ weights[-1]).reshape(fits.shape) + log_counts, axis=1)
        # The floor keeps clear of the subnormal numbers that processors are slow on.
        error = (np.exp(np.maximum(log_chances, -30)) - wanted).ravel() / len(fits)
        back = (hidden > 0) * error[:, None]
        slopes = np.vstack([cues.T @ back, back.sum(axis=0)]) * weights[-1]
        value = -(wanted * log_chances).sum(dtype=float) / len(fits) + DECAY * flat @ flat / 2
        return value, np.append(slopes, error @ hidden) + DECAY * flat

    start = np.random.default_rng(seed).normal(0, 0.1, (len(mean) + 2) * UNITS)
    weights = solve(loss, [0] * len(start), start).reshape(-1, UNITS)
    weights[:-2] /= spread[:, None]
    weights[-2] -= mean @ weights[:-2]
    return weights.astype(np.float32)


def judged(video: Video, taken: list[Picture], weights: np.ndarray, seed: int) -> np.ndarray:
    """For each picture, the overlap with the truth of the box found, and of a 64 px square."""
    random, rows = np.random.default_rng([seed, video.number, 1]), []
    for frame, box in taken:
        point = click_on(frame, box, random)
        x, y, width, height = box_at_point(frame, point[0], point[1], weights)
        found = np.array([[x, y, x + width, y + height], [*point - 32, *point + 32]])
        rows.append(overlaps(found, box))
    return np.array(rows)


def fit_click(videos: list[Video], seed: int) -> list[list[float]]:
    """Print the overlap on held-out sequences, and return the hidden units as fitted to all."""
    videos = [video for video in videos if video.sequence]
    gathered = list(zip(videos, in_parallel(gather, ((v, seed) for v in videos)), strict=True))
    # No video is in the fold after the last, so that fit sees them all.
    lessons = (
        [one for video, (_, examples) in gathered if video.fold != fold for one in examples]
        for fold in range(FOLDS + 1)
    )
    by_fold = in_parallel(fit, ((data, seed) for data in lessons))
    jobs = ((video, taken, by_fold[video.fold], seed) for video, (taken, _) in gathered)
    results = np.vstack(in_parallel(judged, jobs))
    for name, column in zip(("Box.at_point", "64 px square"), results.T, strict=True):
        print(f"{name}: mean overlap {column.mean():.3f}, over 0.5 on {(column > 0.5).mean():.0%}")
    return [[float(f"{value:.4g}") for value in unit] for unit in by_fold[-1].T]

"""What speaks for or against one place on one frame. Measuring changes nothing."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ..filter.appearance import Comparison, Memory, describe
from ..filter.locator import Location, Locator

# Each cue, and whether more of it speaks for the target (1), against it (-1), or may do either.
CUES = {
    "peak": 1,
    "peak_sharpness": 1,
    "colour_contrast": 1,
    "histogram": 1,
    "old_histogram": 1,
    "background_histogram": 0,
    "surroundings": 0,
    "recent_edges": 1,
    "recent_brightness": 1,
    "recent_colour": 1,
    "usual_edges": 1,
    "usual_brightness": 1,
    "usual_colour": 1,
    "first_edges": 1,
    "first_brightness": 1,
    "first_colour": 1,
    "worst_half": 1,
    "edge_strength": 0,
    "brightness_strength": 0,
    "colour_strength": 0,
}
RESEMBLANCE = {
    "peak": 0.25,
    "colour_contrast": 0.1,
    "histogram": 0.25,
    "usual_edges": 0.25,
    "usual_brightness": 0.1,
    "usual_colour": 0.05,
}
_PARTS = np.array([RESEMBLANCE.get(cue, 0) for cue in CUES], np.float32)
# The share of its usual contrast under which a box begins to count as blank.
_FAINT = 0.15


class Evidence(NamedTuple):
    cues: np.ndarray
    comparison: Comparison
    colour_shares: np.ndarray
    # From 1 to 0 as the box goes blank. No annotated video teaches what a covered lens is.
    presence: float


def measure(location: Location, locator: Locator, memory: Memory) -> Evidence:
    assert locator.colours
    appearance = describe(location.window, location.box)
    comparison = memory.compare(appearance)
    shares = location.window.colour_shares(location.box)
    recent, usual, first = comparison.likeness.tolist()
    response = location.response.ravel()
    spread = math.sqrt(response.dot(response) / response.size) + 1e-6
    edges, brightness, colour = appearance.norms.tolist()
    cues = [
        min(location.peak / locator.perfect_peak, 1.5),
        location.peak / spread / 10,
        location.colour_contrast,
        *locator.colours.compare(shares),
        *recent[:3],
        *usual[:3],
        *first[:3],
        2 * min(usual[3:]),
        math.log(edges + 0.03) / 3,
        math.log(brightness + 0.03) / 3,
        math.log(colour + 0.03) / 3,
    ]
    presence = min((brightness + colour) / (_FAINT * sum(memory.norms.tolist()[1:]) + 0.01), 1.0)
    return Evidence(np.array(cues, np.float32), comparison, shares, presence)


def resemblance(cues: np.ndarray) -> float:
    """One number by which places are compared with each other, and with the past."""
    return float(cues.dot(_PARTS))

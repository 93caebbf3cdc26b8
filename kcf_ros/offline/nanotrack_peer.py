"""The network alone, in the loop that its maker published, as a peer for `kcf bench`."""

from __future__ import annotations

import numpy as np

from ..core.box import Box
from ..core.estimate import Estimate
from ..core.network import Network
from ..core.pose import Pose

_PENALTY, _WINDOW_SHARE, _SIZE_RATE, _SMALLEST_SIDE = 0.138, 0.455, 0.348, 10
# Its own loop reports every frame.
_REPORTED_FROM = 0.9


class NanoTrackPeer:
    def __init__(self, network: Network, frame: np.ndarray, box: Box) -> None:
        self._network, self._box = network, box
        self._template = network.template(frame, Pose.of(box))

    def __call__(self, frame: np.ndarray) -> Estimate:
        centres, sizes, logits = self._network.guess(self._template, frame, Pose.of(self._box))
        scores, size = 1 / (1 + np.exp(-logits)), np.array(self._box[2:])
        changes = np.log(_side_and_aspect(*sizes.T).T / _side_and_aspect(*size))
        penalised = scores * np.exp(-_PENALTY * (np.exp(np.abs(changes).sum(axis=1)) - 1))
        hann = np.hanning(round(len(scores) ** 0.5))
        window = np.outer(hann, hann).ravel()
        best = np.argmax((1 - _WINDOW_SHARE) * penalised + _WINDOW_SHARE * window)
        size = size + _SIZE_RATE * penalised[best] * (sizes[best] - size)
        centre, limits = np.array((centres[best].real, centres[best].imag)), frame.shape[1::-1]
        centre, size = centre.clip(0, limits), size.clip(_SMALLEST_SIDE, limits)
        self._box = Box.around(*centre.tolist(), *size.tolist())
        return Estimate(self._box, float(scores[best]), bool(scores[best] >= _REPORTED_FROM))


def _side_and_aspect(width: np.ndarray, height: np.ndarray) -> np.ndarray:
    margin = (width + height) / 2
    return np.array([np.sqrt((width + margin) * (height + margin)), width / height])

"""A network's answer for tests that know where the target is."""

import numpy as np

from kcf_ros.core.network import Guesses


def one_guess(centre, size, logit):
    """Its features set the guessed box apart from one point of background."""
    points = np.array([centre, centre + 2 * max(size)])
    features = np.eye(2, dtype=np.float32)
    return Guesses(np.array([centre]), np.array([size]), np.array([logit]), points, features)

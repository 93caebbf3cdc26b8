"""The Fourier-domain filters against ridge regression on the explicit shifts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from kcf_ros.core import _native
from kcf_ros.core.filter.filters import KernelFilter, PrimalFilter
from kcf_ros.core.filter.fourier import gaussian_label, irfft2, rfft2
from kcf_ros.core.filter.kernels import KERNELS, make_kernel

RIDGE = 0.01
DIRECT = {
    "linear": lambda a, b: (a * b).mean(-1),
    "polynomial": lambda a, b: ((a * b).mean(-1) + 1) ** 3,
    "gaussian": lambda a, b: np.exp(-((a - b) ** 2).mean(-1) / 0.5**2),
    "hellinger": lambda a, b: np.sqrt(a * b).mean(-1),
    "intersection": lambda a, b: np.minimum(a, b).mean(-1),
    "chi2": lambda a, b: (2 * a * b / (a + b)).mean(-1),
}
shapes = st.sampled_from([(4, 6, 3), (9, 4, 2), (5, 8, 1), (6, 10, 5)])
seeds = st.integers(0, 10**6).map(np.random.default_rng)


def shifts(patch):
    moves = np.ndindex(patch.shape[:2])
    return np.array([np.roll(patch, np.negative(move), (0, 1)).ravel() for move in moves], float)


@pytest.mark.parametrize("name", KERNELS)
@given(shapes, seeds)
def test_the_dual_filter_is_kernel_ridge_regression(name, shape, random):
    x, z = random.uniform(0.05, 1, (2, *shape)).astype(np.float32)
    label = gaussian_label(*shape[:2], 1.0, 0.7)
    gram = DIRECT[name](shifts(x)[:, None], shifts(x))
    alpha = np.linalg.solve(gram + RIDGE * np.eye(len(gram)), irfft2(label).ravel())

    model = KernelFilter(label, shape[2], make_kernel(name, 0.5, 3), RIDGE)
    model.learn(rfft2(x), (0, 0), 1)
    for patch in (x, z):
        expected = DIRECT[name](shifts(patch)[:, None], shifts(x)) @ alpha
        assert_allclose(model.respond(rfft2(patch)).ravel(), expected, atol=2e-3)


@given(seeds)
def test_the_primal_filter_is_least_squares_over_all_samples(random):
    first, second, z = random.standard_normal((3, 6, 8, 1)).astype(np.float32)
    label = gaussian_label(6, 8, 1.0, 1.0)
    a, b, y = shifts(first), shifts(second), irfft2(label).ravel()
    normal = 0.75 * a.T @ a + 0.25 * b.T @ b + RIDGE * np.eye(48)
    weights = np.linalg.solve(normal, (0.75 * a + 0.25 * b).T @ y)

    model = PrimalFilter(label, 1, RIDGE)
    model.learn(rfft2(first), (0, 0), 1)
    model.learn(rfft2(np.roll(second, (1, 2), (0, 1))), (2, 1), 0.25)
    assert_allclose(model.respond(rfft2(z)).ravel(), shifts(z) @ weights, atol=1e-3)


@given(st.floats(-5, 5), st.floats(-3, 3))
def test_a_peak_is_found_between_cells(dx, dy):
    down, across = np.fft.fftfreq(12, 1 / 12)[:, None], np.fft.fftfreq(16, 1 / 16)
    response = 0.8 * np.exp(-((across - dx) ** 2 + (down - dy) ** 2) / 3)
    expected = dx, dy, 0.8, np.sqrt((response**2).mean()), 0, 0
    assert _native.find_peak(response.astype(np.float32)) == pytest.approx(expected, abs=1e-3)

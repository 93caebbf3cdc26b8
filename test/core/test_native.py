"""Each C loop against plain NumPy. These also run under the sanitizers and on aarch64."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from kcf_ros.core import _native
from kcf_ros.core.filter import fourier
from kcf_ros.core.filter.features import Features
from kcf_ros.core.frame import as_pixels, sample_each, thumbnail

seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)
rows = st.sampled_from([1, 2, 3, 4, 5, 6, 8, 9, 12, 15, 20, 25, 32])
columns = st.sampled_from([2, 4, 6, 8, 10, 12, 18, 20, 30, 32, 48])
depths = st.sampled_from([1, 2, 3, 7, 8, 31, 34])


def floats(random, *shape):
    return random.standard_normal(shape).astype(np.float32)


def complexes(random, *shape):
    return floats(random, *shape, 2).view(np.complex64)[..., 0]


def packed(pixels):
    return (pixels.astype(np.uint32) << np.array([0, 8, 16], np.uint32)).sum(-1, np.uint32)


def plain_hog(pixels):
    padded = np.pad(pixels.astype(float), ((1, 1), (1, 1), (0, 0)), mode="edge")
    steps = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    steepest = (steps.real**2 + steps.imag**2).argmax(2)[..., None]
    step = np.take_along_axis(steps, steepest, 2)[..., 0]
    # A vertical step lies between two bins, and goes to the one nearer to 0 degrees.
    direction = np.round(np.angle(step, deg=True) / 20 * (1 - 1e-9)).astype(int) % 18
    votes = np.eye(18)[direction] * np.abs(step)[..., None]
    down, across = (
        (1 - np.abs((np.arange(n) + 0.5) / 4 - 0.5 - np.arange(n // 4)[:, None])).clip(0)
        for n in pixels.shape[:2]
    )
    signed = np.einsum("iy,jx,yxb->ijb", down, across, votes, optimize=True)
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = np.pad((unsigned**2).sum(2), 1, mode="edge")
    gain = (energy[:-1, :-1] + energy[:-1, 1:] + energy[1:, :-1] + energy[1:, 1:] + 1) ** -0.5
    gains = np.stack((gain[:-1, :-1], gain[:-1, 1:], gain[1:, :-1], gain[1:, 1:]), 2)[..., None]
    both = np.minimum(np.dstack((signed, unsigned))[:, :, None] * gains, 0.2)
    return np.dstack((0.5 * both.sum(2), 0.2357 * both[..., :18].sum(3)))


@given(seeds, st.integers(1, 9), st.integers(1, 9))
def test_hog(random, down, across):
    pixels = random.integers(0, 256, (4 * down, 4 * across, 3))
    assert_allclose(Features("hog")(packed(pixels)[None])[0], plain_hog(pixels), atol=1e-4)


@given(seeds, st.integers(1, 7), st.integers(1, 7), st.sampled_from(["color", "gray", "hog+color"]))
def test_cell_colours(random, down, across, names):
    features = Features(names)
    pixels = random.integers(0, 256, (down, features.cell, across, features.cell, 3))
    blue, green, red = pixels.mean((1, 3)).transpose(2, 0, 1) / 255
    axes = np.dstack(((blue + 2 * green + red) / 4, red - green, blue - (red + green) / 2))
    found = features(packed(pixels).reshape(1, down * features.cell, -1))[0]
    expected = (axes - axes.mean((0, 1)))[..., : features.colours]
    assert_allclose(found[..., -features.colours :], expected, atol=1e-5)


@given(seeds, st.integers(2, 12), st.integers(2, 12), st.integers(1, 2), st.integers(1, 2))
def test_paint(random, down, across, stride, span):
    pixels = random.integers(0, 256, (stride * span * down, stride * span * across, 3))
    blue, green, red = pixels[stride // 2 :: stride, stride // 2 :: stride].transpose(2, 0, 1)
    axes = (
        (blue + 2 * green + red) / 64,
        (red - green) / 16 + 8.5,
        (2 * blue - red - green) / 32 + 8.5,
    )
    expected = np.ravel_multi_index(np.floor(axes).astype(int), (16, 16, 16), mode="clip")
    table, bins = floats(random, 4096), np.empty(expected.shape, np.uint16)
    cells = np.empty((down, across), np.float32)
    _native.paint(packed(pixels), table, bins, cells)
    assert_array_equal(bins, expected)
    assert_allclose(cells, table[bins].reshape(down, span, across, span).mean((1, 3)), atol=1e-5)


@given(seeds, st.integers(-3, 8), st.integers(-3, 8), st.integers(3, 20), st.integers(3, 20))
def test_colour_shares(random, left, top, width, height):
    bins = random.integers(4000, 4096, (17, 19)).astype(np.uint16)
    y, x = np.indices(bins.shape)
    outer = left, top, left + width, top + height
    inner = left + 1, top + 1, left + width - 1, top + height - 1
    within, without = ((x >= a) & (y >= b) & (x < c) & (y < d) for a, b, c, d in (inner, outer))
    expected = [np.bincount(bins[m], minlength=4096) / max(m.sum(), 1) for m in (within, ~without)]
    shares = np.empty((2, 4096), np.float32)
    _native.colour_shares(bins, inner, outer, shares)
    assert_allclose(shares, expected, atol=1e-6)
    assert _native.shared_colour(*shares) == pytest.approx(np.sqrt(shares.prod(0)).sum(), abs=1e-4)


GROUPS = slice(0, 31), slice(31, 32), slice(32, 34)


@given(seeds, st.integers(4, 9))
def test_standardise(random, side):
    grids, floors = floats(random, 2, side, side, 34), (0.3, 0.2, 0.1)
    centred = grids - grids[:, 1:-1, 1:-1].mean((1, 2), keepdims=True)
    norms = np.empty((2, 3), np.float32)
    _native.standardise(grids, floors, norms)
    for group, floor, norm in zip(GROUPS, floors, norms.T, strict=True):
        squares = (centred[:, 1:-1, 1:-1, group] ** 2).sum((1, 2, 3), keepdims=True)
        assert_allclose(norm, np.sqrt(squares.ravel()), atol=1e-3)
        assert_allclose(
            grids[..., group], centred[..., group] / np.sqrt(squares + floor), atol=1e-4
        )


@given(seeds, st.integers(3, 9))
def test_cell_products(random, side):
    a, b = floats(random, 3, side, side, 34), floats(random, side, side, 34)
    found, expected = np.empty((3, side * side * 7), np.float32), np.zeros((3, side, side, 7))
    _native.cell_products(a, b, found)
    expected[..., :3] = np.stack([(a * b)[..., group].sum(3) for group in GROUPS], 3)
    a, b = a[..., :31], b[..., :31]
    expected[:, :, :-1, 3] = (a[:, :, :-1] * b[:, 1:]).sum(3)
    expected[:, :, :-1, 4] = (a[:, :, 1:] * b[:, :-1]).sum(3)
    expected[:, :-1, :, 5] = (a[:, :-1] * b[1:]).sum(3)
    expected[:, :-1, :, 6] = (a[:, 1:] * b[:-1]).sum(3)
    assert_allclose(found, expected.reshape(3, -1), atol=1e-4)


def footprints(start, length, count, size):
    """Row i weighs the pixels under output pixel i, with the border repeated."""
    span = max(length / count, 1)
    centres = start + (np.arange(count)[:, None] + 0.5) * length / count
    edges = np.r_[-np.inf, 1:size, np.inf]
    return np.diff(edges.clip(centres - span / 2, centres + span / 2)) / span


LAYOUTS = {
    "packed": lambda whole: np.ascontiguousarray(whole[:, :, :3]),
    "with alpha": lambda whole: whole[:, :, :3],
    "rgb": lambda whole: np.ascontiguousarray(whole[:, :, :3])[:, :, ::-1],
    "rgba": lambda whole: whole[:, :, 2::-1],
    "mirrored": lambda whole: whole[::-1, ::-1, :3],
    "fortran": lambda whole: np.asfortranarray(whole[:, :, :3]),
    "gray": lambda whole: np.ascontiguousarray(whole[:, :, :1]),
    "one plane": lambda whole: whole[::2, :, 3:],
    "broadcast": lambda whole: np.broadcast_to(whole[:, :1, :1], (*whole.shape[:2], 3)),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(seeds, st.floats(-30, 40), st.floats(-30, 40), st.floats(0.1, 2.9), st.floats(0.1, 2.9))
def test_sample_is_the_mean_under_each_pixel(layout, random, x, y, step_x, step_y):
    image = LAYOUTS[layout](random.integers(0, 256, (*random.integers(1, 40, 2), 4), np.uint8))
    patch = sample_each(image, np.array([[x, y, 12 * step_x, 7 * step_y]]), 12, 7)[0]
    down = footprints(y, 7 * step_y, 7, image.shape[0])
    across = footprints(x, 12 * step_x, 12, image.shape[1])
    expected = np.einsum("iy,jx,yxc->ijc", down, across, image, optimize=True)
    assert np.abs(as_pixels(patch) - expected).max() < 2


@pytest.mark.parametrize("layout", LAYOUTS)
@given(seeds)
def test_thumbnail(layout, random):
    image = LAYOUTS[layout](random.integers(0, 256, (*random.integers(1, 60, 2), 4), np.uint8))
    green, colours = thumbnail(image, 12, 8, 4)
    y, x = (
        ((np.arange(n) + 0.5) * size / n).astype(int)
        for n, size in zip((16, 24), image.shape[:2], strict=True)
    )
    samples = np.broadcast_to(image[y][:, x], (16, 24, 3)).astype(float)
    assert_array_equal(green, samples[..., 1].reshape(8, 2, 12, 2).sum((1, 3)))
    diagonal = (samples[::2, ::2] + samples[1::2, 1::2]) / 2
    assert_allclose(colours, diagonal.reshape(2, 4, 3, 4, 3).mean((1, 3)), atol=1e-3)


@given(st.lists(st.floats(), min_size=4, max_size=4))
def test_sample_reads_only_the_image_whatever_the_region(region):
    image = np.zeros((11, 11, 3), np.uint8)
    image[1:-1, 1:-1] = 77
    try:
        patch = sample_each(image[1:-1, 1:-1], np.array([region]), 8, 8)[0]
    except ValueError as error:
        assert "region" in str(error)
    else:
        assert (as_pixels(patch) == 77).all()


@given(seeds, rows, columns, depths)
def test_ffts(random, height, width, depth):
    signal, window = floats(random, height, width, depth), floats(random, height, width)
    expected = np.fft.rfft2(signal * window[..., None], axes=(0, 1))
    assert_allclose(fourier.rfft2(signal, window), expected, atol=1e-3)
    assert_allclose(fourier.irfft2(fourier.rfft2(signal)), signal, atol=1e-4)


@given(seeds, rows, columns, depths)
def test_products(random, height, width, depth):
    a, b = complexes(random, 2, height, width, depth)
    assert_allclose(fourier.correlate(a, b), (a.conj() * b).sum(2, keepdims=True), atol=1e-4)
    gain = complexes(random, height, width, 1)
    expected = 0.7 * a + gain * b
    fourier.blend(a, 0.7, b, gain)
    assert_allclose(a, expected, atol=1e-5)


@given(seeds, st.integers(1, 6), st.integers(1, 6), depths, st.booleans())
def test_additive_kernel(random, height, width, depth, chi2):
    x, z = np.abs(floats(random, 2, height, width, depth))
    sums = np.empty((height, width, 1), np.float32)
    _native.additive_kernel(x, z, sums, chi2)
    for shift in np.ndindex(height, width):
        moved = np.roll(z, np.negative(shift), (0, 1))
        terms = 2 * x * moved / (x + moved) if chi2 else np.minimum(x, moved)
        assert sums[shift] == pytest.approx(terms.sum(), rel=1e-4)


@given(seeds, st.integers(1, 9), st.integers(0, 5), st.integers(1, 31))
def test_normalise(random, side, start, count):
    features = floats(random, side, side, start + count + 1)
    expected, part = features.copy(), slice(start, start + count)
    centred = features[..., part] - features[..., part].mean((0, 1))
    expected[..., part] = 3 * centred / np.sqrt((centred**2).sum() + 0.5)
    norm = _native.normalise(features, start, start + count, 3, 0.5)
    assert norm == pytest.approx(np.linalg.norm(centred), abs=1e-3)
    assert_allclose(features, expected, atol=1e-4)


@given(seeds, st.integers(2, 6), st.integers(1, 9), st.integers(1, 9))
def test_match(random, side, down, across):
    size = (down + side - 1, across + side - 1)
    features, bonus = floats(random, *size, 3), floats(random, *size)
    pattern = floats(random, side, side, 3)
    pattern -= pattern.mean((0, 1))
    found = np.empty((down, across), np.float32)
    _native.match(features, bonus, pattern, 0.1, found)
    for y, x in np.ndindex(down, across):
        under = slice(y, y + side), slice(x, x + side)
        centred = features[under] - features[under].mean((0, 1))
        correlation = (centred * pattern).sum() / np.sqrt((centred**2).sum() + 0.1)
        assert found[y, x] == pytest.approx(correlation + bonus[under].mean(), abs=1e-3)


ANY_SIZE = ("sample", 2), ("normalise", 0), ("colour_shares", 0)


def good_calls():
    def real(*shape):
        return np.zeros(shape, np.float32)

    def spectrum(depth):
        return np.zeros((4, 3, depth), np.complex64)

    patches = np.zeros((1, 8, 8), np.uint32)
    return {
        "sample": (np.zeros((5, 5, 3), np.uint8), np.ones((1, 4)), patches),
        "hog": (patches, real(1, 2, 2, 31)),
        "cell_colours": (patches, real(1, 2, 2, 3), 3),
        "thumbnail": (np.zeros((5, 5, 3), np.uint8), real(8, 8), real(2, 2, 3)),
        "paint": (patches[0], real(4096), np.zeros((4, 4), np.uint16), real(2, 2)),
        "colour_shares": (np.zeros((4, 4), np.uint16), (1, 1, 3, 3), (0, 0, 3, 3), real(2, 4096)),
        "shared_colour": (real(4096), real(4096)),
        "standardise": (real(1, 4, 4, 34), (1, 1, 1), real(1, 3)),
        "cell_products": (real(3, 4, 4, 34), real(4, 4, 34), real(3, 112)),
        "rfft2": (real(4, 4, 2), real(4, 4), spectrum(2)),
        "irfft2": (spectrum(2), real(4, 4, 2)),
        "correlate": (spectrum(2), spectrum(2), spectrum(1)),
        "blend": (spectrum(2), 0.5, spectrum(2), spectrum(1)),
        "additive_kernel": (real(4, 4, 2), real(4, 4, 2), real(4, 4, 1), True),
        "normalise": (real(4, 4, 2), 0, 2, 1.0, 1.0),
        "match": (real(4, 4, 2), real(4, 4), real(2, 2, 2), 1.0, real(3, 3)),
    }


@pytest.mark.parametrize("name", good_calls())
def test_a_wrong_type_or_shape_is_refused(name):
    call, arguments = getattr(_native, name), good_calls()[name]
    call(*arguments)
    for at, good in enumerate(arguments):
        if isinstance(good, np.ndarray):
            bads = [good.real.astype(np.int16), good[None], good[:0], "text"]
            if (name, at) not in ANY_SIZE:
                bads.append(np.ascontiguousarray(good[..., :-1]))
            for bad in bads:
                with pytest.raises((ValueError, TypeError)):
                    call(*arguments[:at], bad, *arguments[at + 1 :])

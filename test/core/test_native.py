"""Each C loop against plain NumPy. These also run under the sanitizers and on aarch64."""

import contextlib

import numpy as np
import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from kcf_ros.core import _native
from kcf_ros.core.box import Box
from kcf_ros.core.filter import fourier
from kcf_ros.core.filter.features import FEATURES, Features
from kcf_ros.core.frame import as_pixels, sample, thumbnail
from kcf_ros.core.pose import Pose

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


def plain_colours(pixels, cell):
    cells = pixels.reshape(len(pixels) // cell, cell, -1, cell, 3)
    blue, green, red = cells.mean((1, 3)).transpose(2, 0, 1) / 255
    axes = np.dstack(((blue + 2 * green + red) / 4, red - green, blue - (red + green) / 2))
    return axes - axes.mean((0, 1))


@given(seeds, st.integers(1, 7), st.integers(1, 7), st.sampled_from(["color", "gray", "hog+color"]))
def test_cell_colours(random, down, across, names):
    features = Features(names)
    pixels = random.integers(0, 256, (down * features.cell, across * features.cell, 3))
    expected = plain_colours(pixels, features.cell)[..., : features.colours]
    found = features(packed(pixels)[None])[0]
    assert_allclose(found[..., -features.colours :], expected, atol=1e-5)


def plain_bins(pixels, stride):
    blue, green, red = pixels[stride // 2 :: stride, stride // 2 :: stride].transpose(2, 0, 1)
    axes = (
        (blue + 2 * green + red) / 64,
        (red - green) / 16 + 8.5,
        (2 * blue - red - green) / 32 + 8.5,
    )
    return np.ravel_multi_index(np.floor(axes).astype(int), (16, 16, 16), mode="clip")


@given(seeds, st.integers(2, 12), st.integers(2, 12), st.integers(1, 2), st.integers(1, 2))
def test_paint(random, down, across, stride, span):
    pixels = random.integers(0, 256, (stride * span * down, stride * span * across, 3))
    expected = plain_bins(pixels, stride)
    table, bins = floats(random, 4096), np.empty(expected.shape, np.uint16)
    cells = np.empty((down, across), np.float32)
    _native.paint(packed(pixels), table, bins, cells)
    assert_array_equal(bins, expected)
    assert_allclose(cells, table[bins].reshape(down, span, across, span).mean((1, 3)), atol=1e-5)


@given(seeds, st.integers(-8, 22), st.integers(-8, 22), st.integers(3, 30), st.floats(0, 1))
def test_learn_colours(random, left, top, side, rate):
    bins = random.integers(4000, 4096, (17, 19)).astype(np.uint16)
    y, x = np.indices(bins.shape)
    outer = left, top, left + side, top + side + 1
    inner = left + 1, top + 1, left + side - 1, top + side
    within, without = ((x >= a) & (y >= b) & (x < c) & (y < d) for a, b, c, d in (inner, outer))
    seen = [np.bincount(bins[m], minlength=4096) / max(m.sum(), 1) for m in (within, ~without)]
    shares, table = np.abs(floats(random, 2, 4096)) / 100, np.empty(4096, np.float32)
    expected = (1 - rate) * shares + rate * np.array(seen)
    _native.learn_colours(bins, inner, outer, rate, 0.002, shares, table)
    assert_allclose(shares, expected, atol=1e-6)
    assert_allclose(table, expected[0] / (expected.sum(0) + 0.002), atol=1e-4)


@pytest.mark.parametrize("names", FEATURES)
@given(seeds, st.sampled_from([2, 4, 6, 10]), st.sampled_from([None, 0.2, 1]), st.floats(0, 1))
def test_transform_window(names, random, cells, likeliest, fade):
    features = Features(names)
    side, stride = cells * features.cell, 2 if features.hog else 1
    pixels, taper = random.integers(0, 256, (side, side, 3)), floats(random, cells, cells)
    table = likeliest and random.uniform(0, likeliest, 4096).astype(np.float32)
    bins = np.empty((side // stride, side // stride), np.uint16)
    likelihood = np.empty((cells, cells), np.float32)
    spectrum = np.empty((cells, cells // 2 + 1, features.channels), np.complex64)
    _native.transform_window(packed(pixels), taper, table, 0.22, fade, bins, likelihood, spectrum)
    signal, weight = plain_colours(pixels, features.cell)[..., : features.colours], taper
    if features.hog and features.colours == 3:
        signal[..., 1:] *= 0.22 / np.sqrt((signal[..., 1:] ** 2).sum(2).mean() + 2e-3)
    if features.hog:
        signal = np.dstack((plain_hog(pixels), signal))
    if likeliest:
        assert_array_equal(bins, plain_bins(pixels, stride))
        likely = table[bins].reshape(cells, stride, cells, stride).mean((1, 3))
        assert_allclose(likelihood, likely, atol=1e-5)
        weight = taper * (1 - fade * (likely.max() - likely) / max(likely.max(), 0.3))
    assert_allclose(spectrum, np.fft.rfft2(signal * weight[..., None], axes=(0, 1)), atol=1e-3)


def plain_peak(surface):
    """The cell of the top, and dx, dy and the height of the Gaussian through its neighbours."""
    cell = np.unravel_index(surface.argmax(), surface.shape)
    place, height = [], surface[cell]
    for line, at in ((surface[cell[0]], cell[1]), (surface[:, cell[1]], cell[0])):
        three = line.take([at - 1, at, at + 1], mode="wrap") / line[at]
        bend, slope, _ = np.polyfit([-1, 0, 1], np.log(three.clip(0.1)), 2)
        offset = -slope / (2 * bend) if line[at] > 0 and abs(slope) >= 5e-4 else 0
        place.append(offset + (at if at <= len(line) // 2 else at - len(line)))
        height *= np.exp(bend * offset**2 + slope * offset)
    return cell, (*place, height)


@given(seeds, rows, rows, st.sampled_from([-9, 0, 3]))
def test_find_peak(random, height, width, level):
    response = floats(random, height, width) + np.float32(level)
    expected = *plain_peak(response.astype(float))[1], np.sqrt((response**2).mean()), 0, 0
    assert _native.find_peak(response) == pytest.approx(expected, abs=1e-3)


@given(seeds, rows, st.floats(0, 1), st.floats(-1, 0))
def test_find_peak_with_colour(random, side, inside, ring):
    response, likelihood = floats(random, 2, side, side)
    means = floats(random, 4, side, side).clip(0) / side
    inner, outer = means[::2] @ likelihood.astype(float) @ means[1::2]
    cell, (dx, dy, _) = plain_peak(response + inside * inner + ring * outer)
    expected = dx, dy, response[cell], np.sqrt((response**2).mean()), inner[cell], outer[cell]
    found = _native.find_peak(response, likelihood, means, inside, ring)
    assert found == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("level", [0, 1, np.nan])
def test_a_flat_response_moves_nothing(level):
    assert _native.find_peak(np.full((6, 8), level, np.float32))[:2] == (0, 0)


# Edges, brightness and chroma, each with the sum of squares that noise would reach.
GROUPS = (slice(0, 31), 1e-2), (slice(31, 32), 1e-3), (slice(32, 34), 1.5e-3)
LENGTH = 8 * 8 * 34 + 4 * 150 + 8 * 8 + 8
VIEW = 56, 47
# Within the view, across its edges, and wholly outside it.
angles = st.sampled_from([0, np.pi / 2, np.pi]) | st.floats(-7, 7)
centres = st.builds(complex, st.floats(-20, 90), st.floats(-20, 80))
poses = st.builds(Pose, centres, st.floats(4, 50), st.floats(4, 50), angles)
INSIDE, ACROSS, OUTSIDE = Pose(27 + 22j, 24, 20), Pose(2.5 + 45j, 24, 20), Pose(99 - 60j, 24, 20)
# Any numbers at all, and those on either side of what is refused.
wild = st.floats() | st.sampled_from([5e-324, 1.1e-6, 1e-3, 1.0, 5.0, 2e8, -2e8])
wild_poses = st.builds(Pose, st.builds(complex, wild, wild), wild, wild, wild)


def picture(random):
    """Blocks of colour under noise, so that cells differ in all three groups."""
    blocks = random.integers(0, 200, (10, 12, 3)).repeat(5, 0).repeat(5, 1)
    return (blocks + random.integers(0, 56, blocks.shape)).astype(np.uint8)


def described(image, some):
    descriptors = np.full((len(some), LENGTH), np.nan, np.float32)
    _native.describe(image, some, some, VIEW, descriptors)
    return descriptors


def parts(descriptor):
    """The grid, the bands' histograms, each cell's share in view, the norms and the lightness."""
    grid, bands, in_view, norms = np.split(descriptor.astype(float), np.cumsum([2176, 600, 64]))
    return grid.reshape(8, 8, 34), bands.reshape(4, 150), in_view.reshape(8, 8), norms


def plain_bands(pixels, in_view):
    """And the mean lightness."""
    blue, green, red = pixels[4:-4, 4:-4].reshape(12, 2, 12, 2, 3).mean((1, 3)).transpose(2, 0, 1)
    places = (
        ((blue + 2 * green + red) / 4 / 51, 6),
        ((red - green) / 24 + 2, 5),
        ((blue - (red + green) / 2) / 24 + 2, 5),
    )
    nearness = [
        (1 - np.abs(place.clip(0, count - 1.001)[..., None] - np.arange(count))).clip(0)
        for place, count in places
    ]
    weights = in_view[1:-1, 1:-1].repeat(2, 0).repeat(2, 1) * (
        1 - np.linspace(-11, 11, 12) ** 2 / 144
    )
    lightness = (weights * places[0][0] / 5).sum() / (weights.sum() + 1e-6)
    votes = np.einsum("yx,yxi,yxj,yxk->yijk", weights, *nearness).reshape(4, 3, 150).sum(1)
    return votes / (votes.sum(1, keepdims=True) + 1e-6) / 4, lightness


def places_in(pose, columns, rows):
    """The middles of its cells, in the frame."""
    down, across = np.indices((rows, columns)) + 0.5
    own = (across / columns - 0.5) * pose.width + 1j * (down / rows - 0.5) * pose.height
    return pose.centre + own * np.exp(1j * pose.angle)


@given(poses, st.integers(1, 12))
def test_shares_in_view_are_those_of_each_cells_upright_box(pose, cells):
    shares, cell = np.empty((cells, cells), np.float32), pose.scaled(1 / cells, 1 / cells)
    _native.shares_in_view(pose, VIEW, shares)
    boxes = [cell._replace(centre=at).box for at in places_in(pose, cells, cells).flat]
    assert_allclose(shares.ravel(), [box.share_in(Box(0, 0, *VIEW)) for box in boxes], atol=1.1e-3)


@given(seeds, poses)
@example(np.random.default_rng(0), INSIDE)
@example(np.random.default_rng(0), ACROSS)
@example(np.random.default_rng(0), OUTSIDE)
def test_describe(random, pose):
    image, shares = picture(random), np.empty((8, 8), np.float32)
    region = pose._replace(width=pose.width * 8 / 6, height=pose.height * 8 / 6)
    grid, bands, in_view, norms = parts(described(image, [INSIDE, pose])[1])
    _native.shares_in_view(region, VIEW, shares)
    assert_array_equal(in_view, shares)

    pixels = as_pixels(sample(image, [region], 32, 32)[0])
    histograms, lightness = plain_bands(pixels, in_view)
    assert_allclose(bands**2, histograms, atol=1e-5)
    assert norms[3] == pytest.approx(lightness, abs=1e-3)
    raw, weights = np.dstack((plain_hog(pixels), plain_colours(pixels, 4))), in_view[..., None]
    total = in_view[1:-1, 1:-1].sum() + 1e-6
    centred = weights * (raw - (weights * raw)[1:-1, 1:-1].sum((0, 1)) / total)
    for (group, floor), norm in zip(GROUPS, norms[:3], strict=True):
        squares = (centred[1:-1, 1:-1, group] ** 2).sum()
        assert_allclose(grid[..., group], centred[..., group] / np.sqrt(squares + floor), atol=1e-3)
        assert norm == pytest.approx(np.sqrt(squares * 36 / total), abs=1e-3)
    assert not norms[4:].any()


@given(seeds, poses)
def test_what_is_in_view_is_judged_in_the_picture_and_not_in_its_part(random, placed):
    image, found = picture(random), np.empty((1, LENGTH), np.float32)
    _native.describe(image, [INSIDE], [placed], VIEW, found)
    assert_array_equal(parts(found[0])[2], parts(described(image, [placed])[0])[2])


def plain_compare(known, seen):
    (a, their_bands, _, _), (b, own_bands, in_view, _) = parts(known), parts(seen)
    # What is out of view now is left out of the known grid's norm too.
    products, theirs, own = (v[1:-1, 1:-1] for v in (a * b, (a * in_view[..., None]) ** 2, b * b))
    cosines = [
        products[..., g].sum() / np.sqrt(theirs[..., g].sum() + floor) for g, floor in GROUPS
    ]
    present = (own_bands**2).sum(1)
    squares = 4 * present @ (their_bands**2).sum(1) * present.sum()
    left, right, top, bottom = (
        (products[half].sum() + 0.05 * cosines[0])
        / (np.sqrt(theirs[half].sum() * own[half].sum()) + 0.05)
        for half in (np.s_[:, :3, :31], np.s_[:, 3:, :31], np.s_[:3, :, :31], np.s_[3:, :, :31])
    )
    bands = -np.log(1.005 - min((their_bands * own_bands).sum() / np.sqrt(squares + 1e-6), 1)) / 4
    similarity = np.dot([*cosines, bands], [0.45, 0.15, 0.1, 0.3])
    return [*cosines, bands, max(abs(left - right), abs(top - bottom)), similarity]


def plain_moments(known, seen):
    (a, _, _, _), (b, _, in_view, _) = parts(known), parts(seen)
    a, b, places, found = a[..., :31], b[..., :31], np.arange(-3, 4), []
    a = a / np.sqrt((a[1:-1, 1:-1] ** 2).sum() + GROUPS[0][1])
    for axis in (1, 0):
        x, z, share = (np.moveaxis(values, axis, 0) for values in (a, b, in_view))
        whole = share[:-1] + share[1:] >= 1.99
        pull = ((x[:-1] * z[1:] - x[1:] * z[:-1]).sum(2) * whole).sum(1)
        stiffness = ((np.diff(x, axis=0) * np.diff(z, axis=0)).sum(2) * whole).sum(1)
        found += [pull @ places**power for power in range(2)]
        found += [stiffness @ places**power for power in range(3)]
    return found


@pytest.mark.parametrize(
    "name, plain, results", [("compare", plain_compare, 6), ("moments", plain_moments, 10)]
)
@given(seeds, poses, poses)
def test_each_descriptor_against_each_known(name, plain, results, random, first, second):
    image = picture(random)
    known = described(image, [INSIDE, first])
    seen = described(image, [INSIDE.moved(1 - 2j), ACROSS, OUTSIDE, second])
    found = np.empty((4, 2, results), np.float32)
    getattr(_native, name)(known, seen, found)
    assert_allclose(found, [[plain(a, b) for a in known] for b in seen], atol=1e-3)


@given(seeds)
def test_a_box_is_like_itself_and_one_out_of_view_is_like_nothing(random):
    both = described(picture(random), [INSIDE, OUTSIDE])
    likeness = np.empty((2, 1, 6), np.float32)
    _native.compare(both[:1], both, likeness)
    assert_allclose(likeness[:, 0], [[1, 1, 1, 1.32, 0, 1.1], [0] * 6], atol=0.02)


@given(wild_poses)
@example(Pose(2 + 1j, 1.1e-6, 1.1e-6, 1))
@example(Pose(2e8 - 2e8j, 5e8, 1.1e-6, 1e-300))
def test_any_pose_is_refused_or_gives_a_finite_descriptor(pose):
    try:
        descriptors = described(picture(np.random.default_rng(0)), [pose])
    except ValueError as error:
        assert "region" in str(error)
    else:
        assert np.isfinite(descriptors).all()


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
    patch = sample(image, [Pose.of(Box(x, y, 12 * step_x, 7 * step_y))], 12, 7)[0]
    down = footprints(y, 7 * step_y, 7, image.shape[0])
    across = footprints(x, 12 * step_x, 12, image.shape[1])
    expected = np.einsum("iy,jx,yxc->ijc", down, across, image, optimize=True)
    assert np.abs(as_pixels(patch) - expected).max() < 2


def waves(at):
    """Smooth colours, with a known value at any point."""
    phases = at.real[..., None] * (0.1, -0.04, 0.07) + at.imag[..., None] * (0.03, 0.1, -0.07)
    return 128 + 100 * np.sin(phases)


@given(angles, st.floats(3, 50), st.floats(3, 50), st.booleans())
def test_a_turned_sample_shows_what_lies_under_each_pixel(angle, width, height, reverse):
    pose, order = Pose(51.3 + 48.6j, width, height, angle), -1 if reverse else 1
    image = waves(places_in(Pose(50 + 50j, 100, 100), 100, 100)).round().astype(np.uint8)
    patch = as_pixels(sample(image[:, :, ::order], [pose], 24, 20)[0])
    errors = np.abs(patch - waves(places_in(pose, 24, 20))[:, :, ::order])
    # Half a pixel is five levels: the outermost half repeats its neighbour.
    assert errors.mean() < 1 and errors.max() < 6


@given(angles)
def test_a_turned_sample_averages_detail_that_is_finer_than_its_pixels(angle):
    checks = (np.indices((100, 100)).sum(0) % 2 * 200).astype(np.uint8)
    patch = as_pixels(sample(checks, [Pose(50 + 50j, 60, 60, angle)], 24, 24)[0])
    assert np.abs(patch - 100.0).max() < 20


@pytest.mark.parametrize("layout", LAYOUTS)
@given(seeds)
def test_thumbnail(layout, random):
    image = LAYOUTS[layout](random.integers(0, 256, (*random.integers(1, 60, 2), 4), np.uint8))
    green, colours, tones = thumbnail(image, 12, 8, 4)
    y, x = (
        ((np.arange(n) + 0.5) * size / n).astype(int)
        for n, size in zip((16, 24), image.shape[:2], strict=True)
    )
    samples = np.broadcast_to(image[y][:, x], (16, 24, 3)).astype(float)
    diagonal = (samples[::2, ::2] + samples[1::2, 1::2]) / 2
    assert_allclose(colours, diagonal.reshape(2, 4, 3, 4, 3).mean((1, 3)), atol=1e-3)
    b, g, r = colours.reshape(-1, 3).T
    chroma = np.hypot((r - g).std(), (b - (g + r) / 2).std())
    assert_allclose(tones[:5], (b.mean(), g.mean(), r.mean(), g.std(), chroma), atol=1e-3)
    sums = samples[..., 1].reshape(8, 2, 12, 2).sum((1, 3))
    assert_array_equal(green, sums.astype(np.float32) - np.float32(4 * tones[1]))
    whole = np.broadcast_to(image, (*image.shape[:2], 3))[..., 1].astype(int)
    steps = (np.diff(whole, axis=axis, prepend=whole.take([0], axis)) for axis in (1, 0))
    grain = [np.abs(step[y[2::6]][:, x[2::2]]).clip(0, 12).mean() for step in steps]
    assert_allclose(tones[5:], grain, atol=1e-6)


def from_middle(shape, aspect):
    y, x = np.indices(shape)
    return x - (shape[1] - 1) / 2 + 1j * aspect * (y - (shape[0] - 1) / 2)


def plain_warp(plane, gain, shift, aspect):
    """And how far inside the plane each pixel comes from."""
    at, (height, width) = gain * from_middle(plane.shape, aspect) + shift, plane.shape
    x, y = at.real + (width - 1) / 2, at.imag / aspect + (height - 1) / 2
    down, across = (
        (1 - np.abs(place[..., None] - np.arange(count))).clip(0)
        for place, count in ((y, height), (x, width))
    )
    depth = np.min([x, y, width - 1 - x, height - 1 - y], axis=0)
    return np.where(depth < 0, np.nan, np.einsum("ijy,ijx,yx->ij", down, across, plane)), depth


def some_warp(random):
    gain = random.uniform(0.5, 1.5) * np.exp(1j * random.uniform(-np.pi, np.pi))
    return gain, complex(*random.uniform(-3, 3, 2)), random.uniform(0.5, 2)


@given(seeds, st.integers(2, 14), st.integers(2, 19))
def test_warp(random, height, width):
    (plane, found), by = floats(random, 2, height, width), some_warp(random)
    _native.warp(plane, *by, found)
    expected, depth = plain_warp(plane, *by)
    assert_allclose(found[abs(depth) > 1e-4], expected[abs(depth) > 1e-4], atol=1e-4)


def test_a_warp_that_moves_nothing_keeps_the_edges_too():
    plane, found = floats(np.random.default_rng(0), 2, 6, 9)
    _native.warp(plane, 1, 0j, 0.75, found)
    assert_allclose(found, plane, atol=1e-6)


@given(seeds, st.integers(3, 14), st.integers(3, 19), st.floats(0.1, 9))
def test_alignment_sums(random, height, width, outlier):
    (before, after), by, sums = (
        floats(random, 2, height, width),
        some_warp(random),
        np.empty((7, 7)),
    )
    _native.alignment_sums(before, after, *by, outlier, sums)
    warped, depth = plain_warp(after, *by)
    assume(np.abs(depth).min() > 1e-4)
    mean, residual, at = (before + warped) / 2, before - warped, from_middle(before.shape, by[2])
    down, across = np.gradient(mean, by[2], 1)
    outward = (across + 1j * down) * at.conj()
    columns = np.dstack((outward.real, outward.imag, across, down, mean, at.real * 0 + 1, residual))
    columns = columns[1:-1, 1:-1][np.isfinite(columns[1:-1, 1:-1]).all(2)]
    expected = columns.T / (1 + (columns[:, 6] / outlier) ** 2) @ columns
    assert_allclose(sums, expected, rtol=1e-3, atol=1e-2)


@given(st.builds(complex, wild, wild), st.builds(complex, wild, wild), wild)
def test_any_warp_reads_only_the_plane(gain, shift, aspect):
    whole, found = np.zeros((7, 9), np.float32), np.empty((5, 9), np.float32)
    whole[1:-1] = 77
    _native.warp(whole[1:-1], gain, shift, aspect, found)
    assert (np.isnan(found) | (found == 77)).all()
    _native.alignment_sums(
        whole[1:-1], whole[1:-1], gain, shift, aspect, 20, sums := np.empty((7, 7))
    )
    assert not sums[6, 6]


@given(seeds, st.lists(poses, min_size=2, max_size=5))
def test_sample_gives_each_region_its_own_patch(random, regions):
    image = picture(random)
    singly = [sample(image, [region], 9, 5)[0] for region in regions]
    assert_array_equal(sample(image, regions, 9, 5), singly)


@given(wild_poses)
@example(Pose(5 + 5j, 9e8, 1.1e-6, 1e-300))
@example(Pose(5 + 5j, 1.1e-6, 9e8, 1))
def test_sample_reads_only_the_image_whatever_the_region(region):
    image = np.zeros((11, 11, 3), np.uint8)
    image[1:-1, 1:-1] = 77
    try:
        patch = sample(image[1:-1, 1:-1], [region], 8, 8)[0]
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
    expected = 0.5 * (a.conj() * b).sum(2, keepdims=True)
    assert_allclose(fourier.correlate(a, b, 0.5), expected, atol=1e-4)


@given(seeds, rows, columns, depths, st.floats(-9, 9), st.floats(-9, 9))
def test_blend(random, height, width, depth, dx, dy):
    a, b = complexes(random, 2, height, width // 2 + 1, depth)
    turns = np.fft.fftfreq(height)[:, None] * dy + np.fft.rfftfreq(width) * dx
    expected = 0.7 * a + 0.3 * np.exp(2j * np.pi * turns)[..., None] * b
    _native.blend(a, b, 0.3, (dx, dy))
    assert_allclose(a, expected, atol=1e-5)


@given(seeds, st.integers(1, 6), st.integers(1, 6), depths, st.booleans())
def test_gaussian_kernel(random, height, width, depth, same):
    x, z = floats(random, 2, height, 2 * width, depth)
    z, spectrum = x if same else z, fourier.rfft2(x)
    found = np.empty((height, width + 1, 1), np.complex64)
    _native.gaussian_kernel(spectrum, spectrum if same else fourier.rfft2(z), 1.5, found)
    for shift in np.ndindex(height, 2 * width):
        squares = (x - np.roll(z, np.negative(shift), (0, 1))) ** 2
        assert fourier.irfft2(found)[shift] == pytest.approx(
            np.exp(-squares.mean() / 1.5**2), abs=1e-4
        )


@given(seeds, st.integers(1, 6), st.integers(1, 6), depths, st.booleans())
def test_additive_kernel(random, height, width, depth, chi2):
    x, z = np.abs(floats(random, 2, height, width, depth))
    sums = np.empty((height, width, 1), np.float32)
    _native.additive_kernel(x, z, sums, chi2)
    for shift in np.ndindex(height, width):
        moved = np.roll(z, np.negative(shift), (0, 1))
        terms = 2 * x * moved / (x + moved) if chi2 else np.minimum(x, moved)
        assert sums[shift] == pytest.approx(terms.sum(), rel=1e-4)


@given(seeds, st.integers(1, 70), st.floats(0, 1))
def test_absorb(random, count, rate):
    model, added = floats(random, 2, count)
    expected = (1 - rate) * model + rate * added
    _native.absorb(model, added, rate)
    assert_allclose(model, expected, atol=1e-5)


def test_a_fading_model_stops_short_of_subnormal_numbers():
    model = np.full(19, 1e-14, np.float32)
    _native.absorb(model, np.zeros_like(model), 0.99)
    assert not model.any()


@given(seeds, rows, columns, depths)
def test_whiten(random, height, width, depth):
    spectrum, band = 5 * complexes(random, height, width, depth), floats(random, height, width)
    spectrum[0, 0] = 0
    expected = band[..., None] * spectrum / (np.abs(spectrum) + 1)
    _native.whiten(spectrum, band)
    assert_allclose(spectrum, expected, atol=1e-5)


@given(seeds, st.integers(1, 9), st.integers(1, 9))
def test_match(random, down, across):
    features, bonus = floats(random, down + 5, across + 5, 3), floats(random, down + 5, across + 5)
    patterns = floats(random, 2, 6, 6, 3)
    patterns -= patterns.mean((1, 2), keepdims=True)
    found = np.empty((2, down, across), np.float32)
    _native.match(features, bonus, patterns, 0.1, found)
    for n, y, x in np.ndindex(found.shape):
        under = slice(y, y + 6), slice(x, x + 6)
        centred = features[under] - features[under].mean((0, 1))
        norms = np.sqrt((centred**2).sum() + 0.1) * np.linalg.norm(patterns[n])
        expected = (centred * patterns[n]).sum() / norms + bonus[under].mean() * (n == 0)
        assert found[n, y, x] == pytest.approx(expected, abs=1e-3)


ANY_SIZE = ("sample", 2), ("learn_colours", 0), ("whiten", 0)


def good_calls():
    def real(*shape):
        return np.zeros(shape, np.float32)

    def spectrum(depth):
        return np.zeros((4, 3, depth), np.complex64)

    patches, image = np.zeros((1, 8, 8), np.uint32), np.zeros((5, 5, 3), np.uint8)
    bins, edges = np.zeros((1, 4, 4), np.uint16), (1, 1, 3, 3)
    window, by = (bins[0], real(2, 2), np.zeros((2, 2, 34), np.complex64)), (1, 0j, 1.0)
    return {
        "sample": (image, [INSIDE], patches),
        "hog": (patches, real(1, 2, 2, 31)),
        "cell_colours": (patches, real(1, 2, 2, 3), 3),
        "thumbnail": (image, real(8, 8), real(2, 2, 3)),
        "paint": (patches[0], real(4096), np.zeros((4, 4), np.uint16), real(2, 2)),
        "learn_colours": (bins[0], edges, edges, 0.5, 0.1, real(2, 4096), real(4096)),
        "describe": (image, [INSIDE], [INSIDE], VIEW, real(1, LENGTH)),
        "shares_in_view": (INSIDE, VIEW, real(3, 3)),
        "warp": (real(4, 5), *by, real(4, 5)),
        "alignment_sums": (real(4, 5), real(4, 5), *by, 20.0, np.zeros((7, 7))),
        "compare": (real(2, LENGTH), real(3, LENGTH), real(3, 2, 6)),
        "moments": (real(2, LENGTH), real(3, LENGTH), real(3, 2, 10)),
        "transform_window": (patches[0], real(2, 2), real(4096), 0.2, 0.5, *window),
        "find_peak": (real(4, 4), real(4, 4), real(4, 4, 4), 1.0, 1.0),
        "absorb": (real(5), real(5), 0.5),
        "whiten": (spectrum(2), real(4, 3)),
        "rfft2": (real(4, 4, 2), real(4, 4), spectrum(2)),
        "irfft2": (spectrum(2), real(4, 4, 2)),
        "gaussian_kernel": (spectrum(2), spectrum(2), 0.5, spectrum(1)),
        "correlate": (spectrum(2), spectrum(2), 1.0, spectrum(1)),
        "blend": (spectrum(2), spectrum(2), 0.5, (1, 2)),
        "additive_kernel": (real(4, 4, 2), real(4, 4, 2), real(4, 4, 1), True),
        "match": (real(8, 8, 2), real(8, 8), real(1, 6, 6, 2), 1.0, real(1, 3, 3)),
    }


def test_every_function_has_a_good_call():
    assert set(good_calls()) == {name for name in dir(_native) if not name.startswith("_")}


NO_POSES = None, INSIDE[:3], Pose(0j, 0, 5), Pose(np.nan, 5, 5), Pose(0j, 5, 5, np.inf)


@pytest.mark.parametrize("name, at", [("sample", 1), ("describe", 1), ("describe", 2)])
@pytest.mark.parametrize("regions", [[], [INSIDE] * 2, (INSIDE,), *([bad] for bad in NO_POSES)])
def test_wrong_regions_are_refused(name, at, regions):
    arguments = good_calls()[name]
    with pytest.raises((ValueError, TypeError)):
        getattr(_native, name)(*arguments[:at], regions, *arguments[at + 1 :])


@given(wild_poses | st.sampled_from(NO_POSES))
def test_any_pose_is_refused_or_has_shares_from_0_to_1(pose):
    shares = np.zeros((3, 3), np.float32)
    with contextlib.suppress(ValueError, TypeError):
        _native.shares_in_view(pose, VIEW, shares)
    assert ((shares >= 0) & (shares <= 1)).all()


def test_a_plane_too_small_to_interpolate_or_warped_onto_itself_is_refused():
    line, plane = np.zeros((1, 9), np.float32), np.zeros((2, 9), np.float32)
    for source, out in (line, line.copy()), (plane, plane):
        with pytest.raises(ValueError, match="warp needs"):
            _native.warp(source, 1, 0j, 1.0, out)
    with pytest.raises(ValueError, match="alignment_sums needs"):
        _native.alignment_sums(plane, plane, 1, 0j, 1.0, 20.0, np.empty((7, 7)))


def test_too_many_regions_are_refused():
    with pytest.raises(ValueError, match="too many"):
        sample(np.zeros((5, 5), np.uint8), [INSIDE] * 513, 2, 2)


def test_a_likelihood_without_its_means_is_refused():
    with pytest.raises((ValueError, TypeError)):
        _native.find_peak(*good_calls()["find_peak"][:2])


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

"""Scans of ray-cast rooms, from cameras that are mounted in many ways."""

import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from kcf_ros.imaging.depth import DepthImage
from kcf_ros.imaging.floor import NO_FLOOR
from kcf_ros.imaging.lens import Calibration, Lens
from kcf_ros.imaging.obstacles import ObstacleScanner
from testbed.room import Block, DepthCamera, corridor, person, wall

CAMERAS = st.builds(
    lambda **mounting: DepthCamera(**mounting),
    height=st.floats(0.15, 1.5),
    pitch=st.floats(-20, 30),
    roll=st.floats(-5, 5),
    noise=st.floats(0.01, 0.02),
    holes=st.floats(0, 0.2),
).filter(lambda camera: floor_from(camera) < 6)
quick = settings(max_examples=25)


def floor_from(camera):
    """Metres to the nearest floor in view."""
    return camera.height / math.tan(math.radians(camera.pitch + 27.7))


def scan_of(camera, blocks, scanner=None):
    return (scanner or ObstacleScanner()).scan(camera.see(blocks), camera.lens)


def settled(camera):
    """A scanner that has seen open floor."""
    scanner = ObstacleScanner()
    scan_of(camera, [], scanner)
    return scanner


def way(scan, half=0.3):
    """Metres to the first obstacle in a lane straight ahead."""
    found = np.isfinite(scan.ranges)
    points = scan.ranges[found] * np.exp(1j * scan.angles[found])
    return points.real[np.abs(points.imag) < half].min(initial=math.inf)


@quick
@given(CAMERAS)
def test_bare_floor_is_free_and_what_is_out_of_view_is_unknown(camera):
    scanner = settled(camera)
    assert scanner.floor.height == pytest.approx(camera.height, rel=0.05)
    assert math.degrees(math.asin(scanner.floor.down[2])) == pytest.approx(camera.pitch, abs=1)
    angles, ranges = scan_of(camera, [], scanner)
    assert np.isposinf(ranges[np.abs(angles) < math.radians(20)]).all()
    assert not np.isfinite(ranges).any() and np.isnan(ranges[np.abs(angles) > 1.1]).all()


@quick
@given(CAMERAS, st.floats(1, 3))
def test_a_doorway_is_open_and_its_wall_is_not(camera, x):
    door = [wall(x, (0.4, 9)), wall(x, (-9, -0.4)), wall(x, z=(2, 3)), wall(9)]
    scan = scan_of(camera, door, settled(camera))
    assert way(scan, 0.34) > 7
    assert way(scan, 0.6) == pytest.approx(x, rel=0.06)


THINGS = {
    "a wall": lambda x: [wall(x)],
    "a person": lambda x: [*person(x), *corridor(1.2)],
    "a pole": lambda x: [Block((x, x + 0.04), (0.1, 0.14), (0, 2))],
}


@quick
@pytest.mark.parametrize("thing", THINGS)
@given(camera=CAMERAS, x=st.floats(0.4, 3))
def test_a_tall_thing_is_at_its_range(thing, camera, x):
    assert way(scan_of(camera, THINGS[thing](x), settled(camera))) == pytest.approx(x, rel=0.06)


@quick
@given(CAMERAS, st.floats(0.35, 0.8))
def test_the_floor_is_found_or_not_invented_beside_a_person_who_fills_the_picture(camera, x):
    scanner = ObstacleScanner()
    scan = scan_of(camera, [*person(x), wall(6)], scanner)
    if floor_from(camera) < 2 or scanner.floor is not NO_FLOOR:
        assert scanner.floor.height == pytest.approx(camera.height, rel=0.1)
        assert way(scan) == pytest.approx(x, rel=0.06)
    assert way(scan) < 1.1 * x


@quick
@given(CAMERAS, st.floats(0.2, 0.9))
def test_a_base_that_stops_for_a_low_box_still_sees_it_and_is_not_far_from_losing_it(camera, top):
    scanner, leaves = settled(camera), floor_from(camera) * (1 - top / camera.height)
    assume(leaves < 2.5)
    x = 1.5 * max(leaves, 1) + 0.5

    def free():
        return way(scan_of(camera, [Block((x, x + 0.3), (-0.2, 0.2), (0, top))], scanner))

    for _ in range(3):
        x -= free() - 0.7
        assert max(leaves, 0.65) < x < 1.6 * max(leaves, 0.5) + 0.2
    assert free() == pytest.approx(0.7, abs=0.2)


def test_a_walkers_leading_leg_is_not_put_nearer():
    camera = DepthCamera(1.2)
    scan = scan_of(camera, person(3, stride=0.35))
    assert way(scan) == pytest.approx(2.65, rel=0.04)


def test_a_table_that_hides_the_floor_is_not_taken_for_it():
    camera, table = DepthCamera(1.1, 10), Block((0.7, 3), (-2, 2), (0.7, 0.75))
    assert way(scan_of(camera, [table, wall(3)], settled(camera))) == pytest.approx(0.7, abs=0.05)


def test_left_is_positive():
    angles, ranges = scan_of(DepthCamera(0.5, 15, 5), [Block((2, 2.1), (0.95, 1.05), (0, 2))])
    assert angles[np.isfinite(ranges)].mean() == pytest.approx(math.atan2(1, 2.05), abs=0.015)


def test_speckles_are_no_obstacles():
    camera, random = DepthCamera(0.5), np.random.default_rng(0)
    depth = camera.see([wall(5)])
    speckles = random.random(depth.values.shape) < 0.01
    depth.values[speckles] = random.integers(300, 4000, speckles.sum())
    assert way(ObstacleScanner().scan(depth, camera.lens), 9) == pytest.approx(5, rel=0.04)


def test_what_is_too_near_to_measure_is_unknown():
    angles, ranges = scan_of(DepthCamera(0.5), [wall(0.15, (0, 1), (0, 0.52)), wall(5)])
    assert np.isnan(ranges[angles > 0.02]).all()
    assert np.isfinite(ranges[(angles < -0.02) & (angles > -0.55)]).all()


@pytest.mark.parametrize("nothing", [0, np.nan, np.inf, -1])
def test_no_depth_tells_nothing(nothing):
    camera = DepthCamera(0.5)
    depth = DepthImage(np.full((240, 320), nothing, "f4"), 1)
    assert np.isnan(settled(camera).scan(depth, camera.lens).ranges).all()


def test_a_wide_lens_leaves_no_beam_out():
    angles, ranges = scan_of(DepthCamera(0.5, field_of_view=130), [wall(2)])
    ahead = np.abs(angles) < math.radians(60)
    assert ranges[ahead] * np.cos(angles[ahead]) == pytest.approx(2, rel=0.05)


def test_a_fisheye_is_used_as_far_as_its_rays_point_ahead():
    k = (100, 0, 159.5, 0, 100, 119.5, 0, 0, 1)
    lens = Lens(Calibration("equidistant", (0,) * 4, k, (0,) * 12, (320, 240)), False, (320, 240))
    angles, ranges = ObstacleScanner().scan(DepthImage(np.full((240, 320), 2, "f4"), 1), lens)
    ahead = np.abs(angles) < math.radians(55)
    assert ranges[ahead] * np.cos(angles[ahead]) == pytest.approx(2, rel=0.03)
    assert np.isnan(ranges[[0, -1]]).all()

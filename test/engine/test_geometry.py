"""Range and velocity of a person at 3 m before a wall at 8 m, seen by a pinhole camera."""

import cmath
import math
import random
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcf_ros import Box
from kcf_ros.core.pose import Pose
from kcf_ros.engine.inputs import Click, Image
from kcf_ros.engine.ranging import KnownSize, Range
from kcf_ros.imaging.depth import DepthImage
from kcf_ros.imaging.lens import Calibration, Lens
from kcf_ros.parameter_file import resolve
from testbed.replay import Replay
from testbed.stage import Stage

STAGE, FOCAL = Stage(640, 480), 500.0
K = (FOCAL, 0, 319.5, 0, FOCAL, 239.5, 0, 0, 1)
BOX = Box(280, 120, 100, 200)
FRAME = STAGE.frame(BOX)


def started(box=BOX, **options):
    replay = Replay(**options)
    replay.engine.calibrate(Calibration("plumb_bob", (), K, (0,) * 12, (640, 480)))
    replay.choose(replay.show(STAGE.frame(box)), box)
    return replay


def scene(*layers, box=BOX):
    """A layer is its metres, then its left, top, right and bottom in sides of the box."""
    metres = np.full((480, 640), 8.0)
    for depth, left, top, right, bottom in layers:
        x = np.clip([box.x + left * box.width, box.x + right * box.width], 0, 640).astype(int)
        y = np.clip([box.y + top * box.height, box.y + bottom * box.height], 0, 480).astype(int)
        metres[y[0] : y[1], x[0] : x[1]] = depth
    return DepthImage((1000 * metres).round().astype(np.uint16), 0.001)


def step(replay, depth, frame=FRAME, late=True, stamp=None):
    """The position that is published for this frame, if any."""
    known, engine = len(replay.reports), replay.engine
    stamp = round((replay.now + replay.period) * 1e9) if stamp is None else stamp
    if not late:
        replay.reports.append(engine.take_depth(stamp, depth, replay.now + replay.period - 0.005))
    replay.show(frame, stamp)
    assert replay.seen, "the detection must not wait for the depth"
    if late:
        replay.reports.append(engine.take_depth(stamp, depth, replay.now + 0.01))
    placed = [report for report in replay.reports[known:] if report.position]
    assert [report.header for report in placed] in ([], [stamp])
    return placed[0].position if placed else None


def depth_of(position):
    return position and pytest.approx(position.point[2], abs=0.01)


PERSON, SLIM = (3, 0, 0, 1, 1), (3, 0.25, 0, 0.75, 1)
POLE, TABLE = (1, 0.4, -9, 0.6, 9), (1.2, -9, 0.6, 9, 9)
CLEAR = {
    "alone": [PERSON],
    "half the box": [SLIM],
    "pole": [PERSON, POLE],
    "pole before half the box": [SLIM, POLE],
    "table": [PERSON, TABLE],
    "table before half the box": [SLIM, TABLE],
    "something small in front": [PERSON, (1, 0.4, 0, 0.6, 1)],
    "a part of the person": [(3, -0.2, -0.5, 1.2, 2)],
    "a picture on a wall": [(3, -9, -9, 9, 9)],
    "a hoop": [PERSON, (8, 0.05, 0.05, 0.95, 0.95)],
    "a table's top and legs": [PERSON, (8, 0.08, 0.08, 0.92, 1)],
    "a bar": [(3, 0, 0.44, 1, 0.56)],
    "a bar at the edge": [(3, 0, 0, 0.12, 1)],
    "a hoop above a floor": [(5, -9, 1, 9, 9), PERSON, (8, 0.05, 0.05, 0.95, 0.95)],
}
UNKNOWN = {
    "no depth on the person": [(0, 0.25, 0, 0.75, 1)],
    "no depth on one side": [(0, 0, 0, 0.5, 1)],
    "no depth on a thin person": [(0, 0.4, 0, 0.6, 1)],
    "no depth, and a pole": [(0, 0, 0, 1, 1), POLE],
    "no depth, and a table": [(0, 0, 0, 1, 1), TABLE],
    "a wall, and a pole": [POLE],
    "a wall, and something small": [(1, 0.4, 0.4, 0.6, 0.6)],
    "saturated": [(65.535, 0, 0, 1, 1)],
}


@pytest.mark.parametrize("known_before", [False, True])
@pytest.mark.parametrize("name", [*CLEAR, *UNKNOWN])
def test_the_range_is_right_or_withheld(name, known_before):
    replay, depth = started(), scene(*(CLEAR | UNKNOWN)[name])
    if known_before:
        assert depth_of(step(replay, scene(PERSON))) == 3
    for _ in range(40):
        assert depth_of(step(replay, depth)) == (3 if name in CLEAR else None)


@given(st.floats(0.5, 4), st.floats(0, 180), st.integers(8, 40), st.booleans(), st.booleans())
def test_the_wall_behind_a_thin_target_is_never_its_range(metres, angle, thick, hoop, known):
    depth = np.full((480, 640), 6.0, np.float32)
    axes = (100 - thick // 2, 100 - thick // 2 if hoop else 0)
    cv2.ellipse(depth, (320, 240), axes, angle, 0, 360, metres, thick)
    box, history = Box(*cv2.boundingRect((depth < 6).astype(np.uint8))), Range()
    if known:  # The wall was all that the box held before.
        history.choose(0, DepthImage(np.full_like(depth, 6), 1).surfaces(box, (640, 480)), 1)
    depth *= np.random.default_rng(0).normal(1, 0.01, depth.shape)
    surfaces = DepthImage(depth, 1).surfaces(box, (640, 480))
    # So great a jump is withheld until the wall's range is forgotten.
    assert not known or history.choose(0.1, surfaces, 1) is None
    assert history.choose(1.1, surfaces, 1).metres == pytest.approx(metres, rel=0.03)


@pytest.mark.parametrize(
    "options, frame_id, expected",
    [
        ({}, "/color", 3),
        ({}, "infrared", None),
        ({"depth_aligned": True}, "infrared", 3),
        ({"optical_frame": "color_optical"}, "color_optical", 3),
    ],
)
def test_depth_from_another_lens_is_withheld_unless_declared_aligned(options, frame_id, expected):
    replay, header = started(**options), SimpleNamespace(frame_id="color")
    replay.engine.take_depth(7, scene(PERSON)._replace(frame_id=frame_id), replay.now)
    report = replay.engine.answer(Image(7, FRAME, lambda: FRAME, header), replay.now)
    assert depth_of(report.position) == expected
    assert any("depth_aligned" in line.text for line in report.log) == (expected is None)


@pytest.mark.parametrize("kind, unit, true_unit", [("f4", 1, 0.001), ("u2", 0.001, 1)])
def test_depth_in_another_unit_is_withheld_until_that_is_given(kind, unit, true_unit):
    depth = DepthImage((scene(PERSON).values / 1000 / true_unit).astype(kind), unit)
    replay = started()
    assert step(replay, depth) is None and "depth_unit" in replay.log
    assert depth_of(step(started(depth_unit=true_unit), depth)) == 3


def test_depth_in_tenths_of_a_millimetre():
    depth = scene((30, 0, 0, 1, 1), (60, -9, -9, 0, 9))
    assert depth_of(step(started(depth_unit=1e-4), depth)) == 3


def test_a_field_of_view_stands_in_for_a_calibration_and_can_change():
    replay, box = Replay(), Box.around(480, 120, 60, 60)
    replay.choose(replay.show(STAGE.frame(box)), box)
    for _ in range(3):
        replay.wait(40)
        replay.show(STAGE.frame(box))
        replay.choose(0, box)
        replay.show(STAGE.frame(box))
    assert replay.log.count("horizontal_fov") == 1 and "bearing" in replay.engine.log.problems
    for degrees, slope in (90, 0.5), (2 * math.degrees(math.atan(0.5)), 0.25):
        replay.engine.configure(*resolve({"horizontal_fov": degrees}))
        replay.show(STAGE.frame(box))
        x, y, z = replay.reports[-1].seen[0].ray
        assert (x / z, y / z) == pytest.approx((slope, -0.75 * slope), abs=0.003)
        assert not replay.engine.log.problems


def test_of_two_like_surfaces_only_the_known_one_is_taken():
    both = scene((3, 0, 0, 0.5, 1), (1.5, 0.5, 0, 1, 1))
    replay = started()
    assert [depth_of(step(replay, each)) for each in (both, scene(PERSON), both)] == [None, 3, 3]


@pytest.mark.parametrize("hole", [0, np.nan, np.inf, -np.inf])
def test_holes_in_floats_at_half_the_resolution(hole):
    metres = scene(SLIM).values[::2, ::2].astype(np.float32) / 1000
    metres[np.random.default_rng(0).random(metres.shape) < 0.4] = hole
    assert depth_of(step(started(), DepthImage(metres, 1.0))) == 3


@pytest.mark.parametrize("stamp", [None, 0])
@pytest.mark.parametrize("rate", [30, 6])
@pytest.mark.parametrize("late", [True, False])
def test_in_a_fast_pan_each_image_gets_its_own_depth(late, rate, stamp):
    box = Box(20, 120, 130, 200)
    replay = started(box, rate=rate)
    for index, move in enumerate([5, 10, 20, 30] + [40] * 9):
        box, metres = box.moved(move, 0), 3 + 0.05 * index
        depth = scene((metres, 0.35, 0, 0.65, 1), box=box)
        position = step(replay, depth, STAGE.frame(box), late, stamp)
        # With no stamps, it takes two frames to learn that.
        assert depth_of(position) == metres or (stamp == 0 and not index)


def test_a_walk_towards_the_camera_has_no_lag_and_a_velocity():
    replay = started()
    for index in range(45):
        metres = 4 - 2 * index / 30
        assert depth_of(step(replay, scene((metres, 0, 0, 1, 1)))) == metres
    (target,) = replay.reports[-2].seen
    assert target.velocity.linear[2] == pytest.approx(-2, abs=0.05)
    assert depth_of(target.position) == metres, "foreseen for the detection, which does not wait"


def test_depth_on_another_clock_is_named():
    replay = started()
    for _ in range(90):
        replay.engine.take_depth(replay.show(FRAME) + 10**10, scene(PERSON), replay.now)
    assert "No position: no depth image has a stamp near" in replay.log


def test_the_covariance_covers_a_rough_surface():
    replay, chance, errors = started(), np.random.default_rng(0), []
    for _ in range(30):
        depth = scene((3 + chance.normal(0, 0.04), 0, 0, 1, 1))
        position = step(replay, depth)
        miss = np.subtract(position.point, 3 * np.array([10 / FOCAL, -20 / FOCAL, 1]))
        errors.append(miss @ np.linalg.solve(position.covariance, miss))
    assert 0.1 < np.mean(errors) < 3 and min(np.linalg.eigvalsh(position.covariance)) > 0


@pytest.mark.parametrize("box", [BOX, Box(500, 20, 80, 160)])
def test_a_known_height_gives_the_range_without_depth(box):
    for height, expected in ((0, None), (1.8, FOCAL * 1.8 / box.height)):
        replay = started(box, target_height=height)
        replay.show(STAGE.frame(box))
        position = replay.reports[-1].position
        assert (position and pytest.approx(position.point[2], rel=0.02)) == expected
    assert math.sqrt(position.covariance[2][2]) == pytest.approx(0.1 * expected, rel=0.1)


def test_a_box_that_began_cut_gives_no_range_by_height_wherever_it_goes():
    box = Box(280, 300, 100, 220)
    replay = started(box, target_height=1.8)
    for rise in range(0, 80, 4):
        replay.show(STAGE.frame(box.moved(0, -rise)))
        assert replay.seen and replay.reports[-1].position is None
    assert "head and feet" in replay.log and not replay.engine.to_save().box_is_whole


@given(st.floats(-math.pi, math.pi), st.floats(-0.6, 0.6), st.floats(-0.3, 0.3))
def test_the_range_by_height_does_not_change_with_roll(roll, aside, below):
    calibration = Calibration("plumb_bob", (), K, (0,) * 12, (640, 480))
    lens, size, turn = Lens(calibration, False, (640, 480)), KnownSize(), cmath.rect(1, roll)
    # From afar, and then so near that the frame cuts it at any roll.
    for depth in 5.0, 1.0:
        scale, place = FOCAL / depth, complex(aside, below) * depth / 5
        pose = Pose(complex(K[2], K[5]) + scale * place * turn, 0.5 * scale, 1.7 * scale, roll)
        metres = size.distance(pose, lens, (640, 480), 1.7).metres
        assert metres == pytest.approx(math.hypot(depth, abs(place)), rel=0.005)


def test_a_rolling_camera_keeps_its_range_by_height():
    replay = started(BOX, target_height=1.8)
    for degrees in range(0, 91, 3):
        roll = cv2.getRotationMatrix2D((319.5, 239.5), degrees, 1)
        replay.show(cv2.warpAffine(FRAME, roll, (640, 480), borderMode=cv2.BORDER_REFLECT))
        metres = replay.reports[-1].position.point[2]
        assert metres == pytest.approx(FOCAL * 1.8 / BOX.height, rel=0.05)


def test_a_frozen_picture_has_one_range_by_height():
    replay, ranges = started(target_height=1.7), set()
    for index in range(1, 40):
        replay.show(
            STAGE.frame(Box.around(*BOX.centre, 100 + min(index, 9), 200 + 2 * min(index, 9)))
        )
        if index > 9:
            ranges.add(round(math.hypot(*replay.reports[-1].position.point), 6))
    assert len(ranges) == 1


def test_a_click_gives_no_range_by_height_and_says_why():
    replay = Replay(horizontal_fov=65, target_height=1.7)
    replay.send(Click(*BOX.centre, replay.show(FRAME)))
    replay.show(FRAME)
    assert replay.seen and replay.reports[-1].position is None
    assert "a click's may be of a part" in replay.log
    assert depth_of(step(replay, scene((3, -9, -9, 9, 9)), late=False)) == 3


def test_a_cut_targets_range_is_by_its_height_unless_its_width_shows_it_nearer():
    lens, size = (
        Lens(Calibration("plumb_bob", (), K, (0,) * 12, (640, 480)), False, (640, 480)),
        KnownSize(),
    )

    def metres(width, height, middle=240):
        return size.distance(
            Pose(complex(320, middle), width, height), lens, (640, 480), 1.7
        ).metres

    assert metres(100, 340) == pytest.approx(2.5, rel=0.01)
    # At 1.25 m, with its arms swinging; and as a detector boxes it, to the picture's edges.
    assert [metres(width, 680) for width in (170, 200, 215)] == pytest.approx([1.25] * 3, rel=0.01)
    assert metres(200, 480) == pytest.approx(1.25, rel=0.11)


@pytest.mark.parametrize("camera_height", [0.3, 0.85, 1.4])
def test_a_near_target_that_the_frame_cuts_keeps_its_range(camera_height):
    def box_at(metres):
        scale = FOCAL / metres
        return Box(320 - 0.25 * scale, 240 - (1.7 - camera_height) * scale, scale / 2, 1.7 * scale)

    replay = started(box_at(3.4), target_height=1.7)
    for metres in np.arange(3.4, 1.5, -1 / 60):
        replay.show(STAGE.frame(box_at(metres)))
        position = replay.reports[-1].position
        assert position.point[2] == pytest.approx(metres, rel=0.2)
        assert abs(position.point[2] - metres) < 2 * math.sqrt(position.covariance[2][2])


STAMPS = {
    "sound": lambda index, true, chance: true,
    "zero": lambda index, true, chance: 0,
    "a counter": lambda index, true, chance: index,
    "jittery": lambda index, true, chance: true + chance.randrange(-15_000_000, 15_000_000),
    "in pairs": lambda index, true, chance: true + index % 2 * 32_000_000,
    "each twice": lambda index, true, chance: true - index % 2 * 33_333_333,
    "looping": lambda index, true, chance: true - index // 15 * 500_000_000,
    "jumping": lambda index, true, chance: true + index // 15 * 10**11,
}


@pytest.mark.parametrize("stamps", STAMPS)
def test_the_line_of_sights_rate_has_no_spike(stamps):
    def box_at(index):
        return Box.around(320 + FOCAL * math.tan(0.3 * index / 30 - 0.2), 240, 60, 60)

    replay, chance, rates = started(box_at(0)), random.Random(0), []
    for index in range(1, 45):
        true = round((replay.now + replay.period) * 1e9)
        replay.show(STAGE.frame(box_at(index)), STAMPS[stamps](index, true, chance))
        if velocity := replay.reports[-1].seen[0].velocity:
            assert velocity.linear is None
            rates.append(velocity.angular)
    tolerance = 0.02 if stamps == "sound" else 0.1
    assert len(rates) > 38 and np.abs(np.subtract(rates, (0, 0.3, 0))).max() < tolerance

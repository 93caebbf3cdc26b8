"""What `select` takes in ray-cast rooms, and the range that follows."""

import math

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from kcf_ros import Box
from kcf_ros.engine.inputs import Select
from kcf_ros.engine.ranging import Range
from kcf_ros.imaging.depth import DepthImage
from testbed.replay import Replay
from testbed.room import Block, DepthCamera, corridor, person, wall
from testbed.stage import Stage

# The picture has no say in the choice.
FRAME = Stage(320, 240).background
LOW = DepthCamera(0.25)


def shown(camera, blocks, **options):
    replay = Replay(**{"horizontal_fov": camera.field_of_view} | options)
    replay.engine.take_depth(replay.show(FRAME), camera.see(blocks), replay.now)
    return replay


def select(replay):
    replay.send(Select())
    return [outcome for report in replay.reports for outcome in report.outcomes][-1]


@settings(max_examples=30)
@example(0.25, 0, 1.5, 0, 0)
@example(0.15, 0, 0.8, 0, 0)
@example(0.2, 14.5, 1.5, -0.11, 0.24)
@example(1.14, 9, 1.5, -0.04, 0.05)
@example(0.87, 8.6, 2, 0.12, 0.19)
@given(
    st.floats(0.15, 1.4),
    st.floats(-15, 15),
    st.floats(0.8, 4),
    st.floats(-0.15, 0.15),
    st.floats(0, 0.25),
)
def test_it_takes_all_of_the_person_and_their_range(height, pitch, x, aside, stride):
    camera, owner = DepthCamera(height, pitch, 2, 0.02, 0.1), person(x, aside * x, stride)
    room = [*owner, *corridor(1.25, 8), *person(x + 2, -0.5 * math.copysign(1, aside))]
    assume(camera.box(owner).intersection(Box(0, 80, 320, 80)).height > 10)
    box = select(shown(camera, room)).box
    # From very near, a leading leg hides the side of the rest, and may be taken alone.
    assert box.overlap(camera.box(owner)) > 0.75 or (x < 1 and stride > 0.1)
    assert box.share_in(camera.box(owner)) > 0.8
    distance = Range().choose(0, camera.see(room).surfaces(box, camera.size), 1)
    # In a stride no surface may lead clearly, until a range is known.
    assert distance.metres == pytest.approx(x, abs=0.35) if distance else stride > 0.1


@pytest.mark.parametrize("height", [0.15, 0.3, 0.6])
@pytest.mark.parametrize("behind", [1, 6])
def test_the_range_of_legs_that_walk_off_is_never_the_walls(height, behind):
    camera, history = DepthCamera(height), Range()
    for step in range(12):
        x = 0.7 + 0.1 * step
        owner = person(x, stride=0.25 * math.sin(step * 0.6))
        surfaces = camera.see([*owner, wall(2 + behind)]).surfaces(camera.box(owner), camera.size)
        assert history.choose(step / 10, surfaces, 1).metres == pytest.approx(x, abs=0.3)


NOBODY = {
    "floor": [],
    "a wall": [wall(2)],
    "a corridor": corridor(0.6),
    "a doorway": [wall(2, (0.4, 9)), wall(2, (-9, -0.4)), wall(2, z=(2, 3)), wall(5)],
    "a partition": [wall(4, (-1.5, 1.5), (0, 2)), wall(8)],
    "someone far aside": [*person(2, 1), wall(5)],
    "someone at a side wall, before another": [
        *person(1.5, 0.2),
        *corridor(0.45),
        *person(4, -0.2),
    ],
}


@pytest.mark.parametrize("camera", [LOW, DepthCamera(1, 20, 3, 0.02, 0.1)])
@pytest.mark.parametrize("scene", NOBODY)
def test_it_refuses_when_nothing_stands_out(scene, camera):
    replay = shown(camera, NOBODY[scene])
    assert "near the middle" in select(replay).refusal and replay.primary == (None, "idle")


@pytest.mark.parametrize("camera", [DepthCamera(1.15, 25), DepthCamera(0.85, 3)])
@pytest.mark.parametrize("half", [0.4, 2])
def test_it_takes_a_cup_and_not_its_table(camera, half):
    cup = Block((0.8, 0.88), (-0.04, 0.04), (0.75, 0.86))
    room = [cup, Block((0.65, 1.4), (-half, half), (0.7, 0.75)), wall(3)]
    assert select(shown(camera, room)).box.overlap(camera.box([cup])) > 0.6


def test_it_starts_on_the_last_frame_whose_depth_has_come():
    replay = shown(LOW, person(1.5))
    stamp = replay.engine.history.newest.stamp
    replay.show(FRAME)
    assert select(replay).stamp == stamp and replay.primary == ("1", "tracking")
    assert select(replay).id == "1"


def test_depth_of_no_use_is_named_and_depth_that_has_ended_is_not_waited_for():
    assert "CameraInfo" in select(shown(LOW, person(1.5), horizontal_fov=0)).refusal
    assert "too near" in select(shown(LOW, [wall(0.1)])).refusal
    replay = Replay(horizontal_fov=70, click_size=40)
    replay.engine.take_depth(replay.show(FRAME) + 10**10, LOW.see(person(1.5)), replay.now)
    assert "depth_tolerance" in select(replay).refusal
    replay.wait(1)
    replay.show(FRAME)
    assert select(replay).box == Box.around(160, 120, 40, 40)


@pytest.mark.parametrize("adult_has_depth", [True, False])
def test_depth_says_which_detection_is_nearest(adult_has_depth):
    camera, adult = DepthCamera(0.6), person(2.6, -0.4)
    child = [Block((2, 2.2), (0.1, 0.4), (0, 0.9))]
    replay = shown(camera, child + adult * adult_has_depth)
    boxes = camera.box(child), camera.box(adult)
    replay.detect(replay.engine.history.newest.stamp, boxes)
    assert select(replay).box == boxes[0 if adult_has_depth else 1]


def test_the_wall_between_two_legs_is_not_their_range():
    # The legs go on above the box, and the floor is as near below it. Only the wall ends within.
    depth, box = np.full((240, 320), 4.0), Box(120, 40, 80, 160)
    depth[:, 120:200] = 1.5
    depth[60:200, 148:172] = 11
    assert Range().choose(0, DepthImage(depth, 1).surfaces(box, (320, 240)), 1).metres == 1.5


def test_obstacles_name_a_missing_calibration_once_it_is_overdue():
    replay, depth, problems = Replay(), LOW.see([wall(2)]), []
    for _ in range(30):
        replay.show(FRAME)
        assert replay.engine.obstacles(depth, replay.now) is None
        problems.append(replay.engine.log.problems.get("obstacles"))
    assert problems[0] is None and problems[-1] == "No obstacles: there is no CameraInfo"

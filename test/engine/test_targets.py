"""Who gets a place, and who is primary."""

import subprocess
import sys

from kcf_ros.engine.inputs import Choose, Drop, Resume, Stop
from testbed.cast import PLACES, choose, detect, frame_with, hold, who_is_seen
from testbed.replay import Replay


def test_the_engine_imports_nothing_of_ros():
    code = "import sys, kcf_ros.engine.engine, kcf_ros.parameter_file; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True, cwd="/").split()
    assert not [name for name in loaded if name.startswith(("rclpy", "kcf_ros.ros"))]
    assert not [name for name in loaded if "_msgs" in name]


def test_when_full_a_choice_replaces_an_unseen_target_else_the_oldest():
    replay = Replay(max_targets=2)
    choose(replay, "abc")
    assert list(replay.seen) == ["b", "c"]
    choose(replay, "a", shown="ab")
    assert list(replay.engine.targets.placed) == ["b", "a"]


def test_a_known_id_replaces_that_target():
    replay = Replay(max_targets=3)
    choose(replay, "ab")
    replay.choose(hold(replay, "abc"), PLACES["c"], "a")
    hold(replay, "abc")
    assert who_is_seen(replay) == {"a": "c", "b": "b"}


def test_the_primary_stays_while_it_is_searched_for_or_lost():
    replay = Replay(max_targets=3, lost_timeout=1)
    choose(replay, "ac")
    hold(replay, "a")
    assert replay.primary == ("c", "searching")
    hold(replay, "a", 40)
    hold(replay, "ac")
    assert replay.primary == ("c", "lost")
    replay.send(Drop("c"))
    assert replay.primary == ("a", "tracking") and "The primary target is 'a'" in replay.log


def test_other_targets_stay_on_time_while_one_catches_up():
    replay = Replay(max_targets=2)
    choose(replay, "a")
    early = hold(replay, "ab")
    hold(replay, "ab", 30)
    replay.send(Choose(PLACES["b"], early, "b"), catch_up=False)
    hold(replay, "ab", 1)
    assert list(replay.seen) == ["a"]
    replay.catch_up()
    hold(replay, "ab", 1)
    assert list(replay.seen) == ["a", "b"] and replay.primary == ("b", "tracking")


def test_stop_holds_until_a_person_chooses_or_resumes():
    replay = Replay(max_targets=2)
    for release in (Resume(), Choose(PLACES["c"])):
        replay.send(Stop())
        detect(replay, "a", "ac")
        assert replay.primary == (None, "idle")
        replay.send(release)
        detect(replay, "a", "ac")
        assert "a" in who_is_seen(replay).values()


def test_drop_cancels_a_choice_that_waits_for_its_frame():
    replay = Replay()
    coming = hold(replay, "a") + 40_000_000
    replay.choose(coming, PLACES["a"], "a")
    replay.send(Drop("a"))
    replay.show(frame_with("a"), coming)
    assert replay.primary == (None, "idle") and "Dropped target 'a'" in replay.log

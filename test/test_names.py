"""Settings that ROS would drop in silence, without ROS."""

import pytest

from kcf_ros.control.settings import FOLLOW_SETTINGS
from kcf_ros.names import check_launch_arguments, complaints, entries, near_miss

NODE = "/robot/kcf_follow"


def section(name, *lines):
    return f"{name}:\n  ros__parameters:\n" + "".join(f"    {line}\n" for line in lines)


def refusals(tmp_path, text, given=(), arguments=()):
    """`given` are the names that ROS hands to the node."""
    path = tmp_path / "robot.yaml"
    path.write_text(text)
    typed = list(entries(["--params-file", str(path), *arguments], NODE))
    return [each.text for each in complaints(given, FOLLOW_SETTINGS, NODE, typed) if each.certain]


@pytest.mark.parametrize(
    "meant, slips",
    [
        ("deadman_button", "deadman_buton dedman_buton dead_man_button Deadman-Button"),
        ("max_speed", "maxSpeed MAX_SPEED max_spede max_spead max_speeds max.speed"),
        ("max_off_centre", "max_off_center"),
        ("distance", "distence distancee distanc"),
    ],
)
def test_a_slip_of_the_fingers_is_a_near_miss(meant, slips):
    assert {near_miss(slip, FOLLOW_SETTINGS) for slip in slips.split()} == {meant}


def test_other_nodes_names_are_no_near_misses():
    others = """max_speed_x max_speed_xy min_speed max_range max_accel max_deceleration driver gains
    min_acceleration base_frame_id frame controllers p_gain gain2 walk.deadman_buttons"""
    assert [name for name in others.split() if near_miss(name, FOLLOW_SETTINGS)] == []


@pytest.mark.parametrize(
    "text, given, words",
    [
        (section("/**", "max_sped: 1"), ["max_sped"], "'max_sped'. Did you mean 'max_speed'?"),
        (section(NODE, "deadman: 4"), ["deadman"], "Did you mean 'deadman_button'?"),
        (section("/*/kcf_follow", "colour: 4"), ["colour"], "no parameter 'colour'"),
        (section(NODE, "max_rate_hz: 1"), ["max_rate_hz"], "a parameter of kcf_tracker"),
        (section("/**", "kcf_follow: {gain: 1}"), ["kcf_follow.gain"], "Did you mean 'gain'?"),
        (section("/**", "gain: 1", "gain: 2"), ["gain"], "'gain' is set twice"),
        (section("kcf_follow", "gain: 1"), [], f"Put it under '{NODE}'"),
        (section("/*", "gain: 1"), [], "'gain' is under '/*'"),
        (section("/**/kcf_follower", "gain: 1"), [], "'gain' is under '/**/kcf_follower'"),
        ("robot: {kcf_folow: {ros__parameters: {gain: 1}}}", [], "under '/robot/kcf_folow'"),
        (section("/**/kcf_tracker", "gain: 1"), [], "'gain' is under '/**/kcf_tracker'"),
    ],
)
def test_a_lost_setting_is_named(tmp_path, text, given, words):
    (refusal,) = refusals(tmp_path, text, given)
    assert words in refusal


def test_a_rule_for_a_misspelt_node_is_named(tmp_path):
    (refusal,) = refusals(tmp_path, "", arguments=["-p", "kcf_folow:gain:=1"])
    assert "'gain' is under '/kcf_folow'" in refusal


@pytest.mark.parametrize(
    "text, given",
    [
        (section("/**", "max_speed_x: 1", "kernal: linear"), ["max_speed_x", "kernal"]),
        (section(NODE, "use_sim_time: true"), ["use_sim_time"]),
        (section("/other/kcf_follow", "gain: 1") + section("/other/kcf_tracker", "gain: 1"), []),
        (section("kcf_follow", "gain: 1") + section(NODE, "gain: 2"), ["gain"]),
        (section("/**/kcf_follow2", "gain: 1") + section("/**/smoother", "max_speed: 1"), []),
    ],
)
def test_what_may_be_another_nodes_stops_nothing(tmp_path, text, given):
    assert refusals(tmp_path, text, given) == []


def test_an_included_launch_file_refuses_only_a_near_miss():
    known = ["max_speed", "params_file"]
    above = {"map": "hall", "max_speed_x": "1", "param_file": "a", "params_file": "b"}
    check_launch_arguments(above, known, guarded=known)
    with pytest.raises(ValueError, match=r"'max_sped'\. Did you mean 'max_speed'"):
        check_launch_arguments(above | {"max_sped": "1", "max_speed": ""}, known, guarded=known)
    with pytest.raises(ValueError, match="no launch argument 'map'"):
        check_launch_arguments(above, known)
    with pytest.raises(ValueError, match="Set it in the params_file"):
        check_launch_arguments({"launch-prefix": "gdb", "timeout": "1"}, known)

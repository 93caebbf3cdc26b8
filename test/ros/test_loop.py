"""Camera, tracker and follower as three processes, in a closed loop."""

import math
import time

from geometry_msgs.msg import TwistStamped
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2DArray

from kcf_ros.ros.messages import box_of, nanoseconds
from kcf_ros.scene import Scene
from testbed.driven import Driven
from testbed.rig import wait


def moving(command):
    return bool(command.twist.angular.y or command.twist.angular.z)


def test_the_head_follows_stops_and_picks_the_target_up_again(rig):
    node = Driven(rig)
    rig.start("kcf_ros.ros.nodes.camera", "-r", "head/command:=kcf_follow/command", paused=True)
    rig.start("kcf_ros.ros.nodes.follow", max_rate=0.8)
    commands = rig.listen(TwistStamped, "kcf_follow/command")
    wait(lambda: rig.node.count_publishers(f"{rig.namespace}/image"))
    time.sleep(1)
    node.send_roi(Scene().target_box(0))
    time.sleep(0.3)
    rig.call(Trigger, "kcf_camera/play")
    wait(lambda: len(node.arrays) > 240, 120)
    node.process.kill()
    time.sleep(1.5)
    killed = len(commands)
    time.sleep(0.5)

    arrays: list[Detection2DArray] = node.arrays
    assert node.states == ["idle", "tracking", "searching", "tracking"]
    assert {found.id for array in arrays for found in array.detections} == {"1"}
    for array in arrays[40:90] + arrays[-40:]:
        assert math.dist(box_of(array.detections[0]).centre, (320, 240)) < 50

    hidden = [nanoseconds(array.header.stamp) for array in arrays if not array.detections]
    meanwhile = [c for c in commands if hidden[5] < nanoseconds(c.header.stamp) < hidden[-1]]
    assert meanwhile and not any(map(moving, meanwhile))
    assert commands[killed:] and not any(map(moving, commands[killed:]))
    assert max(abs(command.twist.angular.z) for command in commands) == 0.8

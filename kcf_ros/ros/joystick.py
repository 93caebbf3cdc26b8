"""The follower's two buttons."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Joy
from std_srvs.srv import Trigger

from ..control.settings import FollowSettings


class Joystick:
    """`on_deadman` hears with each message whether that button is held."""

    def __init__(
        self,
        node: Node,
        settings: Callable[[], FollowSettings],
        on_deadman: Callable[[bool], None],
    ) -> None:
        self._log, self._settings, self._on_deadman = node.get_logger(), settings, on_deadman
        # A button that is down from the start was not pressed for us.
        self._selecting = True
        self._select = node.create_client(Trigger, "kcf_tracker/select")
        node.create_subscription(Joy, "joy", self._on_joy, qos_profile_sensor_data)

    def _on_joy(self, joy: Joy) -> None:
        self._on_deadman(self._is_down(joy, "deadman_button"))
        was_selecting, self._selecting = self._selecting, self._is_down(joy, "select_button")
        if not self._selecting or was_selecting:
            return
        if self._select.service_is_ready():
            self._select.call_async(Trigger.Request()).add_done_callback(self._on_answer)
        else:
            self._log.warning("Nothing selected: the tracker's select service is not there")

    def _is_down(self, joy: Joy, name: str) -> bool:
        button = getattr(self._settings(), name)
        if button >= len(joy.buttons):
            text = f"{name} is {button}, and joy has {len(joy.buttons)} buttons, counted from 0"
            self._log.warning(text, throttle_duration_sec=30)
        return 0 <= button < len(joy.buttons) and bool(joy.buttons[button])

    def _on_answer(self, answer: Any) -> None:
        if not answer.result().success:
            self._log.warning(f"Nothing selected: {answer.result().message}")

"""kcf_tracker: convert messages, call the engine, and publish its reports."""

from __future__ import annotations

import sys
import time
from concurrent.futures import ThreadPoolExecutor

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Empty

from ...engine import inputs
from ...engine.engine import TICK_SECONDS, Engine
from ...engine.messages import nanoseconds
from ...engine.report import Report
from ...imaging.depth import DepthImage
from ...imaging.lens import Calibration
from ..camera_input import CameraInput
from ..commands import SelectService, listen_for_commands
from ..debug_view import DebugView
from ..detector_input import DetectorInput
from ..diagnostics import Diagnostics
from ..executors import FREQUENT
from ..obstacle_output import ObstacleOutput
from ..outputs import Outputs, output
from ..parameters import LiveParameters
from ..running import every, run
from ..saved_targets import SavedTargets
from ..subscription import MatchingSubscription

# A frame that arrives during a spell of catching up waits no longer than this.
_CATCH_UP_SECONDS = 0.0005
# Long enough for a node that was launched with this one to discover it.
_STARTING_SECONDS = 10.0


class TrackerNode(Node):
    def __init__(self) -> None:
        super().__init__("kcf_tracker")
        self._networks = ThreadPoolExecutor(1, "kcf_networks")
        self._engine = Engine(time.monotonic(), self._networks.submit)
        self._catching_up = self.create_guard_condition(self._catch_up, FREQUENT)
        self._select = SelectService(self, self._obey)
        self._outputs = Outputs(self)
        self._obstacles = ObstacleOutput(self, self._engine)
        self._starting = output(self, Empty, "~/starting")
        self._saved = SavedTargets(self, self._engine, self._obey)
        self._live_parameters = LiveParameters(self, self._saved.configure)
        self._debug = DebugView(self, self._engine.status)
        self._diagnostics = Diagnostics(self)

        self._camera = CameraInput(self, "image", self._on_image)
        listen_for_commands(self, self._debug, self._obey)
        self._detector = DetectorInput(self, self._obey)
        topics = map(self.resolve_topic_name, ("depth", "camera_info"))
        self._other_inputs = (
            self._detector.subscription,
            MatchingSubscription(self, Image, next(topics), self._on_depth),
            MatchingSubscription(
                self, CameraInfo, next(topics), self._on_info, accept_latched=True
            ),
        )
        every(self, TICK_SECONDS, self._tick, FREQUENT)
        every(self, 1.0, lambda: self._diagnostics.publish(self._engine.status()))
        self._started_at = time.monotonic()
        self._tick()

    def destroy_node(self) -> None:
        self._networks.shutdown(cancel_futures=True)
        self._saved.close()
        self._debug.close()
        super().destroy_node()

    def _on_image(self, image: inputs.Image, arrival: float) -> None:
        report = self._engine.answer(image, arrival)
        self._publish(report)
        milliseconds = (time.monotonic() - arrival) * 1e3
        self._obstacles.flush()
        self._engine.learn()
        if self._engine.is_behind:
            self._catching_up.trigger()
        if report.seen is not None:
            self._diagnostics.milliseconds.append(milliseconds)
            self._debug.offer(report, milliseconds, arrival, self._engine.settings.debug_rate_hz)

    def _on_depth(self, message: Image) -> None:
        now, log = time.monotonic(), self._engine.log
        try:
            depth = DepthImage.read(message)
        except ValueError as error:
            log.problem("position", f"No position: {error}", now)
            return
        self._publish(self._engine.take_depth(nanoseconds(message.header.stamp), depth, now))
        self._obstacles.offer(message.header.stamp, depth)

    def _on_info(self, message: CameraInfo) -> None:
        self._engine.calibrate(Calibration.read(message))

    def _obey(self, command: inputs.Command) -> None:
        self._publish(self._engine.command(command, time.monotonic()))

    def _catch_up(self) -> None:
        deadline = time.monotonic() + _CATCH_UP_SECONDS
        while self._engine.is_behind and time.monotonic() < deadline:
            self._publish(self._engine.catch_up())

    def _tick(self) -> None:
        now, settings, log = time.monotonic(), self._engine.settings, self._engine.log
        if now - self._started_at < _STARTING_SECONDS:
            self._starting.publish(Empty())
        self._obstacles.flush()
        self._live_parameters.show_effective()
        self._camera.watch(settings.image_transport, settings.reliability)
        for subscription in self._other_inputs:
            subscription.match()
            if subscription.wrong_type:
                log.problem(subscription.topic, subscription.wrong_type, now)
            else:
                log.solved(subscription.topic)
        self._detector.watch(now)
        self._saved.watch()
        self._publish(self._engine.tick(now))

    def _publish(self, report: Report) -> None:
        self._outputs.publish(report, self._engine.settings)
        for outcome in report.outcomes:
            self._select.hear(outcome)
        if self._engine.is_behind:
            self._catching_up.trigger()


def main() -> None:
    # The tracker lets go of the GIL often, and the debug thread would keep it for 5 ms each time.
    sys.setswitchinterval(0.0002)
    run(TrackerNode)

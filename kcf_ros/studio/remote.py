"""A session on a running kcf_tracker node."""

from __future__ import annotations

import re
import uuid
from collections import deque
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Point, PointStamped
from rcl_interfaces.srv import GetParameters, SetParametersAtomically
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.signals import SignalHandlerOptions
from std_msgs.msg import Header, String
from std_srvs.srv import Trigger
from vision_msgs.msg import Detection2D, Detection2DArray

from ..core.box import Box
from ..draw import Mark
from ..engine.inputs import Image
from ..engine.messages import pose_of
from ..imaging.images import whole
from ..parameter_file import PARAMETERS
from ..ros.camera_input import CameraInput
from ..ros.messages import (
    accepted_box,
    accepted_values,
    box_of,
    class_and_score,
    detection_message,
)
from ..ros.running import LATCHED, every
from ..ros.subscription import MatchingSubscription
from .remote_drag import Drag, Received
from .view import SCORES_SHOWN, Session, View, in_tenths

_COMPRESSED, _RAW = "sensor_msgs/msg/CompressedImage", "sensor_msgs/msg/Image"
_DETECTIONS_WAIT_SECONDS = 0.3
# The refusals that a newer frame cures.
_LACKS_FRAME = re.compile("no longer held|no frame that came has its stamp")


class RemoteSession(Session):
    def __init__(self, image_topic: str, node_name: str) -> None:
        super().__init__()
        # The node's parameters, once it has answered.
        self.parameters: dict[str, Any] = {}
        self._topic, self._name = image_topic, "/" + node_name.strip("/")
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        node = self._node = rclpy.create_node("kcf_studio", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        self._camera: CameraInput | None = None
        self._transport, self._state = "raw", "no node"
        self._recent: deque[Received] = deque(maxlen=10)
        self._drag: Drag | None = None
        self._ticket = ""
        self._results: deque[Detection2DArray] = deque(maxlen=10)
        self._scores: deque[float] = deque(maxlen=SCORES_SHOWN)

        name = self._name
        self._target = node.create_publisher(Detection2D, f"{name}/target", 10)
        self._click = node.create_publisher(PointStamped, f"{name}/click", 10)
        self._by_name = {
            action: node.create_publisher(String, f"{name}/{action}", 10)
            for action in ("save", "load")
        }
        self._triggers = {
            action: node.create_client(Trigger, f"{name}/{action}") for action in ("stop", "resume")
        }
        self._get = node.create_client(GetParameters, f"{name}/get_parameters")
        self._set = node.create_client(SetParametersAtomically, f"{name}/set_parameters_atomically")
        node.create_subscription(String, f"{name}/state", self._on_state, LATCHED)
        node.create_subscription(DiagnosticArray, f"{name}/choice", self._on_outcome, 100)
        node.create_subscription(DiagnosticArray, f"{name}/saved", self._on_outcome, 100)
        self._detections = MatchingSubscription(
            node, Detection2DArray, f"{name}/detections", self._on_detections
        )
        self._asked: Any = None
        every(node, 0.3, self._look_around)
        self.notes.put((f"Waiting for {image_topic or name}", False))

    def work(self) -> None:
        carrying = self._drag and self._drag.is_carried
        self._executor.spin_once(timeout_sec=0 if carrying else 0.01)
        if self._drag and self._drag.is_carried:
            self._carry(self._drag)

    def close(self) -> None:
        super().close()
        self._node.destroy_node()
        self._context.try_shutdown()

    def freeze(self) -> None:
        self._drag, self._ticket = Drag(self._recent), ""

    def thaw(self) -> None:
        if self._drag and not self._drag.is_drawn:
            self._drag = None

    def click(self, view: View, x: float, y: float) -> None:
        """The node finds the box, since it knows what is tracked or detected there."""
        self._require(self._click.get_subscription_count() > 0)
        self._click.publish(PointStamped(header=self._signed(view.header), point=Point(x=x, y=y)))

    def choose(self, view: View, box: Box) -> None:
        self._require(self._target.get_subscription_count() > 0)
        self._drag = self._drag or Drag(self._recent)
        self._send(view.header, self._drag.draw(view, box))

    def send_name(self, action: str, name: str) -> None:
        """Save or load. The file lies on the node's machine, and the name is the ticket."""
        self._require(self._by_name[action].get_subscription_count() > 0)
        self._drag, self._ticket = None, name
        self.notes.put(("Waiting for the node's answer", False))
        self._by_name[action].publish(String(data=name))

    def trigger(self, action: str) -> None:
        self._drag = None  # A box that is still being carried must not undo a stop.
        client = self._triggers[action]
        self._require(client.service_is_ready())
        answer = client.call_async(Trigger.Request())
        answer.add_done_callback(lambda done: self.notes.put((done.result().message, False)))

    def configure(self, changes: dict[str, Any]) -> None:
        def report(future: Any) -> None:
            if not future.result().result.successful:
                self.notes.put((future.result().result.reason, True))

        self._require(self._set.service_is_ready())
        parameters = [Parameter(name, value=v).to_parameter_msg() for name, v in changes.items()]
        request = SetParametersAtomically.Request(parameters=parameters)
        self._set.call_async(request).add_done_callback(report)

    def _require(self, connected: bool) -> None:
        if not connected:
            raise ValueError(f"There is no node {self._name}. Name yours with --node.")

    def _send(self, header: Any, box: Box) -> None:
        self._target.publish(detection_message(self._signed(header), box))

    def _signed(self, header: Any) -> Header:
        """The outcome comes back under it."""
        self._ticket = f"kcf_studio/{uuid.uuid4().hex}"
        self.notes.put(("Waiting for the node's answer", False))
        return Header(stamp=header.stamp, frame_id=self._ticket)

    def _on_outcome(self, outcome: DiagnosticArray) -> None:
        if not self._ticket or outcome.header.frame_id != self._ticket:
            return
        values = accepted_values(outcome)
        refusal = "" if values else outcome.status[0].message
        if _LACKS_FRAME.search(refusal) and self._drag and self._drag.carry():
            return
        self._drag = None
        if refusal:
            self.notes.put((f"Refused: {refusal}", True))
        elif "path" in values:
            self.notes.put((f"The node has saved the target in {values['path']}", False))
        else:
            place = in_tenths(accepted_box(outcome)) if "x" in values else "not yet seen"
            self.notes.put((f"Target {values['id']}: {place}", False))

    def _carry(self, drag: Drag) -> None:
        self._drag = None  # It ends here if it raises.
        if carried := drag.step():
            self._send(*carried)
        self._drag = drag

    def _look_around(self) -> None:
        self._detections.match()
        if self._camera is None and (found := self._find_images()):
            self._transport = "compressed" if _COMPRESSED in found[1] else "raw"
            self._camera = CameraInput(self._node, found[0], self._on_frame)
            self.notes.put((f"{found[0]}: click the target, or drag round it.", False))
        if self._camera:
            self._camera.watch(self._transport, "auto")
        if not self._get.service_is_ready():
            return
        if self._asked and self._asked.done():
            values = map(parameter_value_to_python, self._asked.result().values)
            self.parameters = dict(zip(PARAMETERS, values, strict=False))
        elif self._asked:
            self._get.remove_pending_request(self._asked)
        self._asked = self._get.call_async(GetParameters.Request(names=list(PARAMETERS)))

    def _find_images(self) -> tuple[str, list[str]] | None:
        """The topic that the user named, or else the one that the node reads."""
        if self._topic:
            wanted = self._node.resolve_topic_name(self._topic)
            topics = [pair for pair in self._node.get_topic_names_and_types() if pair[0] == wanted]
        else:
            namespace, _, name = self._name.rpartition("/")
            if (name, namespace or "/") not in self._node.get_node_names_and_namespaces():
                return None
            read = self._node.get_subscriber_names_and_types_by_node(name, namespace or "/")
            topics = sorted(read, key=lambda pair: "depth" in pair[0])
        return next((pair for pair in topics if {_RAW, _COMPRESSED} & set(pair[1])), None)

    def _on_state(self, state: String) -> None:
        self._state = state.data
        self._show()

    def _on_detections(self, message: Detection2DArray) -> None:
        self._results.append(message)
        self._scores.append(max((class_and_score(d)[1] for d in message.detections), default=0.0))
        self._show()

    def _on_frame(self, image: Image, now: float) -> None:
        try:
            image.read()
        except ValueError as error:
            self.notes.put((f"Dropped a broken frame: {error}", True))
            return
        number = self._recent[-1].number + 1 if self._recent else 0
        self._recent.append(Received(number, image.header, image.read, len(image.data), now))
        if self._drag:
            self._drag.add(self._recent[-1])
        self._show()

    def _show(self) -> None:
        """A box is drawn only on its own frame, so a frame waits briefly for its detections."""
        pairs = (
            (frame, result.detections)
            for frame in reversed(self._recent)
            for result in reversed(self._results)
            if result.header.stamp == frame.header.stamp
        )
        frame, detections = next(pairs, (None, []))
        if frame is None and not self._recent:
            return
        if frame is None or self._recent[-1].arrival - frame.arrival > _DETECTIONS_WAIT_SECONDS:
            frame, detections = self._recent[-1], []
        shown = self.view
        pixels = shown.frame if shown and shown.index == frame.number else whole(frame.read())
        marks = tuple(
            Mark(box_of(d), class_and_score(d)[1], True, d.id, pose=pose_of(d)) for d in detections
        )
        state = self._state if self._get.service_is_ready() else "no node"
        self.view = View(
            pixels, frame.number, state, marks, tuple(self._scores), header=frame.header
        )

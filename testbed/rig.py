"""Real nodes in their own processes, and a probe that talks to them over DDS on loopback."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import rclpy
from rcl_interfaces.srv import GetParameters
from rclpy.executors import SingleThreadedExecutor
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from kcf_ros.ros.demo import parameter_arguments
from kcf_ros.ros.transport import large_frame_environment, loopback_environment

# Discovery may miss a node's first look at the topics, and its second comes after 33 s.
PATIENCE = 40.0


def wait(condition: Callable[[], Any], seconds: float = PATIENCE) -> Any:
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing happened within {seconds:g} s")
        time.sleep(0.002)
    return value


def python_command(module: str) -> list[str]:
    """Runs a module's `main` as an entry point does, wherever the package is installed."""
    root = str(Path(__file__).parents[1])
    code = f"import sys; sys.path.append({root!r}); import kcf_ros_main; "
    code += f"from {module} import main; sys.exit(main())"
    return [sys.executable, "-c", code]


class Process(subprocess.Popen):
    """Runs in an empty folder, and keeps what it prints."""

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self._folder = tempfile.TemporaryDirectory()
        self._log = Path(self._folder.name, "log")
        # Under nohup a node would inherit, and respect, an ignored SIGHUP.
        before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
        with self._log.open("w") as log:
            super().__init__(command, stdout=log, stderr=log, cwd=self._folder.name, **options)
        signal.signal(signal.SIGHUP, before)

    @property
    def log(self) -> str:
        return self._log.read_text()

    @property
    def own_lines(self) -> list[str]:
        """The middleware writes to the same stream."""
        return [line for line in self.log.splitlines() if not re.search(r"\[(rmw|RTPS)_", line)]

    def expect(self, text: str, times: int = 1) -> None:
        try:
            wait(lambda: self.log.count(text) >= times)
        except TimeoutError:
            raise TimeoutError(f"'{text}' is not in the log:\n{self.log}") from None

    def end(self) -> None:
        self.terminate()
        try:
            self.wait(10)
        finally:
            self.kill()
            self._folder.cleanup()


class Rig:
    """Everything that it starts shares one namespace of its own."""

    def __init__(self) -> None:
        os.environ.update(loopback_environment())
        os.environ.update(large_frame_environment())
        self.namespace = f"/rig_{uuid.uuid4().hex[:8]}"
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        self.node = rclpy.create_node("probe", namespace=self.namespace, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._processes: list[Process] = []
        self._open = True
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()

    def __enter__(self) -> Rig:
        return self

    def __exit__(self, *_: object) -> None:
        self._open = False
        self._thread.join()
        for node in self._executor.get_nodes():
            node.destroy_node()
        self._executor.shutdown()
        self._context.try_shutdown()
        for process in self._processes:
            process.end()

    def run(self, command: Sequence[str], **options: Any) -> Process:
        self._processes.append(Process(command, **options))
        return self._processes[-1]

    def start(self, module: str, *arguments: str, **parameters: Any) -> Process:
        ros = ["--ros-args", "-r", f"__ns:={self.namespace}", *arguments]
        return self.run(python_command(module) + ros + parameter_arguments(parameters))

    def adopt(self, make: Callable[..., Any], **parameters: Any) -> Any:
        """A node in this process, for a test that gives it a made-up clock."""
        overrides = [Parameter(name, value=value) for name, value in parameters.items()]
        node = make(namespace=self.namespace, context=self._context, parameter_overrides=overrides)
        self._executor.add_node(node)
        return node

    def listen(self, kind: type, topic: str, qos: Any = 1000) -> list[Any]:
        """A list that grows with each message. Returns once both sides know of each other."""
        received: list[Any] = []
        self.node.create_subscription(kind, topic, received.append, qos)
        self._meet(self.node.get_publishers_info_by_topic, topic)
        return received

    def publisher(self, kind: type, topic: str, qos: Any = 10) -> Any:
        """Returns once both sides know of each other."""
        publisher = self.node.create_publisher(kind, topic, qos)
        wait(publisher.get_subscription_count)
        self._meet(self.node.get_subscriptions_info_by_topic, topic)
        return publisher

    def call(self, kind: Any, service: str, **fields: Any) -> Any:
        client = self.node.create_client(kind, service)
        wait(client.service_is_ready)
        self.sync(service.rpartition("/")[0])
        future = client.call_async(kind.Request(**fields))
        wait(future.done)
        return future.result()

    def sync(self, node: str) -> None:
        """Returns once that node knows of all the probe's topics, and has taken what was sent.

        DDS announces endpoints in order, so an answer to a new client proves the older are known.
        """
        client = self.node.create_client(GetParameters, f"{node}/get_parameters")
        wait(client.service_is_ready)

        def answers() -> bool:
            answered = threading.Event()
            client.call_async(GetParameters.Request()).add_done_callback(lambda _: answered.set())
            return answered.wait(0.5)

        wait(answers)

    def _meet(self, endpoints: Callable[[str], list[Any]], topic: str) -> None:
        def others() -> set[str]:
            found = endpoints(self.node.resolve_topic_name(topic))
            named = {f"{each.node_namespace.rstrip('/')}/{each.node_name}" for each in found}
            ours = {name for name in named if name.startswith(f"{self.namespace}/")}
            return ours - {self.node.get_fully_qualified_name()}

        for name in wait(others):
            self.sync(name)

    def _spin(self) -> None:
        while self._open:
            self._executor.spin_once(timeout_sec=0.05)

"""What all nodes share: the lifecycle, parameters, diagnostics, and surviving a bad frame."""

import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import Any, ClassVar

import cv2
from diagnostic_msgs.msg import DiagnosticArray
from lifecycle_msgs.srv import ChangeState
from rcl_interfaces.msg import SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from std_msgs.msg import Header

from pedseg_ros.errors import PedsegError
from pedseg_ros.io.messages.topics import TOPICS
from pedseg_ros.nodes.support import parameters, qos
from pedseg_ros.nodes.support.diagnostics import ERROR, WARN, Diagnostics
from pedseg_ros.nodes.support.distributions import quiet_publisher, quiet_subscription
from pedseg_ros.nodes.support.heap import trim_heap
from pedseg_ros.nodes.support.settings import FIXED_ONCE_CONFIGURED, NodeSettings, updated
from pedseg_ros.nodes.support.wire import MESSAGES, Context
from pedseg_ros.policy import Outputs, outputs
from pedseg_ros.settings import Settings
from pedseg_ros.verdicts import Input, faulty

_TICK = 0.2
_TRIM_EVERY = 10.0
_REPORT_EVERY = 1.0  # REP 107


class BaseNode(LifecycleNode):
    """Configuring loads and compiles; activating subscribes, so no frame waits for either.

    A subclass names its parameters in `USES`, and fills in the methods below `start`. Its outputs
    are those that the table of topics gives to `name`.
    """

    USES: ClassVar[tuple[str, ...]] = ()

    def __init__(self, name: str) -> None:
        super().__init__(f"{name}_node")
        self.name = name
        cv2.setNumThreads(1)  # a pool in each of six processes would only fight the others
        used = ("autostart", "input_timeout", "played", *self.USES)
        self.settings, self.own = parameters.declare(self, used)
        self.add_on_set_parameters_callback(self._take_parameters)
        self.diagnostics = Diagnostics(self.get_logger())
        self.state = "unconfigured"
        self.inputs: list[Any] = []
        self.outlets: dict[str, Any] = {}
        self._failure = ""
        self._reported: tuple[float, object] = 0.0, None
        self._statuses = self.create_publisher(DiagnosticArray, "/diagnostics", qos.profile())
        (service,) = (each for each in self.services if each.srv_type is ChangeState)
        service.callback = partial(self._change_state, service.callback)
        # The ROS clock may be a simulation's, which can stand still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(_TICK, self._tick, clock=steady)
        self.create_timer(_TRIM_EVERY, trim_heap, clock=steady)

    def start(self) -> None:
        """Go through the lifecycle's first transitions, unless a manager is to."""
        if self.own.autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                if transition() != TransitionCallbackReturn.SUCCESS:
                    raise PedsegError(self._failure)
            self._tick()

    def load(self) -> None:
        """Build and compile the stage."""

    def connect(self) -> None:
        """Subscribe, and forget earlier frames."""

    def apply(self, settings: Settings, own: NodeSettings) -> None:
        """Take new settings between frames, or raise PedsegError having changed nothing."""

    def watch(self) -> None:
        """Look for faults. Called five times a second while the node is active."""

    def facts(self) -> dict[str, object]:
        """Values for the diagnostics."""
        return {}

    def is_ready(self) -> bool:
        """Whether a frame sent now would get through."""
        return self.state == "active"

    def is_heard(self, topic: str) -> bool:
        return bool(self.outlets[topic].get_subscription_count())

    def publish(self, topic: str, message: Any) -> None:
        self.outlets[topic].publish(message)

    def give(self, header: Header, result: Outputs) -> None:
        """Build and publish those of this node's results that are heard, and not withheld."""
        for name in self.outlets:
            topic = TOPICS[name]
            if topic.build and topic.product not in result.withheld and self.is_heard(name):
                self.publish(name, topic.build(MESSAGES, header, result))

    def pass_on(self, topic: str, context: Context) -> None:
        """Hand a frame to the next node or, if it can have no result, to `frame/skipped`."""
        if fault := outputs(context.frame).fault:
            self.diagnostics.fail(fault)
        else:
            self.diagnostics.finished(context.received)
        self.publish("frame/skipped" if fault else topic, context.message())

    def listen(self, topic: str, callback: Callable[[Any], None], depth: int = 0) -> Any:
        """A subscription that lasts until the node is deactivated."""

        def guarded(message: Any) -> None:
            with self.surviving():
                callback(message)

        quiet = quiet_subscription()
        options = {"qos_overriding_options": qos.OVERRIDABLE, "event_callbacks": quiet}
        self.inputs.append(qos.subscribe(self, topic, guarded, depth, **options))
        return self.inputs[-1]

    def unlisten(self, subscription: Any) -> None:
        self.inputs.remove(subscription)
        self.destroy_subscription(subscription)

    @contextmanager
    def surviving(self, frame: Header | None = None) -> Iterator[None]:
        """Report whatever goes wrong with one message, skip its `frame`, and carry on."""
        try:
            yield
        except Exception as error:
            reason = str(error) if isinstance(error, PedsegError) else f"internal error: {error!r}"
            if not isinstance(error, PedsegError):
                self.get_logger().error(traceback.format_exc(), throttle_duration_sec=10.0)
            self.diagnostics.fail(reason)
            if frame and "frame/skipped" in self.outlets:
                context = Context.failed(frame, faulty(Input.IMAGE, "failed", reason))
                self.publish("frame/skipped", context.message())

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._attempt(self._configure, "inactive"):
            return super().on_configure(state)
        self._release(outlets=True)
        return TransitionCallbackReturn.FAILURE

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        if self._attempt(self.connect, "active"):
            return super().on_activate(state)
        self._release(outlets=False)
        return TransitionCallbackReturn.FAILURE

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.state = "inactive"
        self._release(outlets=False)
        return super().on_deactivate(state)

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.state = "unconfigured"
        self._release(outlets=True)
        return super().on_cleanup(state)

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.state = "finalized"
        self._release(outlets=True)
        return super().on_shutdown(state)

    def _configure(self) -> None:
        for name, topic in TOPICS.items():
            if self.name in topic.nodes.split() and find_spec(topic.type.partition("/")[0]):
                self.outlets[name] = self.create_lifecycle_publisher(
                    qos.message_class(topic.type),
                    name,
                    qos.profile(topic.depth, latched=topic.latched),
                    qos_overriding_options=qos.OVERRIDABLE,
                    event_callbacks=quiet_publisher(),
                )
        self.load()
        trim_heap()  # of the model files' bytes

    def _change_state(self, change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
        """rclpy would end the node on a transition that its state does not have."""
        try:
            return change(request, response)
        except RuntimeError:
            self.get_logger().warning(f"the node is {self.state}, which has no such transition")
            return ChangeState.Response(success=False)

    def _attempt(self, step: Callable[[], None], state: str) -> bool:
        """rclpy would swallow an exception in a transition without a word."""
        try:
            step()
        except Exception as error:
            self._failure = str(error) if isinstance(error, PedsegError) else traceback.format_exc()
            if not self.own.autostart:
                self.get_logger().error(self._failure)
            return False
        self.state, self._failure = state, ""
        self.diagnostics.clear("state")
        return True

    def _release(self, outlets: bool) -> None:
        while self.inputs:
            self.unlisten(self.inputs[-1])
        while outlets and self.outlets:
            self.destroy_lifecycle_publisher(self.outlets.popitem()[1])

    def _take_parameters(self, given: list[Parameter]) -> SetParametersResult:
        try:
            changes = {parameter.name: parameter.value for parameter in given}
            settings, own = updated(self.settings, self.own, changes)
            before, after = self.settings.values() | vars(self.own), settings.values() | vars(own)
            if self.state != "unconfigured" and before != after:
                for key in FIXED_ONCE_CONFIGURED:
                    if before[key] != after[key]:
                        raise PedsegError(
                            f"{key} can be changed only while the node is unconfigured"
                        )
                self.apply(settings, own)
        except PedsegError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings, self.own = settings, own
        return SetParametersResult(successful=True)

    def _tick(self) -> None:
        if self.state == "active":
            with self.surviving():
                self.watch()
        elif self._failure:
            self.diagnostics.report(ERROR, "state", self._failure)
        else:
            self.diagnostics.report(WARN, "state", f"the node is {self.state}", log=False)
        facts = {"state": self.state, "ready": self.is_ready()}
        facts |= self.facts() if self.state == "active" else {}
        now, summary = time.monotonic(), (facts["ready"], facts.get("mode"))
        if now - self._reported[0] > _REPORT_EVERY - _TICK / 2 or summary != self._reported[1]:
            self._reported = now, summary
            status = self.diagnostics.status(self.get_fully_qualified_name(), facts)
            header = Header(stamp=self.get_clock().now().to_msg())
            self._statuses.publish(DiagnosticArray(header=header, status=[status]))

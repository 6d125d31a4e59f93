"""disparity_node: the only listener to the camera. It chooses the frames that all stages see."""

from typing import Any

from pedseg_ros.camera.pairing import Pair
from pedseg_ros.camera.prepare import Preparer
from pedseg_ros.camera.stamps import seconds
from pedseg_ros.errors import PedsegError
from pedseg_ros.io.messages.topics import TOPICS
from pedseg_ros.nodes.support.camera_input import CameraInput
from pedseg_ros.nodes.support.compiling import ready_stage
from pedseg_ros.nodes.support.diagnostics import WARN, level_of
from pedseg_ros.nodes.support.lifecycle import BaseNode
from pedseg_ros.nodes.support.settings import NodeSettings
from pedseg_ros.nodes.support.throttle import Throttle
from pedseg_ros.nodes.support.wire import Context, disparity_message
from pedseg_ros.policy import outputs
from pedseg_ros.records import Frame
from pedseg_ros.settings import Settings
from pedseg_ros.stages import make_depth_stage, make_preparer
from pedseg_ros.verdicts import Input

_OTHER_CLOCK = 300.0  # s; stamps that were always this old are a recording's, not stale


class DisparityNode(BaseNode):
    USES = (
        *("input", "stereo", "ground", "runtime"),
        *("mode", "compressed", "max_age", "frames_in_flight", "external_detections"),
    )

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._wake = self.create_guard_condition(self._work)
        self._next_id = 1

    def load(self) -> None:
        self._preparer = ready_stage(make_preparer, self.settings)
        self.stage = ready_stage(make_depth_stage, self.settings)

    def connect(self) -> None:
        self._camera = CameraInput(self, self._resume)
        self.listen("tracks/next_id", self._on_next_id)
        self._throttle = Throttle(self, self._resume)
        self._on_our_clock = False
        self._arrivals_taken = self._arrivals_seen = 0
        self._intake: object = None
        self._frame: Frame | None = None

    def apply(self, settings: Settings, own: NodeSettings) -> None:
        if settings.input != self.settings.input:
            self._preparer = Preparer(settings.input)
            if self.state == "active":
                self._camera.restart(settings.input)
        self.stage.stereo, self.stage.ground = settings.stereo, settings.ground

    def is_ready(self) -> bool:
        return super().is_ready() and self._throttle.connected

    def facts(self) -> dict[str, object]:
        plane = self._frame and self._frame.plane
        ground = self._frame and self._frame.verdicts.worst(Input.GROUND)
        return {
            "mode": self._camera.mode,
            "ground_plane": ground.cause if ground else "unknown",
            "camera_height_m": f"{plane.height:.2f}" if plane else "nan",
            "late": self._camera.intake.pairer.late,
            "unpaired": self._camera.intake.pairer.unpaired,
            "lost_in_transport": sum(topic.lost for topic in self._camera.images),
        }

    def watch(self) -> None:
        problems = self._frame.verdicts.problems() if self._frame else []
        self._camera.watch([verdict.message for verdict in problems if level_of(verdict) == WARN])
        for verdict in (verdict for verdict in problems if level_of(verdict) != WARN):
            self.diagnostics.report(level_of(verdict), verdict.input, verdict.message)
        self._throttle.watch()
        needs_clock = self.get_parameter("use_sim_time").value and not self.own.played
        if needs_clock and not self.get_clock().now().nanoseconds:
            text = "use_sim_time is set, but nothing comes on /clock"
            self.diagnostics.report(WARN, "clock", text)

    def _on_next_id(self, message: Any) -> None:
        self._next_id = max(self._next_id, message.data)

    def _resume(self) -> None:
        if self._camera.pending:
            self._wake.trigger()

    def _work(self) -> None:
        if self.state != "active" or not self._camera.pending or self._camera.awaits_calibration():
            return
        if not self._throttle.has_room():
            return
        arrivals, depth = self._camera.topics["left"].received, TOPICS["left/image_rect"].depth
        if self._arrivals_seen < arrivals < self._arrivals_taken + depth:
            # The executor takes one image a round. Let it empty its queue, to see the backlog.
            self._arrivals_seen = arrivals
        else:
            pair, received = self._camera.pending.take()
            self._arrivals_taken = self._arrivals_seen = arrivals
            with self.surviving(pair.left.header), self.diagnostics.timing():
                self._process(pair, received)
        self._resume()

    def _check_age(self, pair: Pair) -> None:
        age = seconds(self.get_clock().now().nanoseconds - pair.stamp)
        self._on_our_clock |= abs(age) < _OTHER_CLOCK
        if self._on_our_clock and 0 < self.own.max_age < age:
            raise PedsegError(
                f"the images on {self._camera.topics['left'].name} are stale: {age:.1f} s old,"
                f" with max_age {self.own.max_age:g} s (a bag needs use_sim_time and a clock)"
            )

    def _process(self, pair: Pair, received: float) -> None:
        self._check_age(pair)
        header, intake = pair.left.header, self._camera.intake
        frame = self._preparer.prepare(intake.decode(pair))
        if not outputs(frame).fault:
            if frame.restarted or intake is not self._intake:  # another camera, perhaps
                self.stage.reset()
            frame = self._frame = self.stage.update(frame)
            self._intake = intake
            self.give(header, outputs(frame))
            if frame.disparity is not None:
                self.publish("frame/disparity", disparity_message(header, frame.disparity))
            if not self.own.external_detections:  # else detector_node throttles
                self._throttle.sent(pair.stamp)
        context = Context(header, frame, frame.disparity is not None, received, self._next_id)
        self.pass_on("frame/context", context)

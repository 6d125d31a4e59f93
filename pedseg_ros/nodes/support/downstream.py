"""The nodes after the first, which work on the frames that it has chosen."""

import time
from functools import partial
from typing import Any, ClassVar

from pedseg_ros.camera.stamps import stamp_of
from pedseg_ros.nodes.support.diagnostics import ERROR, WARN, level_of
from pedseg_ros.nodes.support.distributions import has_publisher
from pedseg_ros.nodes.support.lifecycle import BaseNode
from pedseg_ros.nodes.support.settings import NodeSettings
from pedseg_ros.nodes.support.synchroniser import Parts, Synchroniser
from pedseg_ros.nodes.support.wire import Context
from pedseg_ros.settings import Settings

_DISPARITY = "frame/disparity"


class DownstreamNode(BaseNode):
    """Calls `process` when a frame has its `CONTEXT` and all of its `needed` topics."""

    USES: ClassVar[tuple[str, ...]] = ("external_detections", "external_latency")
    CONTEXT = "people/context"
    INPUTS: ClassVar[tuple[str, ...]] = ("people",)

    def process(self, context: Context, parts: Parts) -> None:
        """Work on a frame, and count it in the diagnostics."""
        raise NotImplementedError

    def needed(self, context: Context) -> list[str]:
        """The topics without which this frame cannot be processed."""
        return [topic for topic in self.INPUTS if topic != _DISPARITY or context.has_disparity]

    def connect(self) -> None:
        self._synchroniser = Synchroniser(self._is_whole, self._given_up)
        self._heard_at: dict[str, float] = {}
        self._sources = {topic: self.gather_from(topic) for topic in (*self.INPUTS, self.CONTEXT)}

    def gather_from(self, topic: str) -> Any:
        """Subscribe to one part of each frame."""
        self._heard_at[topic] = time.monotonic()
        # With an external detector every frame is sent on, since any may be the one it chooses.
        return self.listen(topic, partial(self.gather, topic), 30 * self.own.external_detections)

    def gather(self, topic: str, message: Any) -> None:
        """Take one part of a frame."""
        self._heard_at[topic] = time.monotonic()
        part = Context.read(message) if topic == self.CONTEXT else message
        hold = self.own.external_latency * self.own.external_detections
        if parts := self._synchroniser.add(topic, stamp_of(message), part, hold):
            self.complete(parts)

    def complete(self, parts: Parts) -> None:
        """Process a whole frame, whatever it holds."""
        with self.surviving(parts[self.CONTEXT].header), self.diagnostics.timing():
            self.process(parts[self.CONTEXT], parts)

    def is_ready(self) -> bool:
        return super().is_ready() and all(has_publisher(self, s) for s in self._sources.values())

    def watch(self) -> None:
        for topic, source in reversed(self._sources.items()):
            silence = time.monotonic() - self._heard_at[topic]
            if topic != _DISPARITY and silence > self.own.input_timeout:
                cause = "is silent" if has_publisher(self, source) else "has no publisher"
                # Until the first frame, the others are compiling or disparity_node logs the cause.
                news = bool(self.diagnostics.counts["frames"]) and not self.own.played
                level = WARN if self.own.played else ERROR
                self.diagnostics.report(level, "input", f"{source.topic_name} {cause}", log=news)
                return

    def _is_whole(self, parts: Parts) -> bool:
        return self.CONTEXT in parts and parts.keys() >= set(self.needed(parts[self.CONTEXT]))

    def _given_up(self) -> None:
        if not self.own.external_detections:  # an external detector may pass frames over
            self.diagnostics.drop("a part of them did not arrive")


class StageNode(DownstreamNode):
    """Runs the stage whose settings are the section `name`, and publishes `OUTPUT`."""

    INPUTS: ClassVar[tuple[str, ...]] = ("frame/image", _DISPARITY)
    OUTPUT: ClassVar[str]
    stage: Any

    def step(self, context: Context, parts: Parts) -> Context | None:
        """Run the stage and publish its result. Return the context if it has added to it."""
        raise NotImplementedError

    def connect(self) -> None:
        super().connect()
        self._previous: float | None = None

    def apply(self, settings: Settings, own: NodeSettings) -> None:
        self.stage.settings = getattr(settings, self.name)

    def process(self, context: Context, parts: Parts) -> None:
        context = context.with_images(parts["frame/image"], parts.get(_DISPARITY))
        frame, earlier = context.frame, len(context.frame.verdicts.problems())
        # The frame that was marked as restarted may have been lost on the way.
        if self._previous is None or frame.restarted or frame.stamp < self._previous:
            self.stage.reset()
        self._previous = None  # should the stage stop halfway
        context = self.step(context, parts) or context
        self._previous = frame.stamp
        for verdict in frame.verdicts.problems()[earlier:]:
            self.diagnostics.report(level_of(verdict), verdict.input, verdict.message)
        self.pass_on(f"{self.OUTPUT}/context", context)

"""Writes results as a ROS 2 bag, without ROS."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rosbags.interfaces import (
    Nodetype,
    Qos,
    QosDurability,
    QosHistory,
    QosLiveliness,
    QosReliability,
    QosTime,
)
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from pedseg_ros.camera.shot import Shot
from pedseg_ros.errors import PedsegError
from pedseg_ros.io.messages.builders import Messages
from pedseg_ros.io.messages.detections import VISION_FIELDS
from pedseg_ros.io.messages.display import View, alarm_picture, compressed
from pedseg_ros.io.messages.markers import Markers
from pedseg_ros.io.messages.topics import TOPICS, frame_name
from pedseg_ros.io.overlay import draw_overlay
from pedseg_ros.policy import Outputs

_BLANKS = {"string": "", "bool": False, "float32": 0.0, "float64": 0.0}
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=QosTime(0, 0),
    lifespan=QosTime(0, 0),
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=QosTime(0, 0),
    avoid_ros_namespace_conventions=False,
)


def bag_messages(store: Any) -> Messages:
    """The builder of a rosbags type store's messages, whose classes have no defaults."""

    def new(name: str) -> Any:
        kind = name if "/msg/" in name else name.replace("/", "/msg/")
        return store.types[kind](*(blank(*field) for _, field in store.fielddefs[kind][1]))

    def blank(node: Nodetype, detail: Any) -> Any:
        if node == Nodetype.BASE:
            return _BLANKS.get(detail[0], 0)
        if node == Nodetype.NAME:
            return new(detail)
        (inner, element), length = detail[0], detail[1] * (node == Nodetype.ARRAY)
        if inner == Nodetype.BASE and element[0] != "string":
            return np.zeros(length, element[0])
        return [blank(inner, element) for _ in range(length)]

    return Messages(new, np.asarray)


class ResultBag:
    """The topics that the nodes would publish, for the same RViz configuration.

    It has no /tf, whose listeners would refuse the old stamps of a bag that is played in a loop.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._store = get_typestore(Stores.ROS2_JAZZY)
        for name, fields in VISION_FIELDS.items():
            self._store.register(get_types_from_msg("\n".join(fields), f"vision_msgs/msg/{name}"))
        self._messages = bag_messages(self._store)
        self._markers = Markers(self._messages)
        self._view = View(self._messages, frame_name("/pedseg", "view"))
        self._connections: dict[str, Any] = {}
        self._writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._logged = self._shift = 0

    def write(self, shot: Shot, outputs: Outputs) -> None:
        """Add the outputs of a shot that has a result."""
        build, frame, people = self._messages, outputs.frame, outputs.people
        header = build.header(shot.stamp, shot.frame_id)
        topics = {
            name: topic.build(build, header, outputs)
            for name, topic in TOPICS.items()
            if topic.build and topic.product not in outputs.withheld
        }
        overlay = draw_overlay(
            cv2.resize(frame.image, frame.input_shape[::-1]), people, frame=frame
        )
        markers = self._markers.update(header, people, frame.plane, frame.pose, frame.outline)
        markers.markers.append(self._view.health(header, frame))
        if link := self._view.link(header, frame.plane):
            topics = {"/tf_static": link} | topics  # before the markers that need it
        self._store_frame(shot, header, topics, overlay, markers)

    def write_fault(self, shot: Shot, fault: str) -> None:
        """Show a viewer that a shot has no result."""
        header = self._messages.header(shot.stamp, shot.frame_id)
        overlay = alarm_picture(shot.left.shape, fault)
        self._store_frame(shot, header, {}, overlay, self._view.alarm(header, fault))

    def close(self) -> None:
        with self._naming_failures():
            self._writer.close()

    def _store_frame(
        self, shot: Shot, header: Any, topics: dict[str, Any], overlay: np.ndarray, markers: Any
    ) -> None:
        topics["people/overlay"] = self._messages.image(header, overlay)
        topics["people/overlay/compressed"] = compressed(self._messages, header, overlay)
        topics["people/markers"] = markers
        # Players sort by log time, so that must go on rising when the stamps jump back.
        self._shift = max(self._shift, self._logged + 1 - shot.stamp) if self._logged else 0
        self._logged = shot.stamp + self._shift
        for name, message in topics.items():
            self._write(posixpath.join("/pedseg", name), message)

    def _write(self, topic: str, message: Any) -> None:
        kind, store = message.__msgtype__, self._store
        with self._naming_failures():
            if topic not in self._connections:
                offered = [_LATCHED] if topic == "/tf_static" else []
                self._connections[topic] = self._writer.add_connection(
                    topic, kind, typestore=store, offered_qos_profiles=offered
                )
            data = store.serialize_cdr(message, kind)
            self._writer.write(self._connections[topic], self._logged, data)

    @contextmanager
    def _naming_failures(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise PedsegError(f"{self._folder} could not be written: {error.strerror}") from None

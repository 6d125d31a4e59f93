"""The internal topics, which carry the stages' records from node to node without rounding."""

import json
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import cv2
import numpy as np

from pedseg_ros.camera.decoding import pixels
from pedseg_ros.camera.stamps import seconds, stamp_of
from pedseg_ros.geometry.camera import Camera
from pedseg_ros.geometry.plane import GroundPlane
from pedseg_ros.geometry.vehicle import Outline, Travel
from pedseg_ros.geometry.window import Box, Patch
from pedseg_ros.io.messages.builders import Messages
from pedseg_ros.io.messages.clouds import person_records, read_cloud, read_person
from pedseg_ros.nodes.support.qos import message_class
from pedseg_ros.records import Detection, Frame, Track
from pedseg_ros.verdicts import Input, State, Verdict, Verdicts

MESSAGES = Messages(lambda kind: message_class(kind)())
_NO_IMAGE = np.empty((0, 0, 3), np.uint8)


def _patch_fields(name: str, patches: Sequence[Patch | None]) -> list[tuple[str, str, int]]:
    """Room for the largest of `patches`. One that is absent has no rows."""
    cells = max([2, *(patch.values.size for patch in patches if patch)])  # 1 would be no array
    return [(f"{name}_window", "<f8", 4), (f"{name}_grid", "<u4", 2), (name, "<f4", cells)]


@dataclass(frozen=True, eq=False)
class Context:
    """A frame on its way through the nodes. Of its images it has only the size.

    `received` is the wall time at which the images reached disparity_node, and `next_id` the first
    id that no tracker is known to have issued.
    """

    header: Any
    frame: Frame
    has_disparity: bool = False
    received: float = 0.0
    next_id: int = 0

    @classmethod
    def failed(cls, header: Any, verdict: Verdict) -> "Context":
        """The context of a frame that could not be made or processed."""
        return cls(header, Frame(0.0, _NO_IMAGE, verdicts=Verdicts([verdict])))

    def message(self) -> Any:
        """JSON in a cloud of bytes, as no standard message has a header and text."""
        frame = self.frame
        parts = frame.camera, frame.plane, frame.outline, frame.travel
        geometry = [part and astuple(part) for part in parts]
        pose = None if frame.pose is None else frame.pose.tolist()
        own = self.has_disparity, self.received, self.next_id
        shapes = frame.image.shape[:2], frame.input_shape
        plain = {name: getattr(frame, name) for name in ("restarted", "turns", "lag", "slope")}
        text = json.dumps([*geometry, pose, shapes, plain, frame.verdicts, own])
        return MESSAGES.cloud(self.header, np.frombuffer(text.encode(), [("json", "u1")]))

    @classmethod
    def read(cls, message: Any) -> "Context":
        values = json.loads(bytes(message.data))
        camera, plane, outline, travel, pose, (working, shape), plain, verdicts, own = values
        frame = Frame(
            seconds(stamp_of(message)),
            np.empty((*working, 0), np.uint8),
            camera and Camera(*camera),
            plane=plane and GroundPlane(*plane),
            pose=pose and np.array(pose),
            outline=outline and Outline(*outline),
            travel=Travel(*travel),
            input_shape=tuple(shape),
            verdicts=Verdicts(Verdict(Input(a), State(b), *rest) for a, b, *rest in verdicts),
            **plain,
        )
        return cls(message.header, frame, *own)

    def with_images(self, image: Any, disparity: Any) -> "Context":
        """It shares the messages' memory."""
        values = read_disparity(disparity, self.frame.image.shape) if self.has_disparity else None
        return replace(self, frame=replace(self.frame, image=pixels(image), disparity=values))


def disparity_message(header: Any, disparity: np.ndarray) -> Any:
    """An Image without the rows and columns that the matcher has doubled, from the top right."""
    bits = disparity.view(np.uint32)  # so that unknowns are equal
    if np.array_equal(bits[:-1:2], bits[1::2]):
        bits = bits[::2]
    if np.array_equal(bits[:, :0:-2], bits[:, -2::-2]):
        bits = bits[:, ::-2][:, ::-1]
    return MESSAGES.image(header, bits.view(np.float32))


def read_disparity(message: Any, shape: tuple[int, ...]) -> np.ndarray:
    values, (rows, columns) = pixels(message), shape[:2]
    if values.shape[1] < columns:
        values = cv2.resize(values, None, fx=2, fy=1, interpolation=cv2.INTER_NEAREST)[:, -columns:]
    return values.repeat(2, 0)[:rows] if len(values) < rows else np.ascontiguousarray(values)


def detections_message(header: Any, detections: Sequence[Detection]) -> Any:
    figures = _patch_fields("figure", [detection.figure for detection in detections])
    fields = [("box", "<f8", 4), ("score", "<f8"), ("fresh", "u1"), ("rides", "u1"), *figures]
    records = np.zeros(len(detections), fields)
    for record, detection in zip(records, detections, strict=True):
        record["box"], record["score"] = detection.box, detection.score
        record["fresh"] = detection.fresh
        _put_patch(record, "figure", detection.figure)
        record["rides"] = detection.rides
    return MESSAGES.cloud(header, records)


def read_detections(message: Any) -> list[Detection]:
    return [
        Detection(
            Box(*record["box"].tolist()),
            float(record["score"]),
            _patch(record, "figure"),
            bool(record["fresh"]),
            rides=bool(record["rides"]),
        )
        for record in read_cloud(message)
    ]


def tracks_message(header: Any, tracks: Sequence[Track]) -> Any:
    patches = _patch_fields("level_set", [track.level_set for track in tracks])
    patches += _patch_fields("figure", [track.figure for track in tracks])
    records = person_records([track.person for track in tracks], "<f8", *patches)
    for record, track in zip(records, tracks, strict=True):
        _put_patch(record, "level_set", track.level_set)
        _put_patch(record, "figure", track.figure)
    return MESSAGES.cloud(header, records)


def read_tracks(message: Any) -> list[Track]:
    records = read_cloud(message)
    return [Track(read_person(r), _patch(r, "level_set"), _patch(r, "figure")) for r in records]


def _put_patch(record: Any, name: str, patch: Patch | None) -> None:
    if patch:
        record[f"{name}_window"], record[f"{name}_grid"] = patch.window, patch.values.shape
        record[name][: patch.values.size] = patch.values.ravel()


def _patch(record: Any, name: str) -> Patch | None:
    rows, columns = record[f"{name}_grid"].tolist()
    values = record[name][: rows * columns].reshape(rows, columns).copy()
    return Patch(Box(*record[f"{name}_window"].tolist()), values) if rows else None

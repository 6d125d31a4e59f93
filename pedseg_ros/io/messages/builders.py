"""Builds the output messages."""

import array
import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np

from pedseg_ros.camera.stamps import SECOND
from pedseg_ros.geometry.body import ADULT_HEIGHT, SHORTEST, TALLEST
from pedseg_ros.geometry.camera import Camera
from pedseg_ros.geometry.footprint import footprint
from pedseg_ros.geometry.plane import GroundPlane
from pedseg_ros.geometry.transforms import ground_frame
from pedseg_ros.io.messages.clouds import FIELD_TYPES, person_records
from pedseg_ros.policy import Outputs
from pedseg_ros.records import Person

_POINT = np.dtype([(name, "<f4") for name in "xyz"])
_PATH_FLOATS = ("time", "x", "y", "z", "sigma")
_WAYPOINT = np.dtype([*((name, "<f4") for name in ("x", "y", "z", "time", "sigma")), ("id", "<u4")])
_ENCODINGS = {"u1": "mono8", "u2": "16UC1", "i4": "32SC1", "f4": "32FC1"}


def as_array(values: np.ndarray) -> Any:
    """A flat array in the only form that rclpy takes without visiting each element."""
    packed = array.array(values.dtype.char)
    packed.frombytes(values.view(np.uint8).data)
    return packed


class Messages:
    """`new("sensor_msgs/Image")` makes a default message, and `pack` a sequence of numbers."""

    def __init__(
        self, new: Callable[[str], Any], pack: Callable[[np.ndarray], Any] = as_array
    ) -> None:
        self.new = new
        self._pack = pack
        self._fields = lru_cache(32)(self._describe)

    def make(self, kind: str, **values: Any) -> Any:
        """A message with these fields set."""
        message = self.new(kind)
        for name, value in values.items():
            setattr(message, name, value)
        return message

    def header(self, stamp: int, frame_id: str) -> Any:
        """A Header; `stamp` is in nanoseconds."""
        header = self.make("std_msgs/Header", frame_id=frame_id)
        header.stamp.sec, header.stamp.nanosec = divmod(stamp, SECOND)
        return header

    def image(self, header: Any, values: np.ndarray) -> Any:
        """An Image: bgr8, or by its type mono8, 16UC1, 32SC1 or 32FC1."""
        return self.make(
            "sensor_msgs/Image",
            header=header,
            height=values.shape[0],
            width=values.shape[1],
            encoding="bgr8" if values.ndim == 3 else _ENCODINGS[values.dtype.str[1:]],
            step=values.nbytes // values.shape[0],
            data=self.octets(values),
        )

    def camera_info(
        self, header: Any, camera: Camera | None, shape: tuple[int, ...], right: bool = False
    ) -> Any:
        """The CameraInfo of a rectified image. Without a camera its matrices are zero."""
        info = self.make("sensor_msgs/CameraInfo", header=header, height=shape[0], width=shape[1])
        if camera is not None:
            cx = camera.cx + right * camera.right_cx_offset
            shift = -camera.fx * camera.baseline if right else 0
            p = np.array([[camera.fx, 0, cx, shift], [0, camera.fy, camera.cy, 0], [0, 0, 1, 0.0]])
            info.distortion_model, info.d = "plumb_bob", self._pack(np.zeros(5))
            info.k, info.r, info.p = p[:, :3].flatten(), np.eye(3).flatten(), p.flatten()
        return info

    def frame_image(self, header: Any, outputs: Outputs) -> Any:
        return self.image(header, outputs.frame.image)

    def frame_info(self, header: Any, outputs: Outputs) -> Any:
        return self.camera_info(header, outputs.frame.camera, outputs.frame.image.shape)

    def disparity(self, header: Any, outputs: Outputs) -> Any:
        """The DisparityImage of a frame that has one. Unknown pixels are -1."""
        frame = outputs.frame
        assert frame.disparity is not None and frame.camera is not None
        values = np.fmax(frame.disparity, np.float32(-1))
        message = self.make(
            "stereo_msgs/DisparityImage",
            header=header,
            image=self.image(header, values),
            f=float(frame.camera.fx),
            t=float(frame.camera.baseline),
            max_disparity=float(max(math.ceil(values.max()), 1)),
            delta_d=1 / 16,
        )
        message.valid_window.height, message.valid_window.width = values.shape
        return message

    def depth(self, header: Any, outputs: Outputs) -> Any:
        """The depth Image of a frame that has disparity: metres, NaN where unknown (REP 118)."""
        frame = outputs.frame
        assert frame.disparity is not None and frame.camera is not None
        with np.errstate(divide="ignore"):
            depth = np.float32(frame.camera.fx * frame.camera.baseline) / frame.disparity
        return self.image(header, depth)

    def pose(self, matrix: np.ndarray) -> Any:
        """A 4x4 transform as a Pose."""
        pose = self.new("geometry_msgs/Pose")
        _fill(pose.position, pose.orientation, matrix)
        return pose

    def ground(self, header: Any, outputs: Outputs) -> Any:
        """A PoseStamped on the ground below the camera, with z along the normal."""
        pose = self.pose(ground_frame(outputs.frame.plane))
        return self.make("geometry_msgs/PoseStamped", header=header, pose=pose)

    def upright(self, header: Any, plane: GroundPlane | None, child: str) -> Any:
        """A TransformStamped that hangs an upright frame, `child`, under the optical frame."""
        link = self.make("geometry_msgs/TransformStamped", header=header, child_frame_id=child)
        _fill(link.transform.translation, link.transform.rotation, ground_frame(plane))
        return link

    def odometry(self, header: Any, pose: np.ndarray) -> Any:
        """The Odometry of the header's own frame, in `odom`."""
        odom = self.make("std_msgs/Header", stamp=header.stamp, frame_id="odom")
        message = self.make("nav_msgs/Odometry", header=odom, child_frame_id=header.frame_id)
        message.pose.pose = self.pose(pose)
        return message

    def cloud(self, header: Any, records: np.ndarray) -> Any:
        """A structured array as a PointCloud2."""
        return self.make(
            "sensor_msgs/PointCloud2",
            header=header,
            height=1,
            width=len(records),
            fields=list(self._fields(records.dtype)),
            point_step=records.itemsize,
            row_step=records.nbytes,
            data=self.octets(records),
            is_dense=records.dtype == _POINT,
        )

    def people(self, header: Any, outputs: Outputs) -> Any:
        """The `people` cloud: a record a person."""
        return self.cloud(header, person_records(outputs.people))

    def paths(self, header: Any, outputs: Outputs) -> Any:
        """Everyone's predicted path as a cloud: a record for each person and time."""
        paths = [person.path for person in outputs.people]
        rows = np.vstack([np.empty((0, len(_PATH_FLOATS))), *paths])
        records = np.zeros(len(rows), _WAYPOINT)
        for name, column in zip(_PATH_FLOATS, rows.T, strict=True):
            records[name] = column
        records["id"] = [p.id for p, path in zip(outputs.people, paths, strict=True) for _ in path]
        return self.cloud(header, records)

    def travel(self, header: Any, outputs: Outputs) -> Any:
        """The camera's motion over the ground: a TwistStamped in its own frame, NaN if unknown."""
        message = self.make("geometry_msgs/TwistStamped", header=header)
        travel, axes = outputs.frame.travel, ground_frame(outputs.frame.plane)[:3, :3]
        linear, angular = message.twist.linear, message.twist.angular
        linear.x, linear.y, linear.z = (axes @ (travel.ahead, travel.left, 0)).tolist()
        angular.x, angular.y, angular.z = (axes[:, 2] * travel.yaw_rate).tolist()
        return message

    def obstacles(self, header: Any, outputs: Outputs) -> Any:
        """Points that fill each located person, coasting or not, from the ground to the head."""
        axes = ground_frame(outputs.frame.plane)[:3, :3].T
        bodies = [np.empty((0, 3))]
        for person in (person for person in outputs.people if person.located):
            height, feet = body_height(person), (person.x, person.y, person.z)
            disc = footprint(axes[:2] @ feet, person.radius, person.reach) @ axes[:2]
            levels = np.linspace(0.1, height, math.ceil(height / 0.1))[:, None, None] * axes[2]
            bodies.append((levels + disc + feet).reshape(-1, 3))
        return self.cloud(header, np.vstack(bodies).astype("<f4").view(_POINT).ravel())

    def mask(self, header: Any, outputs: Outputs) -> Any:
        """A 32SC1 Image with a track id a pixel, and 0 for nobody."""
        ids = np.zeros(outputs.frame.input_shape, np.uint32)
        for person in outputs.people:
            if person.mask is not None:
                np.copyto(ids[person.mask.region], person.id, where=person.mask.pixels)
        return self.image(header, ids.view(np.int32))

    def octets(self, values: np.ndarray) -> Any:
        """The values' bytes, as a message's `data`."""
        return self._pack(np.ascontiguousarray(values).reshape(-1).view(np.uint8))

    def _describe(self, record: np.dtype) -> list[Any]:
        fields = []
        for name, (kind, offset, *_) in (record.fields or {}).items():
            code, count = FIELD_TYPES.index(kind.base.str[1:]) + 1, math.prod(kind.shape)
            values = {"name": name, "offset": offset, "datatype": code, "count": count}
            fields.append(self.make("sensor_msgs/PointField", **values))
        return fields


def body_height(person: Person) -> float:
    """The height (m) at which to draw or avoid someone, whether or not it is known."""
    return min(max(person.height, SHORTEST), TALLEST) if person.height > 0 else ADULT_HEIGHT


def _fill(position: Any, orientation: Any, matrix: np.ndarray) -> None:
    from scipy.spatial.transform import Rotation  # 23 MB, which most nodes never need

    position.x, position.y, position.z = map(float, matrix[:3, 3])
    quaternion = Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist()
    orientation.x, orientation.y, orientation.z, orientation.w = quaternion

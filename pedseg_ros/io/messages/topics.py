"""Every topic of the nodes: its type, its QoS, who publishes it, and what it must wait for."""

from collections.abc import Callable
from typing import Any, NamedTuple

from pedseg_ros.io.messages.builders import Messages
from pedseg_ros.io.messages.clearing import clearing
from pedseg_ros.io.messages.detections import detections_2d, detections_3d
from pedseg_ros.io.messages.display import coloured_mask, people_info
from pedseg_ros.policy import Outputs, Product

IMAGE, CLOUD, INFO = "sensor_msgs/Image", "sensor_msgs/PointCloud2", "sensor_msgs/CameraInfo"


class Topic(NamedTuple):
    """`nodes` publish it, unless `product` is withheld. With a `build`, the result bag has it too.

    The default `depth` exceeds the largest `frames_in_flight`, so no stage's queue overflows.
    """

    type: str
    nodes: str = ""
    product: Product = "people"
    build: Callable[[Messages, Any, Outputs], Any] | None = None
    depth: int = 5
    latched: bool = False


TOPICS = {
    # Other people's
    "left/image_rect": Topic(IMAGE, depth=10),
    "right/image_rect": Topic(IMAGE, depth=10),
    "depth_registered/image_rect": Topic(IMAGE, depth=10),
    "left/camera_info": Topic(INFO, depth=10),
    "right/camera_info": Topic(INFO, depth=10),
    "odom": Topic("nav_msgs/Odometry", depth=10),
    "external_detections": Topic("vision_msgs/Detection2DArray", depth=10),
    # Results
    "frame/image": Topic(IMAGE, "disparity", "people", Messages.frame_image),
    "frame/camera_info": Topic(INFO, "disparity", "people", Messages.frame_info),
    "disparity": Topic("stereo_msgs/DisparityImage", "disparity", "depth", Messages.disparity),
    "depth": Topic(IMAGE, "disparity", "depth", Messages.depth),
    "camera_info": Topic(INFO, "disparity", "depth", Messages.frame_info),
    "ground_plane": Topic("geometry_msgs/PoseStamped", "disparity", "ground", Messages.ground),
    "people": Topic(CLOUD, "refiner", "people", Messages.people),
    "people/mask": Topic(IMAGE, "refiner", "people", Messages.mask),
    "people/mask_colour": Topic(IMAGE, "refiner", "people", coloured_mask),
    "people/camera_info": Topic(INFO, "refiner", "people", people_info),
    "people/clearing": Topic(CLOUD, "refiner", "obstacles", clearing),
    "people/obstacles": Topic(CLOUD, "refiner", "obstacles", Messages.obstacles),
    "people/paths": Topic(CLOUD, "refiner", "obstacles", Messages.paths),
    "vehicle/velocity": Topic("geometry_msgs/TwistStamped", "refiner", "people", Messages.travel),
    "people/overlay": Topic(IMAGE, "visualizer"),
    "people/overlay/compressed": Topic("sensor_msgs/CompressedImage", "visualizer"),
    "people/markers": Topic("visualization_msgs/MarkerArray", "visualizer"),
    "people/detections_2d": Topic(
        "vision_msgs/Detection2DArray", "bridge", "people", detections_2d
    ),
    "people/detections_3d": Topic(
        "vision_msgs/Detection3DArray", "bridge", "obstacles", detections_3d
    ),
    "/tf": Topic("tf2_msgs/TFMessage", "visualizer", depth=100),
    "/tf_static": Topic("tf2_msgs/TFMessage", "visualizer", depth=1, latched=True),
    # Internal. Each context is the one before it, with that stage's verdicts added.
    "frame/disparity": Topic(IMAGE, "disparity"),
    "frame/context": Topic(CLOUD, "disparity"),
    "detections": Topic(CLOUD, "detector"),
    "detections/context": Topic(CLOUD, "detector"),
    "tracks": Topic(CLOUD, "tracker"),
    "tracks/context": Topic(CLOUD, "tracker"),
    "tracks/next_id": Topic("std_msgs/UInt32", "tracker", depth=1, latched=True),
    "people/context": Topic(CLOUD, "refiner"),
    "frame/skipped": Topic(CLOUD, "disparity detector tracker refiner"),
}


def frame_name(namespace: str, kind: str) -> str:
    """An upright TF frame under the camera's: the moving `ground`, or the static `view`."""
    return f"{namespace.strip('/').replace('/', '_') or 'pedseg'}_{kind}"

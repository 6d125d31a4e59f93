"""Turns the table of topics into message classes, QoS profiles and subscriptions."""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSPolicyKind, QoSProfile, ReliabilityPolicy
from rclpy.qos_overriding_options import QoSOverridingOptions

from pedseg_ros.io.messages.topics import TOPICS

OVERRIDABLE = QoSOverridingOptions(
    [getattr(QoSPolicyKind, name) for name in ("RELIABILITY", "DURABILITY", "HISTORY", "DEPTH")]
)


@cache
def message_class(kind: str) -> Any:
    """The class of a type such as `sensor_msgs/Image`."""
    package, name = kind.split("/")
    return getattr(import_module(f"{package}.msg"), name)


def profile(depth: int = 5, *, reliable: bool = True, latched: bool = False) -> QoSProfile:
    """A new profile, because rclpy writes overrides into the one that it is given."""
    return QoSProfile(
        depth=depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def subscribe(
    node: Node, name: str, callback: Callable[[Any], None], depth: int = 0, **options: Any
) -> Any:
    """Subscribe to a topic of the table, with its own depth unless one is given."""
    topic = TOPICS[name]
    quality = profile(depth or topic.depth, latched=topic.latched)
    return node.create_subscription(message_class(topic.type), name, callback, quality, **options)

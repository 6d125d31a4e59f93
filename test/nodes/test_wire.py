"""The internal topics lose nothing."""

from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pedseg_ros.verdicts import Input, State, Verdict, Verdicts

pytest.importorskip("rclpy", reason="needs ROS 2 or its wheels")

from rclpy.serialization import deserialize_message, serialize_message

from pedseg_ros.camera.stamps import seconds
from pedseg_ros.geometry.camera import Camera
from pedseg_ros.geometry.plane import GroundPlane
from pedseg_ros.geometry.window import Box, Patch
from pedseg_ros.nodes.support import wire
from pedseg_ros.records import FLOAT_FIELDS, Detection, Frame, Person, Track

HEADER = wire.MESSAGES.header(5, "camera")
numbers = st.floats(-1e6, 1e6)
positive = st.floats(1e-3, 1e4)
boxes = st.builds(Box, numbers, numbers, positive, positive)
randoms = st.integers(0, 99).map(np.random.default_rng)
maps = randoms.map(lambda r: r.random(r.integers(1, 130, 2), np.float32))
patches = st.none() | st.builds(Patch, boxes, maps)
people = st.builds(
    Person, st.integers(0, 2**32 - 1), st.booleans(), **dict.fromkeys(FLOAT_FIELDS, st.floats())
)
verdicts = st.builds(
    Verdict, st.sampled_from(Input), st.sampled_from(State), st.text(), st.text(), st.floats(0, 1)
)


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


@given(st.lists(st.builds(Detection, boxes, st.floats(0, 1), patches, st.booleans()), max_size=3))
def test_detections(detections):
    received = wire.read_detections(sent(wire.detections_message(HEADER, detections)))
    np.testing.assert_equal(list(map(astuple, received)), list(map(astuple, detections)))


@given(st.lists(st.builds(Track, people, patches, patches), max_size=3))
def test_tracks(tracks):
    received = wire.read_tracks(sent(wire.tracks_message(HEADER, tracks)))
    np.testing.assert_equal(list(map(astuple, received)), list(map(astuple, tracks)))


@given(
    st.integers(0, 2**31 * 10**9 - 1),
    st.none() | st.builds(Camera, positive, positive, numbers, numbers, positive, numbers),
    st.none() | st.builds(GroundPlane, positive, numbers, numbers),
    st.booleans(),
    st.lists(verdicts, max_size=3),
    randoms,
)
def test_frames(stamp, camera, plane, posed, judged, random):
    image, header = (
        random.integers(256, size=(5, 7, 3), dtype="u1"),
        wire.MESSAGES.header(stamp, ""),
    )
    disparity = camera and random.choice(np.float32([np.nan, 0, 0.1, 77.7]), (5, 7))
    pose = random.random((4, 4)) if posed else None
    facts = {"input_shape": (10, 14), "restarted": posed, "verdicts": Verdicts(judged)}
    frame = Frame(seconds(stamp), image, camera, disparity, plane, pose, **facts)
    context = wire.Context(header, frame, bool(camera), 1.5, 70000)

    received = wire.Context.read(sent(context.message()))
    parts = (
        sent(wire.MESSAGES.image(header, image)),
        camera and sent(wire.disparity_message(header, disparity)),
    )
    np.testing.assert_equal(astuple(received.with_images(*parts).frame), astuple(frame))
    assert (received.received, received.next_id) == (1.5, 70000)


@given(*[st.integers(1, 9)] * 2, *[st.integers(1, 2)] * 2, randoms)
def test_doubled_rows_and_columns_travel_once(rows, columns, down, across, random):
    cells = random.choice(np.float32([np.nan, 0, 0.1, 77.7]), (9, 9))
    disparity = cells.repeat(down, 0).repeat(across, 1)[:rows, -columns:].copy()
    message = sent(wire.disparity_message(HEADER, disparity))
    assert message.height <= -(-rows // down)
    assert message.width <= -(-columns // across)
    received = wire.read_disparity(message, disparity.shape)
    np.testing.assert_array_equal(received, disparity)
    assert received.flags.c_contiguous

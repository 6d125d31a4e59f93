"""The gate passes every real person, and rejects what cannot be one."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from pedseg_ros.geometry.camera import Camera
from pedseg_ros.geometry.gate import can_stand
from pedseg_ros.geometry.plane import GroundPlane
from pedseg_ros.geometry.window import Box

CAMERA, SHAPE, SLOPE = Camera(700, 700, 620, 187, 0.5), (375, 1242), 0.12
LEVEL = GroundPlane(1.65)


def seen(x, z, height, lift=0.0, width=None, plane=LEVEL):
    """The box, clipped to the image, of an upright thing `lift` metres above the plane."""
    up = plane.normal
    feet = np.array([x, -(plane.height + up[0] * x + up[2] * z) / up[1], z]) + lift * up
    half = np.array([(width or 0.33 * height) / 2, 0, 0])
    corners = CAMERA.project([feet - half, feet + half, feet + height * up]) + 0.5
    low, high = (np.clip(c, 0, SHAPE[::-1]) for c in (corners.min(0), corners.max(0)))
    return Box(*low.tolist(), *(high - low).tolist())


def passes(box, z=None, plane=LEVEL):
    depths = (0.0, np.inf) if z is None else (0.95 * z, 1.05 * z)
    return can_stand(box, SHAPE, CAMERA, plane, SLOPE, depths)


@pytest.mark.parametrize(
    ("x", "z", "height", "lift", "width"),
    [
        pytest.param(1, 8, 0.9, 0, None, id="child"),
        pytest.param(1, 40, 0.9, 0, None, id="far child"),
        pytest.param(3, 7, 0.9, 0.25, None, id="child on a kerb"),
        pytest.param(0, 20, 1.75, 2.0, None, id="uphill"),
        pytest.param(0, 25, 1.75, -2.5, None, id="downhill"),
        pytest.param(0, 1.5, 1.75, 0, None, id="legs cut off"),
        pytest.param(0, 3.2, 0.9, 0, None, id="only a child's head"),
        pytest.param(-9, 10, 1.75, 0, None, id="left edge"),
        pytest.param(2, 7, 0.5, 1.3, 0.5, id="head and shoulders behind a car"),
        pytest.param(0, 10, 0.35, 0, 1.7, id="lying down"),
        pytest.param(0, 10, 2.1, 0, 1.8, id="cyclist"),
    ],
)
def test_people_pass(x, z, height, lift, width):
    box = seen(x, z, height, lift, width)
    assert box.height > 5 and passes(box) and passes(box, z)


@given(
    st.floats(-0.8, 0.8), st.floats(1.2, 50), st.floats(0.8, 2.1), st.floats(-0.1, 0.1),
    st.builds(GroundPlane, st.floats(0.3, 4), st.floats(-0.1, 0.5), st.floats(-0.1, 0.1)),
)  # fmt: skip
def test_anyone_passes_under_any_mount(bearing, z, height, slope, plane):
    box = seen(bearing * z, z, height, slope * z, plane=plane)
    assume(min(box.width, box.height) > 2)
    assert passes(box, plane=plane) and passes(box, z, plane)


@pytest.mark.parametrize(
    ("z", "height", "lift"),
    [
        pytest.param(30, 1.7, 5.5, id="in a window"),
        pytest.param(8, 0.3, 0, id="tiny"),
        pytest.param(25, 6, 0, id="giant"),
    ],
)
def test_the_impossible_is_rejected_with_depth(z, height, lift):
    assert not passes(seen(0, z, height, lift), z)


def test_one_camera_rejects_what_no_depth_explains():
    assert not passes(seen(0, 30, 1.7, 5.5))
    assert not passes(seen(0, 8, 0.12))

"""Chamfer matching, the shape fit and the shape term."""

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies
from numpy.testing import assert_allclose

from pedseg_ros.geometry.window import GRID
from pedseg_ros.refinement import chamfer, shapes

NO_POINTS = np.zeros((0, 3), np.float32)


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@given(strategies.integers(0, 7), strategies.floats(-0.45, 0.45))
def test_orientation_is_the_nearest_eighth(turn, offset):
    angle = (turn + offset) * np.pi / 4
    assert chamfer.orientation(np.cos(angle), np.sin(angle)) == turn


def test_outline_points_face_inwards():
    mask = np.zeros(GRID, bool)
    mask[20:60, 10:30] = True
    points = chamfer.outline_points(mask)
    assert len(points) == 2 * (40 + 20) - 4
    for turn, axis, place in (0, 0, 9.5), (2, 1, 19.5), (4, 0, 29.5), (6, 1, 59.5):
        assert set(points[points[:, 2] == turn, axis]) == {place}


def test_image_edges_are_thin_and_unsigned():
    gradient = np.zeros((3, *GRID), np.float32)
    gradient[0, :, 9:12], gradient[0, :, 29:32] = (10, 20, 10), (-10, -20, -10)
    gradient[2] = abs(gradient[0])
    assert {(x, turn) for x, _, turn in chamfer.image_edges(gradient)} == {(10, 0), (30, 0)}


@pytest.mark.parametrize("count", [4, 8])
def test_distance_planes(count):
    points = np.random.default_rng(0).integers((48, 96, count), size=(60, 3)).astype(np.float32)
    y, x = np.indices(chamfer.PADDED).reshape(2, -1, 1) - chamfer.REACH
    distances = np.hypot(x - points[:, 0], y - points[:, 1])
    for turn, plane in enumerate(chamfer.distance_planes(points, count)):
        apart = np.minimum((points[:, 2] - turn) % count, (turn - points[:, 2]) % count)
        expected = (distances + np.where(apart > 1, 99, apart)).min(1).clip(0, chamfer.REACH)
        assert_allclose(plane, expected, atol=1e-5)


def test_signed_distance(model):
    shape = model.means[0]
    expected = [cv2.pointPolygonTest(shape, (x, y), True) for y, x in np.ndindex(GRID)]
    expected = np.clip(expected, -shapes.REACH, shapes.REACH).reshape(GRID)
    assert_allclose(shapes.signed_distance(shape), expected, atol=1e-3)


@pytest.mark.parametrize("signed", [True, False])
def test_an_exemplar_is_found_from_its_own_outline(model, signed):
    overlaps = []
    for shape, aspect in zip(model.exemplars[:20], model.aspects[:20].tolist(), strict=True):
        mask = shapes.signed_distance(shape) > 0
        points = chamfer.outline_points(mask)
        given = (NO_POINTS, points) if signed else (points % np.float32([99, 99, 4]), NO_POINTS)
        best = chamfer.best_exemplar(*given, model.cells, model.aspects, aspect)
        overlaps.append(iou(shapes.signed_distance(model.exemplars[best]) > 0, mask))
    assert np.mean(overlaps) > 0.95


def test_the_fit_follows_a_moved_shape_and_minds_the_sign(model):
    pose = np.bincount(model.poses).argmax()
    mean, modes, spreads = model.means[pose], model.modes[pose], model.spreads[pose]
    wanted = shapes.signed_distance(mean + np.float32([3, 1])) > 0
    outline = chamfer.outline_points(wanted)
    inverted = (outline + np.float32([0, 0, 4])) % np.float32([99, 99, 8])
    right, wrong = (
        iou(shapes.signed_distance(shapes.fit_shape(mean, o, mean, modes, spreads)) > 0, wanted)
        for o in (outline, inverted)
    )
    assert right > 0.9 > 0.8 > wrong
    assert_allclose(shapes.fit_shape(mean, NO_POINTS, mean, modes, spreads), mean, atol=1e-4)

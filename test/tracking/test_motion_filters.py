"""The Kalman filter and the coarse samplers against plain NumPy."""

import numpy as np
import pytest

from pedseg_ros.geometry.window import GRID, Box, Patch
from pedseg_ros.records import Frame
from pedseg_ros.tracking.association import assign
from pedseg_ros.tracking.kalman import Kalman
from pedseg_ros.tracking.sampling import Thumbnails


def test_kalman_matches_the_textbook():
    axes = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
    kalman = Kalman([1, 2, 3], np.diag([0.1, 0.2, 0.3]), [1, 2, 3])
    mean, covariance, dt = kalman.mean.copy(), kalman.covariance.copy(), 0.2
    for seen in [1.2, 2.1, 2.9], [1.5, 2.0, 2.7]:
        kalman.predict(dt, [0.1] * 3, [0.5] * 3)
        move = np.kron([[1, dt], [0, 1]], np.eye(3))
        noise = 0.25 * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]]) + np.diag([0.01 * dt, 0])
        mean, covariance = move @ mean, move @ covariance @ move.T + np.kron(noise, np.eye(3))

        kalman.correct(seen, axes, [0.3, 0.2, 0.4])
        error = axes.T @ np.diag([0.09, 0.04, 0.16]) @ axes
        gain = covariance[:, :3] @ np.linalg.inv(covariance[:3, :3] + error)
        mean, covariance = mean + gain @ (seen - mean[:3]), covariance - gain @ covariance[:3]
    kalman.transform(axes, [1, 0, -1])
    turn = np.kron(np.eye(2), axes)
    np.testing.assert_allclose(kalman.mean, turn @ mean + np.array([1, 0, -1, 0, 0, 0]))
    np.testing.assert_allclose(kalman.covariance, turn @ covariance @ turn.T, atol=1e-12)


def test_a_wild_measurement_pulls_no_harder_than_a_poor_one():
    poor, wild = (Kalman([0], np.eye(1), [1]) for _ in range(2))
    poor.correct([5], np.eye(1), [1])
    wild.correct([500], np.eye(1), [1])
    assert 1 < wild.mean[0] == pytest.approx(poor.mean[0])


def test_assignment_is_optimal_rather_than_greedy():
    assert assign(np.array([[5, 4, -1], [4, -np.inf, -1], [-1, -1, -1]])) == {0: 1, 1: 0}


def solid(*windows):
    return Thumbnails([Patch(Box(*window), np.ones(GRID, np.float32)) for window in windows])


def test_shared_area():
    maps = solid((0, 0, 40, 80), (20, 40, 40, 80), (0, 0, 20, 40))
    wanted = ~np.eye(3, dtype=bool)
    assert maps.areas == pytest.approx([3200, 3200, 800])
    assert maps.shared(maps, wanted).tolist() == [[0, 800, 800], [800, 0, 0], [800, 0, 0]]


def test_disparity_ignores_outliers_and_holes():
    random = np.random.default_rng(0)
    disparity = random.normal(20, 0.2, (100, 100)).astype(np.float32)
    disparity[random.random((100, 100)) < 0.2] = 3
    disparity[:25], disparity[:, 50:] = np.nan, np.nan
    frame = Frame(0, np.zeros((100, 100, 3), np.uint8), disparity=disparity)
    seen, unknown = solid((0, 0, 50, 100), (50, 0, 50, 100)).disparities(frame)
    assert seen.middle == pytest.approx(20, abs=0.15)
    assert seen.known == pytest.approx(0.75)
    assert unknown.known == 0 and np.isnan(unknown.middle)


def test_signatures_compare_upper_and_lower_colours():
    image = np.full((64, 96, 3), (200, 40, 40), np.uint8)
    image[:32, 32:64] = image[:, 64:] = (40, 40, 200)
    signatures = solid((0, 0, 32, 64), (32, 0, 32, 64), (64, 0, 32, 64)).signatures(image)
    expected = [[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]]
    np.testing.assert_allclose(signatures @ signatures.T, expected, atol=1e-4)

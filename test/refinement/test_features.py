"""The trees' features against plain NumPy, and against OpenCV's SIFT."""

import cv2
import numpy as np
from numpy.testing import assert_allclose
from scipy import ndimage

from pedseg_ros.geometry.window import GRID
from pedseg_ros.refinement import features
from pedseg_ros.refinement.filters import planes, responses
from pedseg_ros.refinement.superpixels import COMPACTNESS, ITERATIONS, SUPERPIXELS, superpixels

Y, X = np.indices(GRID)


def test_gradient_is_sobel_of_the_steepest_plane(crop_planes):
    lab, gradient = crop_planes
    both = np.array([[ndimage.sobel(plane, axis) / 8 for plane in lab] for axis in (1, 0)])
    size = np.hypot(*both)
    expected = np.array([*both, size])[:, size.argmax(0), Y, X]
    assert_allclose(gradient[:, 1:-1, 1:-1], expected[:, 1:-1, 1:-1], atol=1e-3)


def test_filter_bank(crop_planes):
    def blur(plane, taps):
        return ndimage.convolve(plane, np.outer(taps, taps) / 16, mode="nearest")

    lab = crop_planes[0]
    fine = [blur(plane, [1, 2, 1]) for plane in lab]
    coarse = blur(fine[0], [1, 0, 2, 0, 1])
    slopes = [2 * abs(np.gradient(p, axis=axis)) for p in (fine[0], coarse) for axis in (1, 0)]
    expected = np.array([*fine, 2 * (fine[0] - coarse), 2 * (lab[0] - fine[0]), *slopes])
    found = responses(lab).reshape(-1, *GRID)
    assert_allclose(found[:, 1:-1, 1:-1], expected[:, 1:-1, 1:-1], atol=1e-3)


def test_superpixels_are_local_k_means(crop_planes):
    lab = crop_planes[0]
    points = np.array([*lab, COMPACTNESS * X, COMPACTNESS * Y])
    rows = [np.clip((Y + 2) // 4 - step, 0, 23) for step in (1, 0)]
    columns = [np.clip((X + 2) // 4 - step, 0, 11) for step in (1, 0)]
    seeds = np.array([12 * row + column for row in rows for column in columns])
    labels = Y // 4 * 12 + X // 4
    for _ in range(ITERATIONS):
        centres = np.array([ndimage.mean(p, labels, range(SUPERPIXELS)) for p in points])
        labels = seeds[((centres[:, seeds] - points[:, None]) ** 2).sum(0).argmin(0), Y, X]
    assert (superpixels(lab)[0] == labels).mean() > 0.999


def test_dense_sift_resembles_opencv(crop_planes):
    grey = crop_planes[0][0].astype(np.uint8)
    fast = np.zeros((features.SIFT, SUPERPIXELS), np.float32)
    features.dense_sift(planes(np.dstack([grey, *[np.full_like(grey, 128)] * 2]))[1], fast)
    seeds = [cv2.KeyPoint(4 * x + 1.5, 4 * y + 1.5, 8 / 3, 0) for y, x in np.ndindex(24, 12)]
    original = cv2.SIFT_create().compute(grey, seeds)[1].reshape(-1, 16, 8)
    original = original[:, :, -np.arange(8)].reshape(-1, 128).T  # OpenCV's y axis points up
    cosines = (fast * original).sum(0) / np.linalg.norm([fast, original], axis=1).prod(0)
    assert cosines.mean() > 0.8


def test_textons_and_layout(crop_planes, model):
    lab, gradient = crop_planes
    labels, found = features.describe(lab, gradient, -0.5, model.textons, model.silhouette)
    nearest = ((responses(lab).T[:, None] - model.textons) ** 2).sum(2).argmin(1)
    counts = np.zeros((features.TEXTONS, SUPERPIXELS))
    np.add.at(counts, (nearest, labels.ravel()), 1)
    shares = counts / np.maximum(counts.sum(0), 1)
    assert_allclose(found[features.SIFT : -features.LAYOUT], 255 * shares, atol=0.51)

    centres, layout = superpixels(lab)[1], found[-features.LAYOUT :] / 255
    gaps = ((centres[:5, :, None] - centres[:5, None]).T / (60, 26, 26, 16, 20)).T ** 2
    alike = np.maximum(1 - gaps[:3].sum(0), 0) ** 4 * centres[5]
    level = alike * np.maximum(1 - gaps[4], 0)
    weights = np.array([alike, level, level * np.maximum(1 - gaps[3] - gaps[4], 0)])
    amounts = weights.sum(2)
    prior = model.silhouette[tuple((centres[[4, 3]] + 0.5).astype(int))]
    assert_allclose(layout[7:10], amounts / (amounts + np.c_[[400, 150, 80]]), atol=3e-3)
    assert_allclose(layout[10:13], weights @ prior / amounts, atol=3e-3)

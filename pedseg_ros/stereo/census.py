"""The census transform of cells of 2x2 pixels, and the cost of matching them."""

from typing import Any

import cv2
import numpy as np
from numba import njit

from pedseg_ros.stereo.lanes import LANES, add, hamming, load, splat, store, where_less

CELL = 2
"""Side in pixels of the cells that get a disparity."""
PLANES = CELL * CELL
"""Bytes in a cell's census: one for each of its pixels."""
RADIUS = 2
"""Distance from a pixel to the eight neighbours it is compared with."""
SLACK = 2 * LANES
"""Columns that a row of census bytes has beyond the image, for whole-vector reads and writes."""


def prepare(grey: np.ndarray) -> np.ndarray:
    """The image smoothed, padded and mirrored, so that larger disparities lie further right."""
    smooth = cv2.GaussianBlur(cv2.flip(grey, 1), (3, 3), 0)
    border = RADIUS, RADIUS + CELL, RADIUS, RADIUS + CELL + LANES
    return cv2.copyMakeBorder(smooth, *border, cv2.BORDER_REPLICATE)


@njit(nogil=True, cache=True)
def census_row(image: np.ndarray, row: int, planes: np.ndarray) -> None:
    """Fill `planes` (PLANES, width + SLACK) for cells at every column of one row of cells."""
    stride, length = image.shape[1], planes.shape[1]
    for plane in range(PLANES):
        start = (CELL * row + plane // CELL + RADIUS) * stride + plane % CELL + RADIUS
        for x in range(0, length - SLACK, LANES):
            centre, bits = load(image, start + x), splat(0)
            for dy in range(-1, 2):
                for dx in range(-1, 2):
                    if dy or dx:
                        other = load(image, start + x + RADIUS * (dy * stride + dx))
                        bits = add(bits, bits)
                        bits = where_less(centre, other, add(bits, splat(1)), bits)
            store(planes, plane * length + x, bits)


@njit(nogil=True, cache=True, inline="always")
def cell_costs(left: np.ndarray, right: np.ndarray, x: int) -> Any:
    """The Hamming distance at every disparity of the cell that starts at column `x`."""
    costs = splat(0)
    for plane in range(PLANES):
        costs = add(costs, hamming(splat(left[plane, x]), load(right, plane * right.shape[1] + x)))
    return costs

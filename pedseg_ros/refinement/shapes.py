"""Active shape model fitting, and the shape term.

A shape is a closed polygon (LANDMARKS, 2) of x and y in cells. It starts at the top of the head and
runs down the image's left side.
"""

import numpy as np

from pedseg_ros.refinement.chamfer import orientation
from pedseg_ros.refinement.grid import COLUMNS, ROWS, kernel

LANDMARKS = 64
MODES = 20
ITERATIONS = 3
SEARCH = 6.0
"""A landmark with no outline of its orientation within this many cells stays where it is."""
NOISE = 6.0
"""Variance of a matched point, in cells squared. It draws the weak modes towards the mean."""
REACH = 4
"""The shape term saturates this many cells from the contour."""


@kernel
def fit_shape(
    start: np.ndarray, outline: np.ndarray, mean: np.ndarray, modes: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    """Move the shape `start` onto the edge points `outline`, within one statistical shape model.

    `modes` (MODES, LANDMARKS, 2) are orthonormal, with standard deviations `spreads`. Each
    landmark takes the nearest point of its own signed orientation or, at a cost, of the next.
    """
    ends = np.zeros(9, np.int64)
    by_turn = np.empty((len(outline), 2), np.float32)
    for turn in range(8):
        count = ends[turn]
        for i in range(len(outline)):
            if outline[i, 2] == turn:
                by_turn[count, 0], by_turn[count, 1] = outline[i, 0], outline[i, 1]
                count += 1
        ends[turn + 1] = count
    shape, target = start.copy(), start.copy()
    for _ in range(ITERATIONS):
        for i in range(LANDMARKS):
            before, after = (i - 1) % LANDMARKS, (i + 1) % LANDMARKS
            own = orientation(
                float(shape[after, 1] - shape[before, 1]), float(shape[before, 0] - shape[after, 0])
            )
            x, y, least = shape[i, 0], shape[i, 1], np.float32(SEARCH**2)
            for step in range(-1, 2):
                turn = (own + step) & 7
                for j in range(np.uint64(ends[turn]), np.uint64(ends[turn + 1])):
                    dx, dy = by_turn[j, 0] - shape[i, 0], by_turn[j, 1] - shape[i, 1]
                    cost = dx * dx + dy * dy + np.float32(2 * step * step)
                    if cost < least:
                        x, y, least = by_turn[j, 0], by_turn[j, 1], cost
            target[i, 0], target[i, 1] = x - mean[i, 0], y - mean[i, 1]
        for i in range(LANDMARKS):
            shape[i, 0], shape[i, 1] = mean[i, 0], mean[i, 1]
        for mode in range(MODES):
            amount, spread = np.float32(0), spreads[mode]
            for i in range(LANDMARKS):
                amount += modes[mode, i, 0] * target[i, 0] + modes[mode, i, 1] * target[i, 1]
            amount *= spread * spread / (spread * spread + np.float32(NOISE))
            amount = min(max(amount, np.float32(-3) * spread), np.float32(3) * spread)
            for i in range(LANDMARKS):
                shape[i, 0] += amount * modes[mode, i, 0]
                shape[i, 1] += amount * modes[mode, i, 1]
    return shape


@kernel
def signed_distance(shape: np.ndarray) -> np.ndarray:
    """Each cell's distance (ROWS, COLUMNS) to the contour, positive inside, cut off at REACH."""
    squares = np.empty((ROWS, COLUMNS), np.float32)
    winding = np.zeros((ROWS, COLUMNS + 1), np.int32)
    for y in range(ROWS):
        for x in range(COLUMNS):
            squares[y, x] = REACH * REACH
    for i in range(LANDMARKS):
        x0, y0, x1, y1 = shape[i - 1, 0], shape[i - 1, 1], shape[i, 0], shape[i, 1]
        dx, dy = x1 - x0, y1 - y0
        inverse = np.float32(1) / (dx * dx + dy * dy + np.float32(1e-6))
        for y in range(
            max(int(min(y0, y1)) - REACH + 1, 0), min(int(max(y0, y1)) + REACH + 1, ROWS)
        ):
            down = np.float32(y) - y0
            for x in range(COLUMNS):
                across = np.float32(x) - x0
                along = min(max((across * dx + down * dy) * inverse, np.float32(0)), np.float32(1))
                u, v = across - along * dx, down - along * dy
                squares[y, x] = min(squares[y, x], u * u + v * v)
            if (y0 <= y) != (y1 <= y):
                crossing = min(max(int(x0 + down * dx / dy + 1), 0), COLUMNS)
                winding[y, crossing] += 1 if dy > 0 else -1
    for y in range(ROWS):
        for x in range(COLUMNS):
            winding[y, x + 1] += winding[y, x]
        for x in range(COLUMNS):
            squares[y, x] = np.sqrt(squares[y, x]) * np.float32(1 if winding[y, x] > 0 else -1)
    return squares

"""The disparity term."""

import numpy as np

from pedseg_ros.geometry.window import Box
from pedseg_ros.refinement.grid import COLUMNS, ROWS, kernel

BODY_DEPTH = 0.25
"""Standard deviation of a person's surface about their median depth, m."""
MATCHING_NOISE = 0.5
"""Standard deviation of a disparity, px."""
OUTLIERS = 0.05
"""The share of a person's disparities that are wrong."""
SPILL = 0.5
"""The share of the background by the outline that has the person's disparity: the road at their
feet, and the rim by which stereo matching fattens them."""
LEAST_KNOWN = 0.3
"""With a smaller share of the person matched, what is matched is often wrong."""
LARGEST = 4096.0


def sample_disparity(disparity: np.ndarray, window: Box) -> np.ndarray:
    """The disparity nearest to each cell, 0 where unknown. Blending would invent depths."""
    rows = window.top + np.arange(0.5, ROWS) * (window.height / ROWS)
    columns = window.left + np.arange(0.5, COLUMNS) * (window.width / COLUMNS)
    rows = np.minimum(np.maximum(rows, 0), disparity.shape[0] - 1).astype(np.intp)
    columns = np.minimum(np.maximum(columns, 0), disparity.shape[1] - 1).astype(np.intp)
    return np.fmin(np.fmax(disparity[rows[:, None], columns], 0), LARGEST, dtype=np.float32)


@kernel
def disparity_odds(
    disparity: np.ndarray, mask: np.ndarray, focal_baseline: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's log odds by disparity, and its closeness (0 to 1) to the median under `mask`.

    Where disparity is unknown they are 0 and -1. Person and background each mix a Gaussian round
    the median with a flat density, scaled so that another depth counts against a cell while the
    same depth proves nothing.
    """
    odds, close = np.zeros((ROWS, COLUMNS), np.float32), np.empty((ROWS, COLUMNS), np.float32)
    own = np.empty(ROWS * COLUMNS + 1, np.float32)
    size = known = 0
    for y in range(ROWS):
        for x in range(COLUMNS):
            close[y, x], own[known] = -1, disparity[y, x]
            size += mask[y, x]
            known += mask[y, x] & (disparity[y, x] > 0)
    if known <= LEAST_KNOWN * size:
        return odds, close
    median, step = np.float32(LARGEST / 2), np.float32(LARGEST / 4)
    while step > 0.01:
        below = 0
        for i in range(known):
            below += own[i] < median
        median, step = median + (step if 2 * below < known else -step), step * np.float32(0.5)
    variance = MATCHING_NOISE**2 + (BODY_DEPTH * median * median / focal_baseline) ** 2
    for y in range(ROWS):
        for x in range(COLUMNS):
            if disparity[y, x] > 0:
                exponent = np.float32(0.5 * (disparity[y, x] - median) ** 2 / variance)
                close[y, x], odds[y, x] = 0, np.log(OUTLIERS / (1 - SPILL))
                if exponent < 8:
                    close[y, x] = peak = np.exp(-exponent)
                    ratio = ((1 - OUTLIERS) * peak + OUTLIERS) / (SPILL * peak + 1 - SPILL)
                    odds[y, x] = np.log(np.float32(ratio))
    return odds, close

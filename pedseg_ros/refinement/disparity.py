"""The disparity term."""

import numpy as np

from pedseg_ros.geometry.window import Box
from pedseg_ros.refinement.grid import COLUMNS, ROWS

BODY_DEPTH = 0.25
"""Standard deviation of a person's surface about their median depth, m."""
MATCHING_NOISE = 0.5
"""Standard deviation of a disparity, px."""
OUTLIERS = 0.05
"""The share of a person's disparities that are wrong."""
FLAT_DENSITY = 0.1
"""The density of a disparity that is not the person's, relative to the Gaussian's peak."""
FEWEST_CELLS = 20


def sample_disparity(disparity: np.ndarray, window: Box) -> np.ndarray:
    """The disparity nearest to each cell, 0 where unknown. Blending would invent depths."""
    rows = window.top + (np.arange(ROWS) + 0.5) * (window.height / ROWS)
    columns = window.left + (np.arange(COLUMNS) + 0.5) * (window.width / COLUMNS)
    rows = np.minimum(np.maximum(rows, 0), disparity.shape[0] - 1).astype(np.intp)
    columns = np.minimum(np.maximum(columns, 0), disparity.shape[1] - 1).astype(np.intp)
    cells = disparity[rows[:, None], columns]
    return np.where((cells > 0) & (cells < np.inf), cells, 0).astype(np.float32)


def closeness(disparity: np.ndarray, mask: np.ndarray, focal_baseline: float) -> np.ndarray | None:
    """A Gaussian of peak 1 round the median disparity under `mask`; None if too few are known."""
    known = disparity[mask & (disparity > 0)]
    if len(known) < FEWEST_CELLS:
        return None
    median = float(np.partition(known, len(known) // 2)[len(known) // 2])
    variance = MATCHING_NOISE**2 + (BODY_DEPTH * median**2 / focal_baseline) ** 2
    return np.exp(np.maximum((disparity - median) ** 2 * (-0.5 / variance), -20))


def disparity_odds(disparity: np.ndarray, close: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Log odds (ROWS, COLUMNS) of each cell's disparity, and 0 where it is unknown.

    Person and background each mix the Gaussian with a flat density. The background's share of the
    Gaussian is measured row by row, so the road at the feet or a wall alongside says nothing.
    """
    known = disparity > 0
    behind = known & ~mask
    share = ((close * behind).sum(1) + 0.5) / (behind.sum(1, dtype=np.float32) + 1)
    share = np.minimum(share, 1 - OUTLIERS)[:, None]
    person = (1 - OUTLIERS) * close + OUTLIERS * FLAT_DENSITY
    return np.log(person / (share * close + (1 - share) * FLAT_DENSITY)) * known

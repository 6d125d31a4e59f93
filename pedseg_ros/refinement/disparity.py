"""The disparity term."""

import numpy as np

from pedseg_ros.geometry.window import GRID, Box
from pedseg_ros.refinement.grid import COLUMNS, ROWS

BODY_DEPTH = 0.25
"""Standard deviation of a person's surface about their median depth, m."""
MATCHING_NOISE = 0.5
"""Standard deviation of a disparity, px."""
OUTLIERS = 0.05
"""The share of a person's disparities that are wrong."""
FLAT_DENSITY = 0.1
"""The density of a disparity that is not the person's, relative to the Gaussian's peak."""
LEAST_KNOWN = 0.3
"""With a smaller share of the person matched, what is matched is often wrong."""


def sample_disparity(disparity: np.ndarray, window: Box) -> np.ndarray:
    """The disparity nearest to each cell, 0 where unknown. Blending would invent depths."""
    rows = window.top + np.arange(0.5, ROWS) * (window.height / ROWS)
    columns = window.left + np.arange(0.5, COLUMNS) * (window.width / COLUMNS)
    lines = disparity[np.minimum(np.maximum(rows, 0), len(disparity) - 1).astype(np.intp)]
    cells = lines.take(columns.astype(np.intp), axis=1, mode="clip")
    return np.where((cells > 0) & (cells < np.inf), cells, 0).astype(np.float32)


def disparity_odds(
    disparity: np.ndarray, mask: np.ndarray, focal_baseline: float
) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's log odds by disparity, and its closeness (0 to 1) to the median under `mask`.

    Where disparity is unknown they are 0 and -1. Person and background each mix a Gaussian round
    the median with a flat density. The background's share of the Gaussian is measured row by row,
    so that the road at the feet or a wall alongside says nothing.
    """
    known = disparity > 0
    own = disparity[mask & known]
    if len(own) <= LEAST_KNOWN * np.count_nonzero(mask):
        return np.zeros(GRID, np.float32), np.full(GRID, -1, np.float32)
    median = float(np.partition(own, len(own) // 2)[len(own) // 2])
    variance = MATCHING_NOISE**2 + (BODY_DEPTH * median**2 / float(focal_baseline)) ** 2
    close = np.exp(np.maximum((disparity - median) ** 2 * (-0.5 / variance), -20))
    behind = (known & ~mask).astype(np.float32)
    share = ((close * behind).sum(1) + 0.5) / (behind.sum(1) + 1)
    share = np.minimum(share, 1 - OUTLIERS)[:, None]
    person = (1 - OUTLIERS) * close + OUTLIERS * FLAT_DENSITY
    odds = np.log(person / (share * close + (1 - share) * FLAT_DENSITY))
    return odds * known, np.where(known, close, np.float32(-1))

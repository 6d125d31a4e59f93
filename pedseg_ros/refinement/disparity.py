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
SPILL = 0.5
"""The share of the background by the outline that has the person's disparity: the road at their
feet, and the rim by which stereo matching fattens them."""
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
    the median with a flat density, scaled so that another depth counts against a cell
    while the same depth proves nothing.
    """
    known = disparity > 0
    own = disparity[mask & known]
    if len(own) <= LEAST_KNOWN * np.count_nonzero(mask):
        return np.zeros(GRID, np.float32), np.full(GRID, -1, np.float32)
    median = float(np.partition(own, len(own) // 2)[len(own) // 2])
    variance = MATCHING_NOISE**2 + (BODY_DEPTH * median**2 / float(focal_baseline)) ** 2
    close = np.exp(np.maximum((disparity - median) ** 2 * (-0.5 / variance), -20))
    odds = np.log(((1 - OUTLIERS) * close + OUTLIERS) / (SPILL * close + (1 - SPILL)))
    return odds * known, np.where(known, close, np.float32(-1))

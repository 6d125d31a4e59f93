"""The shape prior for a detection that comes without a figure map."""

from functools import cache

import numpy as np

from pedseg_ros.geometry.window import GRID, Box, Patch

# From head to foot at even steps: the half width and the blur of the outline, as shares of the
# box's width, and how often the middle is filled.
_HALF_WIDTH = (0.05, 0.16, 0.31, 0.38, 0.40, 0.36, 0.31, 0.29, 0.28, 0.28, 0.25)
_BLUR = (0.07, 0.07, 0.07, 0.07, 0.07, 0.07, 0.08, 0.10, 0.12, 0.13, 0.14)
_FILLED = (0.6, 0.9, 0.97, 0.98, 0.98, 0.98, 0.95, 0.85, 0.72, 0.6, 0.3)
_TYPICAL = Box(0.0, 0.0, 0.38, 1.0)


@cache
def _mean_shape() -> np.ndarray:
    window = _TYPICAL.window()
    y = window.top + (np.arange(GRID[0])[:, None] + 0.5) / GRID[0] * window.height
    x = np.abs((np.arange(GRID[1]) + 0.5) / GRID[1] - 0.5) * window.width / _TYPICAL.width
    half_width, blur, filled = (
        np.interp(y, np.linspace(0, 1, len(profile)), profile)
        for profile in (_HALF_WIDTH, _BLUR, _FILLED)
    )
    in_box = (y > 0) & (y < 1) & (x < 0.5)
    return (in_box * filled / (1 + np.exp((x - half_width) / blur))).astype(np.float32)


def silhouette(box: Box) -> Patch:
    """The mean figure map of an upright person who fills `box`."""
    width = box.width * _TYPICAL.window().width / _TYPICAL.width
    return Patch(Box.around(*box.centre, width, box.window().height), _mean_shape())

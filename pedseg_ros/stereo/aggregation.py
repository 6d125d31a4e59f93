"""Path aggregation and the choice of disparity (Hirschmüller 2008), in one sweep up the image.

Images are those of `census.prepare`. Only one row of costs exists at a time, so the work stays
in the processor's cache.
"""

from typing import Any

import numpy as np
from numba import njit

from pedseg_ros.stereo.census import CELL, PLANES, RADIUS, SLACK, cell_costs, census_row
from pedseg_ros.stereo.lanes import (
    LANES,
    add,
    first_at_most,
    lane,
    load,
    lowest,
    minimum,
    shift,
    splat,
    store,
    subtract,
    where_less,
)

SUBPIXELS = 64
"""Steps to a pixel in the int16 disparities, where 0 is unknown."""
UNSEEN_COST = 11
"""Cost of a match outside the right image: above a true match's, below a false one's."""
FLAT_SLOPE = 8
"""Costs that rise by less than this from one level to the next say little about the fraction."""
RUN_UP = 12
"""Rows of cells below a band on which its upward path starts."""

_LEVELS = np.arange(LANES, dtype=np.uint8)
_PEAK = np.where(np.abs(np.arange(2 * LANES) - LANES) <= 1, 255, 0).astype(np.uint8)


@njit(nogil=True, cache=True, inline="always")
def _carried(path: Any, step: int, jump: int) -> Any:
    """What a path adds to the next cell's cost: equation 13 without its first term."""
    moved = add(minimum(shift(path, 1), shift(path, -1)), splat(step))
    return minimum(subtract(minimum(path, moved), splat(lowest(path))), splat(jump))


@njit(nogil=True, cache=True)
def _sweep_back(
    left: np.ndarray,
    right: np.ndarray,
    step: int,
    jumps: np.ndarray,
    upward: np.ndarray,
    costs: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Compute a row's costs, advance the upward path, and add the first path along the row."""
    width = left.shape[1] - SLACK
    path = splat(0)
    for cell in range(len(costs) - 1, -1, -1):
        x, at = CELL * cell, LANES * cell
        cost = cell_costs(left, right, x)
        if width - x < LANES:
            cost = where_less(load(_LEVELS, 0), splat(width - x), cost, splat(UNSEEN_COST))
        store(costs, at, cost)
        rising = add(cost, _carried(load(upward, at), step, jumps[1, cell]))
        store(upward, at, rising)
        carried = _carried(path, step, jumps[0, cell + 1])
        path = add(cost, carried)
        store(sums, at, add(rising, carried))


@njit(nogil=True, cache=True)
def _sweep_forth(
    costs: np.ndarray,
    sums: np.ndarray,
    step: int,
    jumps: np.ndarray,
    uniqueness: int,
    winners: np.ndarray,
    right_winners: np.ndarray,
) -> None:
    """Add the last path, and pick the level of each left cell (0 if not unique) and right pixel."""
    path, right_costs, right_levels = splat(0), splat(255), splat(0)
    for cell in range(len(costs)):
        at = LANES * cell
        path = add(load(costs, at), _carried(path, step, jumps[0, cell]))
        total = add(load(sums, at), path)
        best = lowest(total)
        level = first_at_most(total, splat(best))
        others = add(total, load(_PEAK, LANES - level))
        limit = min(best + best * uniqueness // 100, 255)
        winners[cell] = level if first_at_most(others, splat(limit)) == LANES else 0
        # Lane d follows the right pixel that this cell meets at level d.
        right_levels = where_less(total, right_costs, load(_LEVELS, 0), right_levels)
        right_winners[CELL * cell] = lane(right_levels, 0)
        right_winners[CELL * cell + 1] = lane(right_levels, 1)
        right_levels = shift(right_levels, 2)
        right_costs = shift(minimum(total, right_costs), 2)


@njit(nogil=True, cache=True, error_model="numpy")
def _refine(
    costs: np.ndarray, winners: np.ndarray, right_winners: np.ndarray, width: int, out: np.ndarray
) -> None:
    """Check each winner against the right view's, and give it its fraction of a pixel."""
    last = len(costs) - 1
    for cell in range(last + 1):
        level = np.int64(winners[cell])
        x = CELL * cell + level
        out[cell] = 0
        if level == 0 or level == LANES - 1 or x >= width - 1:
            continue
        if abs(right_winners[x] - level) > CELL:  # a right pixel only meets every other level
            continue
        # A V through the raw costs: the paths' penalties would pull towards whole pixels.
        below = at = above = 0
        for other in (max(cell - 1, 0), cell, min(cell + 1, last)):
            below += costs[other, level - 1]
            at += costs[other, level]
            above += costs[other, level + 1]
        slope = np.float32(max(below - at, above - at, FLAT_SLOPE))
        fraction = np.float32((below - above) * (SUBPIXELS // 2)) / slope
        reach = np.float32(0.75 * SUBPIXELS)
        out[cell] = int(level * SUBPIXELS + 0.5 + min(max(fraction, -reach), reach))


@njit(nogil=True, cache=True)
def match_band(
    left: np.ndarray,
    right: np.ndarray,
    width: int,
    top: int,
    bottom: int,
    step: int,
    jump_by_contrast: np.ndarray,
    uniqueness: int,
    out: np.ndarray,
) -> None:
    """Write the disparities of the rows of cells from `top` to `bottom` into `out` (int16).

    `step` is P1, `jump_by_contrast` (256, uint8) is P2 for each difference in grey between two
    cells, and `uniqueness` is in percent.
    """
    rows, cells = out.shape
    planes = np.zeros((2, PLANES, width + SLACK), np.uint8)
    upward, costs = np.zeros((cells, LANES), np.uint8), np.zeros((cells, LANES), np.uint8)
    sums, jumps = np.zeros((cells, LANES), np.uint8), np.zeros((2, cells + 1), np.uint8)
    winners, right_winners = np.zeros(cells, np.uint8), np.zeros(CELL * cells, np.uint8)
    for row in range(min(bottom + RUN_UP, rows) - 1, top - 1, -1):
        census_row(left, row, planes[0])
        census_row(right, row, planes[1])
        y = CELL * row + RADIUS
        for cell in range(cells):
            x = CELL * cell + RADIUS
            grey = np.int64(left[y, x])
            jumps[0, cell] = jump_by_contrast[abs(grey - left[y, x - CELL])]
            jumps[1, cell] = jump_by_contrast[abs(grey - left[y + CELL, x])]
        _sweep_back(planes[0], planes[1], step, jumps, upward, costs, sums)
        if row < bottom:
            _sweep_forth(costs, sums, step, jumps, uniqueness, winners, right_winners)
            _refine(costs, winners, right_winners, width, out[row])

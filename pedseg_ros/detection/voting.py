"""Hough voting, and the peaks of the Hough space."""

import numpy as np
from numba import njit

from pedseg_ros.detection.forest import BALLOT, REACH, SKIPPED, SPAN

ROWS, COLUMNS = REACH
_VOTES = BALLOT[0] * BALLOT[1]


@njit(nogil=True, cache=True)
def cast_votes(leaves: np.ndarray, weights: np.ndarray, space: np.ndarray) -> None:
    """Add every patch's votes to `space`, which is larger than `leaves` by BALLOT.

    The votes for patch (r, c) as the centre gather at (r, c) + REACH.
    """
    rows, columns, trees = leaves.shape
    ballots = weights.reshape(trees, -1, _VOTES)
    summed = np.zeros((columns, _VOTES), np.int16)
    for r in range(rows):
        for c in range(columns):
            total = summed[c]
            for v in range(_VOTES):
                total[v] = 0
            if leaves[r, c, trees - 1] != SKIPPED:
                for t in range(0, trees, 4):
                    a, b = ballots[t, leaves[r, c, t]], ballots[t + 1, leaves[r, c, t + 1]]
                    d, e = ballots[t + 2, leaves[r, c, t + 2]], ballots[t + 3, leaves[r, c, t + 3]]
                    for v in range(_VOTES):
                        total[v] += (
                            np.int16(a[v]) + np.int16(b[v]) + np.int16(d[v]) + np.int16(e[v])
                        )
        for c in range(columns):
            if leaves[r, c, trees - 1] != SKIPPED:
                for y in range(SPAN[0]):
                    line, part = space[r + y, c:], summed[c, y * BALLOT[1] :]
                    for x in range(BALLOT[1]):
                        line[x] += part[x]


@njit(nogil=True, cache=True, error_model="numpy")
def find_peaks(space: np.ndarray, floor: float, peaks: np.ndarray) -> int:
    """Write each local maximum over `floor` as (row, column, height); return their number.

    Row and column count patches, and a parabola places them between two.
    """
    found = 0
    for r in range(1, space.shape[0] - 1):
        for c in range(1, space.shape[1] - 1):
            top = space[r, c]
            if top <= floor:
                continue
            up, down, left, right = (
                space[r - 1, c],
                space[r + 1, c],
                space[r, c - 1],
                space[r, c + 1],
            )
            before = max(up, left, space[r - 1, c - 1], space[r - 1, c + 1])
            if top > before and top >= max(down, right, space[r + 1, c - 1], space[r + 1, c + 1]):
                peaks[found, 0] = r - ROWS + 0.499 * (down - up) / (2 * top - up - down)
                peaks[found, 1] = c - COLUMNS + 0.499 * (right - left) / (2 * top - left - right)
                peaks[found, 2] = top
                found += 1
    return found

"""Hough voting, its peaks, and the back-projection of a peak's votes (Horbert, section 4)."""

import numpy as np
from numba import njit

from pedseg_ros.detection.forest import BALLOT, MAP, REACH, SEGMENT, SKIPPED, SPAN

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


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def back_project(
    leaves: np.ndarray,
    row: int,
    column: int,
    shares: np.ndarray,
    labels: np.ndarray,
    segments: np.ndarray,
    figure: np.ndarray,
) -> None:
    """Fill `figure` (MAP, zeros) with the weighted mean of the votes' labels: equation 18.

    That is the figure map over the sum of both maps, so the ground map is one minus it.
    """
    rows, columns, trees = leaves.shape
    total = np.zeros(MAP, np.float32)
    label = np.zeros(SEGMENT * SEGMENT, np.float32)
    for i in range(max(ROWS - row, 0), min(SPAN[0], rows + ROWS - row)):
        for j in range(max(COLUMNS - column, 0), min(SPAN[1], columns + COLUMNS - column)):
            own = leaves[row + i - ROWS, column + j - COLUMNS]
            if own[trees - 1] == SKIPPED:
                continue
            weight = np.float32(0)
            for t in range(trees):
                share, segment = (
                    np.float32(shares[t, own[t], i, j]),
                    segments[labels[t, own[t], i, j]],
                )
                weight += share
                for n in range(SEGMENT * SEGMENT):
                    label[n] += share * segment[n]
            for y in range(SEGMENT):
                for x in range(SEGMENT):
                    figure[2 * i + y, 2 * j + x] += label[y * SEGMENT + x]
                    total[2 * i + y, 2 * j + x] += weight
                    label[y * SEGMENT + x] = 0
    for y in range(MAP[0]):
        for x in range(MAP[1]):
            figure[y, x] /= total[y, x] + 1

"""SLIC superpixels on a regular lattice of seeds."""

import numpy as np

from pedseg_ros.refinement.grid import COLUMNS, ROWS, kernel

STEP = 4
SEED_ROWS, SEED_COLUMNS = ROWS // STEP, COLUMNS // STEP
SUPERPIXELS = SEED_ROWS * SEED_COLUMNS
COMPACTNESS = 3.0
"""The colour difference that counts as much as one cell of distance."""
ITERATIONS = 2


@kernel
def superpixels(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cluster `lab` (3, ROWS, COLUMNS). Each cell joins one of the four seeds round it.

    Returns labels (ROWS, COLUMNS) and centres (6, SUPERPIXELS): L, a, b, column, row and size.
    """
    labels = np.empty((ROWS, COLUMNS), np.uint16)
    centres = np.zeros((6, SUPERPIXELS), np.float32)
    spread = np.empty((5, 2, SEED_ROWS, COLUMNS), np.float32)
    seeds = np.empty((2, COLUMNS), np.uint16)
    least = np.empty(COLUMNS, np.float32)
    for side in range(2):
        for x in range(COLUMNS):
            seeds[side, x] = min(max((x + STEP // 2) // STEP - 1 + side, 0), SEED_COLUMNS - 1)
    for y in range(ROWS):
        for x in range(COLUMNS):
            labels[y, x] = y // STEP * SEED_COLUMNS + x // STEP
    for iteration in range(ITERATIONS + 1):
        sums = np.zeros((SUPERPIXELS, 6), np.float32)
        for y in range(ROWS):
            for x in range(COLUMNS):
                label = labels[y, x]
                for channel in range(3):
                    sums[label, channel] += lab[channel, y, x]
                sums[label, 3] += np.float32(x)
                sums[label, 4] += np.float32(y)
                sums[label, 5] += np.float32(1)
        for index in range(SUPERPIXELS):
            centres[5, index] = sums[index, 5]
            if sums[index, 5] > 0:
                for channel in range(5):
                    centres[channel, index] = sums[index, channel] / sums[index, 5]
        if iteration == ITERATIONS:
            break
        # Repeating each centre under the columns that it competes for lets the rows vectorise.
        for channel in range(5):
            for side in range(2):
                for row in range(SEED_ROWS):
                    for x in range(COLUMNS):
                        seed = np.uint64(row * SEED_COLUMNS + seeds[side, x])
                        spread[channel, side, row, x] = centres[channel, seed]
        for y in range(ROWS):
            for x in range(COLUMNS):
                least[x] = 1e30
            for corner in range(4):
                side = corner & 1
                row = min(max((y + STEP // 2) // STEP - 1 + (corner >> 1), 0), SEED_ROWS - 1)
                for x in range(COLUMNS):
                    dl = lab[0, y, x] - spread[0, side, row, x]
                    da = lab[1, y, x] - spread[1, side, row, x]
                    db = lab[2, y, x] - spread[2, side, row, x]
                    dx = np.float32(x) - spread[3, side, row, x]
                    dy = np.float32(y) - spread[4, side, row, x]
                    cost = dl * dl + da * da + db * db
                    cost += np.float32(COMPACTNESS**2) * (dx * dx + dy * dy)
                    label, held = np.uint16(row * SEED_COLUMNS + seeds[side, x]), labels[y, x]
                    labels[y, x] = label if cost < least[x] else held
                    least[x] = min(cost, least[x])
    return labels, centres

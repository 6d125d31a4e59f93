"""The boosted decision trees' unary term."""

import numpy as np

from pedseg_ros.refinement.grid import COLUMNS, ROWS, kernel
from pedseg_ros.refinement.superpixels import SUPERPIXELS

DEPTH = 6
SPLITS = 2**DEPTH - 1


@kernel
def tree_odds(
    features: np.ndarray,
    labels: np.ndarray,
    tested: np.ndarray,
    thresholds: np.ndarray,
    leaves: np.ndarray,
) -> np.ndarray:
    """The log odds (ROWS, COLUMNS) that each cell's superpixel is on the person.

    The trees are complete: node n goes on to 2n + 2 if feature `tested[tree, n]` exceeds
    `thresholds[tree, n]`, else to 2n + 1.
    """
    sums = np.zeros(SUPERPIXELS, np.float32)
    nodes = np.empty(SUPERPIXELS, np.uint8)
    for tree in range(len(leaves)):
        for index in range(SUPERPIXELS):
            nodes[index] = 1 + (features[tested[tree, 0], index] > thresholds[tree, 0])
        for _ in range(DEPTH - 1):
            for index in range(SUPERPIXELS):
                node = nodes[index]
                above = features[tested[tree, node], index] > thresholds[tree, node]
                nodes[index] = 2 * node + 1 + above
        for index in range(SUPERPIXELS):
            sums[index] += leaves[tree, np.uint8(nodes[index] - SPLITS)]
    odds = np.empty((ROWS, COLUMNS), np.float32)
    for y in range(ROWS):
        for x in range(COLUMNS):
            odds[y, x] = sums[labels[y, x]]
    return odds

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
    `thresholds[tree, n]`, else to 2n + 1. Features and thresholds are bytes.
    """
    sums = np.zeros(SUPERPIXELS, np.float32)
    nodes = np.empty(SUPERPIXELS, np.uint8)
    for tree in range(len(leaves)):
        for index in range(SUPERPIXELS):
            nodes[index] = 0
        # Every split tests all superpixels: on bytes, whole vectors of them, that beats descending.
        for split in range(SPLITS):
            feature, threshold = tested[tree, split], thresholds[tree, split]
            here, low, high = np.uint8(split), np.uint8(2 * split + 1), np.uint8(2 * split + 2)
            for index in range(SUPERPIXELS):
                child, node = high if features[feature, index] > threshold else low, nodes[index]
                nodes[index] = child if node == here else node
        for index in range(SUPERPIXELS):
            sums[index] += leaves[tree, np.uint8(nodes[index] - SPLITS)]
    odds = np.empty((ROWS, COLUMNS), np.float32)
    for y in range(ROWS):
        for x in range(COLUMNS):
            odds[y, x] = sums[labels[y, x]]
    return odds

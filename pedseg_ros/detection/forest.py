"""The class-specific Hough forest (Gall and Lempitsky 2009): its arrays and its traversal."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from pedseg_ros.detection.channels import CHANNELS

PERSON = 16
"""A person's height in cells, at the scale at which the forest finds them."""

PATCH = 8
"""Cells on a side of a patch. Patch (r, c) is centred on the top left corner of cell (r, c)."""

REACH = (7, 3)
"""The most rows and columns between a patch and the centre that it votes for."""

SPAN = (2 * REACH[0] + 1, 2 * REACH[1] + 1)
"""Rows and columns of the patches that vote for one centre."""

BALLOT = (SPAN[0] + 1, SPAN[1] + 1)
"""A leaf's votes, one for each offset from -REACH to REACH, padded to whole vectors."""

SEGMENT = 2 * PATCH
"""Samples on a side of a vote's figure-ground label."""

MAP = (2 * (2 * REACH[0] + PATCH), 2 * (2 * REACH[1] + PATCH))
"""Rows and columns of a back-projected map, at two samples a cell, centred on the peak."""

PATCH_BYTES = PATCH * PATCH * CHANNELS
SKIPPED = 0xFFFF
"""The leaf of a patch that was not searched, or that the cascade dropped."""

_WORDS = CHANNELS // 4


@dataclass(frozen=True, eq=False)
class Forest:
    """Complete binary trees, whose node n has the children 2n and 2n + 1; the root is 1.

    A patch is a flat array of (column, row, channel). `shares` and `labels` are indexed by the
    patch's place in SPAN, and `weights` by its offset to the centre, which is that mirrored.
    """

    tests: np.ndarray  # (trees, leaves) uint32, from `pack_test`
    purity: np.ndarray  # (trees, leaves) float32: the probability that a patch is on a person
    floors: np.ndarray  # (trees,) float32: the summed purity that a patch needs after each tree
    weights: np.ndarray  # (trees, leaves, *BALLOT) int8: what each vote adds to the Hough space
    calibration: np.ndarray  # (3,): a peak's logit is this times (votes, 1, log(height / 100 px))
    shares: np.ndarray  # (trees, leaves, *SPAN) uint8: a vote's probability, w in equation 18
    silhouette: np.ndarray  # (*MAP) float32: the mean person
    labels: np.ndarray  # (trees, leaves, *SPAN) uint16: a vote's row of `segments`
    segments: np.ndarray  # (n, SEGMENT**2) float32: Seg(v) of equation 18, less the silhouette
    box_steps: np.ndarray  # (trees, leaves, 5, SPAN[1], 5) int8: a vote on the box, by row band
    box_scale: np.ndarray  # (2, 5): the unit of those steps, and the box without any

    def __post_init__(self) -> None:
        """The kernels check no bounds, so a damaged file must be refused here."""
        trees, leaves = self.tests.shape
        fits = (
            leaves & (leaves - 1) == 0
            and leaves < SKIPPED
            and trees % 4 == 0
            and self.purity.shape == (trees, leaves)
            and self.floors.shape == (trees,)
            and self.weights.shape == (trees, leaves, *BALLOT)
            and self.calibration.shape == (3,)
            and self.shares.shape == self.labels.shape == (trees, leaves, *SPAN)
            and self.silhouette.shape == MAP
            and self.segments.shape[1:] == (SEGMENT**2,)
            and self.labels.max() < len(self.segments)
            and self.box_steps.shape == (trees, leaves, 5, SPAN[1], 5)
            and self.box_scale.shape == (2, 5)
            and max((self.tests & 1023).max(), (self.tests >> 10 & 1023).max()) < PATCH_BYTES
        )
        if not fits:
            raise ValueError("the forest's arrays do not fit together")

    def height_prior(self, height: float, image_height: int) -> float:
        """What a peak's height in pixels adds to its logit. Small false alarms are commoner."""
        return float(self.calibration[2] * math.log(min(height, image_height) / 100))


@njit(cache=True)
def pack_test(first: int, second: int, threshold: int) -> int:
    """The test `patch[first] - patch[second] > threshold`, which sends a patch to 2n + 1."""
    return first | second << 10 | (threshold + 256) << 20


@njit(nogil=True, cache=True)
def find_leaves(
    channels: np.ndarray,
    wanted: np.ndarray,
    tests: np.ndarray,
    purity: np.ndarray,
    floors: np.ndarray,
    leaves: np.ndarray,
) -> None:
    """Fill `leaves` (rows, columns, trees) for the `wanted` patches of `channels`.

    A row of patches descends a tree together, a level at a time, so that no step waits for the
    one before it and none branches. Beyond the image, its edge cells repeat.
    """
    rows, columns, trees = leaves.shape
    count = tests.shape[1]
    words = channels.reshape(rows, columns * CHANNELS).view(np.uint32)
    band = np.empty((columns + PATCH, PATCH, _WORDS), np.uint32)
    patches = band.reshape(-1).view(np.uint8)
    column, node = np.empty(columns, np.uint32), np.empty(columns, np.uint32)
    total = np.empty(columns, np.float32)
    for r in range(rows):
        alive = 0
        for c in range(columns):
            leaves[r, c, trees - 1] = SKIPPED
            column[alive], total[alive] = c, 0
            alive += wanted[r, c]
        if alive == 0:
            continue
        for y in range(PATCH):
            source = words[min(max(r + y - PATCH // 2, 0), rows - 1)]
            for x in range(columns + PATCH):
                at = min(max(x - PATCH // 2, 0), columns - 1) * _WORDS
                for k in range(_WORDS):
                    band[x, y, k] = source[np.uint64(at + k)]
        for t in range(trees):
            tree = tests[t]
            for n in range(alive):
                node[n] = 1
            level = 1
            while level < count:
                for n in range(alive):
                    test, start = np.int64(tree[node[n]]), np.int64(column[n]) * PATCH * CHANNELS
                    first = np.int64(patches[np.uint64(start + (test & 1023))])
                    second = np.int64(patches[np.uint64(start + (test >> 10 & 1023))])
                    node[n] = 2 * np.int64(node[n]) + (first - second + 256 > test >> 20)
                level *= 2
            kept = np.uint64(0)
            for n in range(alive):
                leaf = np.uint64(np.int64(node[n]) - count)
                leaves[r, column[n], t] = leaf
                summed = total[n] + purity[t, leaf]
                column[kept], total[kept] = column[n], summed
                kept += np.uint64(summed >= floors[t])
            alive = int(np.int64(kept))

"""Fits the weights of the forest's votes."""

from dataclasses import replace

import numpy as np
from numba import njit

from pedseg_ros.detection.forest import BALLOT, SKIPPED, SPAN, Forest
from pedseg_ros.training.sheets import Sheets

_RATES = (0.008, 0.008, 0.004, 0.002)  # one for each pass over the sheets
_NEIGHBOUR = 0.5  # of a step, for the votes one row up and down
_DROPOUT = 0.3  # share of the patches left out of a step, as if hidden


@njit(nogil=True, cache=True, fastmath=True)
def _descend(
    leaves: np.ndarray, people: int, weights: np.ndarray, bias: float, rate: float, seed: int
) -> None:
    """A pass of logistic regression; the first `people` of `leaves` (n, *SPAN, trees) are people.

    `weights` is (SPAN[1], trees, leaves, SPAN[0] + 2), with a spare row at either end.
    """
    np.random.seed(seed)
    trees = leaves.shape[3]
    used = np.empty(SPAN, np.bool_)
    for n in np.random.permutation(len(leaves)):
        total = 0.0
        for r in range(SPAN[0]):
            for c in range(SPAN[1]):
                used[r, c] = leaves[n, r, c, -1] != SKIPPED and np.random.random() > _DROPOUT
                for t in range(trees if used[r, c] else 0):
                    total += weights[c, t, leaves[n, r, c, t], r + 1]
        error = (n < people) - 1 / (1 + np.exp(-bias - total / (1 - _DROPOUT)))
        if abs(error) < 0.005:
            continue
        for r in range(SPAN[0]):
            for c in range(SPAN[1]):
                for t in range(trees if used[r, c] else 0):
                    column = weights[c, t, leaves[n, r, c, t]]
                    column[r] += rate * error * _NEIGHBOUR
                    column[r + 1] += rate * error
                    column[r + 2] += rate * error * _NEIGHBOUR


def _by_place(forest: Forest) -> np.ndarray:
    """The votes' logits (trees, leaves, *SPAN), by the patch's place rather than its offset."""
    return np.flip(forest.weights[..., : SPAN[0], : SPAN[1]], (2, 3)) * forest.calibration[0]


def centre_logits(forest: Forest, sheets: Sheets) -> np.ndarray:
    """The forest's logit at the centre of each sheet."""
    leaves, weights = sheets.voters(forest), _by_place(forest).astype(np.float32)
    rows, columns = np.indices(SPAN)
    alive = leaves[..., -1] != SKIPPED
    logits = np.full(len(sheets), forest.calibration[1])
    for tree, own in enumerate(weights):
        logits += (own[leaves[..., tree] * alive, rows, columns] * alive).sum((1, 2))
    return logits


def with_fitted_weights(
    forest: Forest, people: Sheets, others: Sheets, random: np.random.Generator
) -> Forest:
    """Adjust the votes so that their sum tells people from others (after Maji and Malik 2009)."""
    leaves = np.concatenate([people.voters(forest), others.voters(forest)])
    logits = np.pad(_by_place(forest).transpose(3, 0, 1, 2), [(0, 0)] * 3 + [(1, 1)])
    logits = np.ascontiguousarray(logits, np.float32)
    bias = forest.calibration[1]
    for rate in _RATES:
        _descend(leaves, len(people), logits, bias, rate, random.integers(2**31))
    unit = max(np.abs(logits).max(), 1e-6) / 127
    weights = np.zeros((*forest.tests.shape, *BALLOT), np.int8)
    by_offset = np.flip(logits[..., 1:-1].transpose(1, 2, 3, 0), (2, 3))
    weights[..., : SPAN[0], : SPAN[1]] = np.round(by_offset / unit)
    return replace(forest, weights=weights, calibration=np.array([unit, bias, 0.0]))

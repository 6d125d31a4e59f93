"""The four Lab histograms of a person and their background (equations 11, 12 and 14)."""

from functools import cache

import cv2
import numpy as np
from numpy import float32 as f32

from pedseg_ros.tracking.kernel import kernel
from pedseg_ros.tracking.level_set import CELLS, heaviside, mix

_CHROMA_SPAN = 40
"""The bins cover a and b this far from grey. Street colours rarely go further."""


@cache
def _bin_table(bins: int) -> np.ndarray:
    """What each 8-bit value of L, a and b adds to a colour's bin number."""
    values = np.arange(256) + 0.5
    chroma = np.clip((values - 128.5) / (2 * _CHROMA_SPAN) + 0.5, 0, 0.999)
    steps = (np.stack([values / 256, chroma, chroma]) * bins).astype(np.uint16)
    return steps * np.array([[bins * bins], [bins], [1]], np.uint16)


@kernel
def _look_up(lab: np.ndarray, table: np.ndarray) -> np.ndarray:
    colours = np.empty(len(lab), np.uint16)
    for i in range(len(lab)):
        colours[i] = table[0, lab[i, 0]] + table[1, lab[i, 1]] + table[2, lab[i, 2]]
    return colours


def colour_bins(image: np.ndarray, bins: int) -> np.ndarray:
    """The Lab bin, below `bins ** 3`, of each pixel of a BGR image, row by row."""
    return _look_up(cv2.cvtColor(image, cv2.COLOR_BGR2Lab).reshape(-1, 3), _bin_table(bins))


@kernel
def adapt(
    histograms: np.ndarray,
    colours: np.ndarray,
    phi: np.ndarray,
    visible: np.ndarray,
    epsilon: f32,
    person_rate: f32,
    background_rate: f32,
) -> None:
    """Move `histograms` (4, bins) towards the colours of the visible cells of each region.

    A rate of 1 rebuilds them. Otherwise a region adapts as much less as it is hidden.
    """
    weights, counts = np.empty((4, CELLS), f32), np.zeros(histograms.shape, f32)
    for k in range(4):
        line, weight, count, histogram = phi[1 + k // 2], weights[k], counts[k], histograms[k]
        side, half = f32(1 if k < 2 else -1), f32(1 if k % 2 == 0 else -1)
        area = seen = f32(1e-3)
        for i in range(CELLS):
            share = heaviside(side * phi[0, i], epsilon) * heaviside(half * line[i], epsilon)
            weight[i] = share * visible[i]
            area += share
            seen += weight[i]
        for i in range(CELLS):
            if weight[i] > 0:
                count[colours[i]] += weight[i]
        rate = person_rate if k < 2 else background_rate
        rate = rate if rate >= 1 else rate * seen / area
        for j in range(len(count)):
            histogram[j] = mix(rate, count[j] / seen, histogram[j])


@kernel
def posteriors(
    histograms: np.ndarray,
    colours: np.ndarray,
    figure: np.ndarray,
    visible: np.ndarray,
    colour_doubt: f32,
    map_doubt: f32,
    regions: np.ndarray,
) -> None:
    """Fill `regions` (4, cells) with equation 14. The colour of a hidden cell says nothing.

    The denominator is the same for a cell's four regions and cancels in every gradient, so
    the plain sum stands in for it. The doubts are floors under the two factors, so that neither
    can rule a region out.
    """
    shares = np.empty(histograms.shape, f32)
    for k in range(4):
        for j in range(histograms.shape[1]):
            total = histograms[0, j] + histograms[1, j] + histograms[2, j] + histograms[3, j]
            shares[k, j] = (histograms[k, j] + f32(1e-5)) / (total + f32(4e-5)) + colour_doubt
    for k in range(4):
        region, share = regions[k], shares[k]
        for i in range(CELLS):
            region[i] = share[colours[i]]
        for i in range(CELLS):
            shape = (figure[i] if k < 2 else f32(1) - figure[i]) + map_doubt
            region[i] = mix(visible[i], region[i], f32(0.25) + colour_doubt) * shape

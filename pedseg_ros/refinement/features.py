"""What the boosted trees know of each superpixel: dense SIFT, textons, and its place."""

import numpy as np

from pedseg_ros.refinement.filters import RESPONSES, responses
from pedseg_ros.refinement.grid import CELLS, COLUMNS, ROWS, kernel
from pedseg_ros.refinement.superpixels import (
    SEED_COLUMNS,
    SEED_ROWS,
    STEP,
    SUPERPIXELS,
    superpixels,
)

SIFT = 128
TEXTONS = 16
LAYOUT = 14
FEATURES = SIFT + TEXTONS + LAYOUT
SIFT_FLOOR = 60.0
"""Added to a descriptor's norm, so that noise on a flat patch is not blown up."""


@kernel
def describe(
    lab: np.ndarray,
    gradient: np.ndarray,
    aspect: float,
    textons: np.ndarray,
    silhouette: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Superpixel labels (ROWS, COLUMNS) and their features (FEATURES, SUPERPIXELS), as bytes."""
    labels, centres = superpixels(lab)
    features = np.zeros((FEATURES, SUPERPIXELS), np.float32)
    dense_sift(gradient, features[:SIFT])
    texton_histograms(responses(lab), textons, labels, centres, features[SIFT:-LAYOUT])
    layout(centres, silhouette, aspect, features[-LAYOUT:])
    levels = np.empty((FEATURES, SUPERPIXELS), np.uint8)
    for feature in range(FEATURES):
        for index in range(SUPERPIXELS):
            level = np.float32(255) * features[feature, index] + np.float32(0.5)
            levels[feature, index] = np.int32(min(max(level, np.float32(0)), np.float32(255)))
    return labels, levels


@kernel
def dense_sift(gradient: np.ndarray, out: np.ndarray) -> None:
    """Write 4x4 bins of 8 orientations round each seed into `out` (SIFT, SUPERPIXELS).

    Neighbouring descriptors share their bins, which have flat windows. A gradient is split
    between the axis and the diagonal on either side of it, which needs no arctangent.
    """
    bins = np.zeros((8, SEED_ROWS + 3, SEED_COLUMNS + 3), np.float32)
    for y in range(ROWS):
        row = (y + STEP // 2) // STEP + 1
        for x in range(COLUMNS):
            column = (x + STEP // 2) // STEP + 1
            gx, gy = gradient[0, y, x], gradient[1, y, x]
            wide, left, up = abs(gx) > abs(gy), gx < 0, gy < 0
            axis = wide * 4 * left + (1 - wide) * (2 + 4 * up)
            diagonal = 1 + 4 * up + 2 * (left ^ up)
            bins[np.uint64(axis), row, column] += abs(abs(gx) - abs(gy))
            bins[np.uint64(diagonal), row, column] += np.float32(2**0.5) * min(abs(gx), abs(gy))
    scale = np.zeros(SUPERPIXELS, np.float32)
    for feature in range(SIFT):
        down, across, turn = feature >> 5, (feature >> 3) & 3, feature & 7
        for row in range(SEED_ROWS):
            for column in range(SEED_COLUMNS):
                out[feature, row * SEED_COLUMNS + column] = bins[turn, row + down, column + across]
        for index in range(SUPERPIXELS):
            scale[index] += out[feature, index] * out[feature, index]
    for index in range(SUPERPIXELS):
        scale[index] = 1 / (np.sqrt(scale[index]) + SIFT_FLOOR)
    for feature in range(SIFT):
        for index in range(SUPERPIXELS):
            out[feature, index] *= scale[index]


@kernel
def texton_histograms(
    bank: np.ndarray, textons: np.ndarray, labels: np.ndarray, centres: np.ndarray, out: np.ndarray
) -> None:
    """Add the share of each superpixel that is nearest to each texton to `out`."""
    least = np.empty(CELLS, np.float32)
    nearest = np.zeros(CELLS, np.uint32)
    for cell in range(CELLS):
        least[cell] = 1e30
    for texton in range(TEXTONS):
        for cell in range(CELLS):
            cost = np.float32(0)
            for response in range(RESPONSES):
                offset = bank[response, cell] - textons[texton, response]
                cost += offset * offset
            held = nearest[cell]
            nearest[cell] = np.uint32(texton) if cost < least[cell] else held
            least[cell] = min(cost, least[cell])
    for y in range(ROWS):
        for x in range(COLUMNS):
            out[nearest[y * COLUMNS + x], labels[y, x]] += np.float32(1) / centres[5, labels[y, x]]


@kernel
def layout(centres: np.ndarray, silhouette: np.ndarray, aspect: float, out: np.ndarray) -> None:
    """Write where each superpixel lies, and where those that look like it lie, into `out`.

    The rows, each scaled to about 0 to 1, are L, a, b, column, row, the window's aspect and the
    mean silhouette there; then over similar superpixels, their amount and mean silhouette in the
    whole crop, at the same height and nearby, and their mean offset from the middle.
    """
    prior = np.empty(SUPERPIXELS, np.float32)
    for i in range(SUPERPIXELS):
        prior[i] = silhouette[int(centres[4, i] + 0.5), int(centres[3, i] + 0.5)]
        for channel in range(5):
            out[channel, i] = centres[channel, i] / (255, 255, 255, COLUMNS, ROWS)[channel]
        out[1, i], out[2, i] = out[1, i] + 0.5, out[2, i] + 0.5
        out[5, i], out[6, i] = 0.7 + 0.4 * aspect, prior[i]
    one = np.float32(1)
    for i in range(SUPERPIXELS):
        whole = level = near = in_whole = in_level = in_near = aside = np.float32(1e-6)
        for j in range(SUPERPIXELS):
            dl = (centres[0, i] - centres[0, j]) * np.float32(1 / 60)
            da = (centres[1, i] - centres[1, j]) * np.float32(1 / 26)
            db = (centres[2, i] - centres[2, j]) * np.float32(1 / 26)
            dx = (centres[3, i] - centres[3, j]) * np.float32(1 / 16)
            dy = (centres[4, i] - centres[4, j]) * np.float32(1 / 20)
            alike = max(one - dl * dl - da * da - db * db, np.float32(0))
            alike *= alike
            alike *= alike * centres[5, j]
            beside = alike * max(one - dy * dy, np.float32(0))
            close = beside * max(one - dx * dx - dy * dy, np.float32(0))
            whole, in_whole = whole + alike, in_whole + alike * prior[j]
            level, in_level = level + beside, in_level + beside * prior[j]
            near, in_near = near + close, in_near + close * prior[j]
            aside += beside * abs(centres[3, j] - np.float32((COLUMNS - 1) / 2))
        out[7, i], out[8, i], out[9, i] = (
            whole / (whole + 400),
            level / (level + 150),
            near / (near + 80),
        )
        out[10, i], out[11, i], out[12, i] = in_whole / whole, in_level / level, in_near / near
        out[13, i] = aside / level / (COLUMNS / 2)

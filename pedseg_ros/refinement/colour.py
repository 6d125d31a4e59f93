"""The colour term: a Gaussian mixture for the person and one for the background."""

import numpy as np

from pedseg_ros.refinement.grid import CELLS, COLUMNS, ROWS, kernel

BANDS = 4
COMPONENTS = 2 * BANDS
COLOUR_NOISE = 6.0
"""Added to each component's colour variances."""
ROW_NOISE = 40.0
"""Added to each component's variance in height, in cells squared."""
LIMIT = 4.0
"""The most log odds that colour may give a cell."""


@kernel
def fit_components(points: np.ndarray, count: np.int64, members: np.ndarray) -> np.ndarray:
    """Gaussians over the first `count` of `points` (4, n), which are L, a, b and row.

    A row of the result (COMPONENTS, 13) has the mean (4), the inverse of the colour covariance's
    Cholesky factor (6), the inverse spread in height, and twice the negative log of the height's
    and of the colour's normalising factor, the first with the component's share.
    """
    sums = np.zeros((COMPONENTS, 12), np.float64)
    for i in range(count):
        k, light, a, b, row = members[i], points[0, i], points[1, i], points[2, i], points[3, i]
        terms = (
            light,
            a,
            b,
            row,
            light * light,
            light * a,
            a * a,
            light * b,
            a * b,
            b * b,
            row * row,
        )
        for term in range(11):
            sums[k, term] += terms[term]
        sums[k, 11] += 1
    gaussians = np.zeros((COMPONENTS, 13), np.float32)
    for k in range(COMPONENTS):
        size = max(sums[k, 11], 1e-9)
        for term in range(11):
            sums[k, term] /= size
        ml, ma, mb, height = sums[k, 0], sums[k, 1], sums[k, 2], sums[k, 3]
        ll = np.sqrt(sums[k, 4] - ml * ml + 4 * COLOUR_NOISE)
        la, lb = (sums[k, 5] - ml * ma) / ll, (sums[k, 7] - ml * mb) / ll
        aa = np.sqrt(sums[k, 6] - ma * ma + COLOUR_NOISE - la * la)
        ab = (sums[k, 8] - ma * mb - la * lb) / aa
        bb = np.sqrt(sums[k, 9] - mb * mb + COLOUR_NOISE - lb * lb - ab * ab)
        spread = np.sqrt(sums[k, 10] - height * height + ROW_NOISE)
        mixed = (la * ab - lb * aa) / (ll * aa * bb)
        whitening = 1 / ll, -la / (ll * aa), 1 / aa, mixed, -ab / (aa * bb), 1 / bb, 1 / spread
        for term in range(4):
            gaussians[k, term] = sums[k, term]
        for term in range(7):
            gaussians[k, 4 + term] = whitening[term]
        gaussians[k, 11] = 2 * np.log(spread / size)
        gaussians[k, 12] = 2 * np.log(ll * aa * bb)
    return gaussians


@kernel
def assign(
    points: np.ndarray, count: np.int64, gaussians: np.ndarray, members: np.ndarray
) -> np.ndarray:
    """Write each point's likeliest component to `members`; return twice its negative log."""
    least = np.empty(count, np.float32)
    for i in range(count):
        least[i] = 1e30
    for k in range(COMPONENTS):
        g = gaussians[k]
        for i in range(count):
            dl, da, db = points[0, i] - g[0], points[1, i] - g[1], points[2, i] - g[2]
            u, v, w = g[4] * dl, g[5] * dl + g[6] * da, g[7] * dl + g[8] * da + g[9] * db
            t = (points[3, i] - g[3]) * g[10]
            cost = u * u + v * v + w * w + t * t + g[11] + g[12]
            held = members[i]
            members[i] = np.uint32(k) if cost < least[i] else held
            least[i] = min(cost, least[i])
    return least


@kernel
def colour_odds(lab: np.ndarray, mask: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Log odds (ROWS, COLUMNS) of each cell's colour, given its row, under the two mixtures.

    They are fitted to every fourth `seen` cell, with hard assignments as in GrabCut.
    """
    odds = np.zeros((ROWS, COLUMNS), np.float32)
    cells = np.empty((4, CELLS), np.float32)
    points = np.empty((4, CELLS // 4), np.float32)
    members = np.zeros(CELLS, np.uint32)
    for y in range(ROWS):
        for x in range(COLUMNS):
            for channel in range(3):
                cells[channel, y * COLUMNS + x] = lab[channel, y, x]
            cells[3, y * COLUMNS + x] = y
    for side in range(2):
        count = np.int64(0)
        for y in range(ROWS):
            for x in range(2 * (y & 1), COLUMNS, 4):
                if seen[y, x] and mask[y, x] == side:
                    for channel in range(4):
                        points[channel, count] = cells[channel, y * COLUMNS + x]
                    count += 1
        if count < COMPONENTS:
            return np.zeros((ROWS, COLUMNS), np.float32)
        for band in range(BANDS):  # start from the dark and the light half of each band
            first, last = band * count // BANDS, (band + 1) * count // BANDS
            total = 0.0
            for i in range(first, last):
                total += points[0, i]
            for i in range(first, last):
                members[i] = 2 * band + (points[0, i] * (last - first) > total)
        assign(points, count, fit_components(points, count, members), members)
        gaussians = fit_components(points, count, members)
        costs = assign(cells, np.int64(CELLS), gaussians, members)
        for y in range(ROWS):
            at_row = 1e-300
            for k in range(COMPONENTS):
                t = (y - gaussians[k, 3]) * gaussians[k, 10]
                at_row += np.exp(-0.5 * (t * t + gaussians[k, 11]))
            sign, given = np.float32(0.5 - side), np.float32(2 * np.log(at_row))
            for x in range(COLUMNS):
                odds[y, x] += sign * (costs[y * COLUMNS + x] + given)
    for y in range(ROWS):
        for x in range(COLUMNS):
            odds[y, x] = min(max(odds[y, x], np.float32(-LIMIT)), np.float32(LIMIT))
    return odds

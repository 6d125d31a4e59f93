"""Oriented chamfer matching of shape exemplars.

An edge point is a row of x, y and orientation. Orientations count eighths of a turn from the x
axis towards y; on an outline they point into the person. Modulo 4 they lose the sign.
"""

import numpy as np

from pedseg_ros.refinement.grid import CELLS, COLUMNS, ROWS, kernel

REACH = 4
"""Distances are cut off here, in cells."""
EDGE_THRESHOLD = 5.0
PADDED = (ROWS + 2 * REACH, COLUMNS + 2 * REACH)
PLANE = PADDED[0] * PADDED[1]
EDGE_SHARE = 0.5
"""How much the image's edges count beside the outline of a mask to start from."""
ASPECT_COST = 1.0
"""Mean distance, in cells, charged per unit of log ratio between two windows' aspects."""


@kernel
def orientation(x: float, y: float) -> int:
    """The eighth of a turn nearest to the direction (x, y)."""
    if abs(y) <= 0.41421 * abs(x):
        return 4 if x < 0 else 0
    if abs(x) <= 0.41421 * abs(y):
        return 6 if y < 0 else 2
    return 1 + 4 * (y < 0) + 2 * ((x < 0) ^ (y < 0))


@kernel
def image_edges(gradient: np.ndarray) -> np.ndarray:
    """Edge points (n, 3) where the gradient is strong and peaks across the edge."""
    points = np.empty((CELLS, 3), np.float32)
    count = 0
    for y in range(1, ROWS - 1):
        for x in range(1, COLUMNS - 1):
            size = gradient[2, y, x]
            if size > EDGE_THRESHOLD:
                turn = orientation(float(gradient[0, y, x]), float(gradient[1, y, x])) & 3
                dx, dy = (1, 1, 0, -1)[turn], min(turn, 1)
                points[count, 0], points[count, 1], points[count, 2] = x, y, turn
                count += (size >= gradient[2, y + dy, x + dx]) & (
                    size > gradient[2, y - dy, x - dx]
                )
    return points[:count]


@kernel
def outline_points(mask: np.ndarray) -> np.ndarray:
    """Edge points (n, 3) of a mask, half a cell outside its border cells' centres."""
    points = np.empty((CELLS, 3), np.float32)
    count = 0
    for y in range(ROWS - 2):
        for x in range(COLUMNS - 2):
            left, right, up, down = (
                mask[y + 1, x],
                mask[y + 1, x + 2],
                mask[y, x + 1],
                mask[y + 2, x + 1],
            )
            if mask[y + 1, x + 1] & ~(left & right & up & down):
                falling, rising = mask[y + 2, x + 2] - mask[y, x], mask[y, x + 2] - mask[y + 2, x]
                gx = float(falling + rising + 2 * (right - left))
                gy = float(falling - rising + 2 * (down - up))
                half = 0.5 / max(np.sqrt(gx * gx + gy * gy), 1.0)
                points[count, 0], points[count, 1] = x + 1 - half * gx, y + 1 - half * gy
                points[count, 2] = orientation(gx, gy)
                count += 1
    return points[:count]


@kernel
def distance_planes(points: np.ndarray, orientations: np.int64) -> np.ndarray:
    """The cut-off distance (orientations, PLANE) to the nearest point of each orientation.

    A point of the next orientation on either side counts as one cell further away.
    """
    side = 2 * REACH
    stamp = np.empty((side, side), np.float32)
    for y in range(side):
        for x in range(side):
            stamp[y, x] = np.sqrt((x - REACH) ** 2 + (y - REACH) ** 2)
    exact = np.empty((orientations, PLANE), np.float32)
    for turn in range(orientations):
        for cell in range(PLANE):
            exact[turn, cell] = REACH
    for i in range(len(points)):
        own = np.uint64(points[i, 2])
        corner = int(points[i, 1] + 0.5) * PADDED[1] + int(points[i, 0] + 0.5)
        for y in range(side):
            for x in range(side):
                at = np.uint64(corner + y * PADDED[1] + x)
                exact[own, at] = min(exact[own, at], stamp[y, x])
    planes = np.empty((orientations, PLANE), np.float32)
    for turn in range(orientations):
        before, after = (turn - 1) % orientations, (turn + 1) % orientations
        for cell in range(PLANE):
            beside = min(exact[before, cell], exact[after, cell]) + np.float32(1)
            planes[turn, cell] = min(exact[turn, cell], beside)
    return planes


def exemplar_cells(exemplars: np.ndarray) -> np.ndarray:
    """Where the landmarks of `exemplars` (n, landmarks, 2) fall in eight flattened planes."""
    along = np.roll(exemplars, -1, 1) - np.roll(exemplars, 1, 1)
    turns = np.rint(np.arctan2(-along[..., 0], along[..., 1]) / (np.pi / 4)) % 8
    x, y = np.moveaxis(np.rint(exemplars.clip(0, (COLUMNS - 1, ROWS - 1))) + REACH, -1, 0)
    return (turns * PLANE + y * PADDED[1] + x).astype(np.uint16)


@kernel
def best_exemplar(
    edges: np.ndarray, outline: np.ndarray, cells: np.ndarray, aspects: np.ndarray, aspect: float
) -> int:
    """The exemplar nearest to the image's `edges` in 4 orientations and to `outline` in 8.

    `aspects` and `aspect` are the logs of the exemplars' and the person's window aspects.
    """
    unsigned, signed = distance_planes(edges, np.int64(4)), distance_planes(outline, np.int64(8))
    for turn in range(8):
        for cell in range(PLANE):
            signed[turn, cell] += np.float32(EDGE_SHARE) * unsigned[turn & 3, cell]
    costs = signed.reshape(8 * PLANE)
    best, least = 0, 1e30
    for exemplar in range(len(cells)):
        total = np.float32(0)
        for landmark in range(cells.shape[1]):
            total += costs[cells[exemplar, landmark]]
        cost = total / cells.shape[1] + ASPECT_COST * abs(aspects[exemplar] - aspect)
        if cost < least:
            best, least = exemplar, cost
    return best

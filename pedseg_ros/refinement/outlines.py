"""From the grid back to the image: smooth outlines, and one owner for each pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pedseg_ros.geometry.window import Box, Patch
from pedseg_ros.records import Mask
from pedseg_ros.refinement.grid import COLUMNS, ROWS, kernel

ODDS_SHARE = 0.6
"""How much the unary odds, rather than the cut's own staircase, place the outline in a cell."""
COLOUR_SCALE = 25.0
"""The BGR difference at which a cell's say over a pixel halves."""


class Claim(NamedTuple):
    """How surely (float32, 0 to 1) each pixel from (`left`, `top`) on is one person's."""

    left: int
    top: int
    chance: np.ndarray


@kernel
def soften(mask: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Probabilities whose 0.5 contour follows the cut and passes smoothly between its cells."""
    chance = np.empty((ROWS, COLUMNS), np.float32)
    half = np.float32(0.5)
    for y in range(ROWS):
        for x in range(COLUMNS):
            squashed = half + half * odds[y, x] / (np.float32(2) + abs(odds[y, x]))
            chance[y, x] = np.float32(ODDS_SHARE) * squashed
    for y in range(ROWS - 2):
        for x in range(COLUMNS - 2):
            steps = 0
            for tap in range(9):
                steps += (1, 2, 1, 2, 4, 2, 1, 2, 1)[tap] * mask[y + tap // 3, x + tap % 3]
            chance[y + 1, x + 1] += np.float32((1 - ODDS_SHARE) / 16) * np.float32(steps)
    return chance


def enlarge(
    patch: Patch, limit: Box, image: np.ndarray, colours: np.ndarray | None = None
) -> Claim:
    """`patch` at the image's resolution, where it exceeds 0.5 within `limit`.

    Given the BGR `colours` of its cells, the outline follows the image's edges between them.
    """
    column, row, columns, rows = cv2.boundingRect((patch.values > 0.5).view(np.uint8))
    window = patch.window
    x, y = window.width / patch.values.shape[1], window.height / patch.values.shape[0]
    left = max(window.left + (column - 0.5) * x, limit.left)
    top = max(window.top + (row - 0.5) * y, limit.top)
    right = min(window.left + (column + columns + 0.5) * x, limit.right)
    bottom = min(window.top + (row + rows + 0.5) * y, limit.bottom)
    left, top, right, bottom = Box(left, top, right - left, bottom - top).pixels(image.shape)
    if not columns or left == right or top == bottom:
        return Claim(0, 0, np.zeros((0, 0), np.float32))
    if colours is None:
        size = bottom - top, right - left
        return Claim(left, top, patch.over(Box(left, top, size[1], size[0]), size))
    corner = float((left + 0.5 - window.left) / x), float((top + 0.5 - window.top) / y)
    pixels, steps = image[top:bottom, left:right].copy(), (float(1 / x), float(1 / y))
    return Claim(left, top, joint_upsample(patch.values, colours, pixels, corner, steps))


@kernel
def joint_upsample(
    values: np.ndarray,
    colours: np.ndarray,
    pixels: np.ndarray,
    corner: tuple[float, float],
    steps: tuple[float, float],
) -> np.ndarray:
    """Give each pixel the mean of the 3x3 `values` round it, weighted by nearness and colour.

    The first pixel's centre is at `corner` (x, y) on the grid, and pixels are `steps` cells apart.
    Away from the outline the nearest cell's value serves.
    """
    inside = np.zeros((ROWS, COLUMNS), np.uint8)
    for y in range(ROWS - 2):
        for x in range(COLUMNS - 2):
            count = 0
            for tap in range(9):
                count += values[y + tap // 3, x + tap % 3] > np.float32(0.5)
            inside[y + 1, x + 1] = count % 9
    tints = colours.astype(np.float32)
    out = np.empty(pixels.shape[:2], np.float32)
    columns = np.empty(pixels.shape[1], np.uint32)
    for x in range(len(columns)):
        columns[x] = min(max(corner[0] + x * steps[0], 1), COLUMNS - 2)
    for y in range(len(pixels)):
        row = np.uint32(min(max(corner[1] + y * steps[1], 1), ROWS - 2))
        down = np.float32(corner[1] + y * steps[1] - 0.5 - (row - 1))
        for x in range(len(columns)):
            column = columns[x]
            out[y, x] = values[row, column]
            if inside[row, column]:
                across = np.float32(corner[0] + x * steps[0] - 0.5 - (column - 1))
                total, weights = np.float32(0), np.float32(1e-12)
                for j in range(3):
                    high = max(np.float32(1.5) - abs(down - np.float32(j)), np.float32(0))
                    for i in range(3):
                        wide = max(np.float32(1.5) - abs(across - np.float32(i)), np.float32(0))
                        r, c = np.uint32(row + j - 1), np.uint32(column + i - 1)
                        unlike = np.float32(COLOUR_SCALE**2)
                        for channel in range(3):
                            offset = np.float32(pixels[y, x, channel]) - tints[r, c, channel]
                            unlike += offset * offset
                        weight = high * wide / unlike
                        total, weights = total + weight * values[r, c], weights + weight
                out[y, x] = total / weights
    return out


def share_out(claims: Sequence[Claim], surest_wins: bool) -> list[Mask]:
    """Masks that never overlap. A pixel goes to the surest claim, or else to the earliest."""
    masks = [Mask(claim.left, claim.top, claim.chance > 0.5) for claim in claims]
    corners = np.array([(c.top, c.left) for c in claims]).reshape(-1, 2)
    ends = corners + np.array([c.chance.shape for c in claims]).reshape(-1, 2)
    near, far = np.maximum(corners[:, None], corners), np.minimum(ends[:, None], ends)
    for first, second in np.argwhere(np.triu((near < far).all(2), 1)).tolist():
        (top, left), (bottom, right) = near[first, second].tolist(), far[first, second].tolist()
        a, b = (
            np.s_[top - c.top : bottom - c.top, left - c.left : right - c.left]
            for c in (claims[first], claims[second])
        )
        if surest_wins:
            surer = claims[second].chance[b] > claims[first].chance[a]
            masks[first].pixels[a] &= ~(surer & masks[second].pixels[b])
        masks[second].pixels[b] &= ~masks[first].pixels[a]
    return masks

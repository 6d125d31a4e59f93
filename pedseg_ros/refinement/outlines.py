"""From the grid back to the image: smooth outlines, and one owner for each pixel."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pedseg_ros.geometry.window import Box, Patch
from pedseg_ros.records import Mask

ODDS_SHARE = 0.5
"""How much the unary odds, rather than the cut's own staircase, place the outline in a cell."""


class Claim(NamedTuple):
    """How surely (float32, 0 to 1) each pixel from (`left`, `top`) on is one person's."""

    left: int
    top: int
    chance: np.ndarray

    @property
    def region(self) -> tuple[slice, slice]:
        return Mask(*self).region


def soften(mask: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Probabilities whose 0.5 contour follows the cut and passes smoothly between its cells."""
    steps = cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0)
    return (1 - ODDS_SHARE) * steps + ODDS_SHARE * (0.5 + 0.5 * np.tanh(0.5 * odds))


def enlarge(patch: Patch, limit: Box, shape: tuple[int, ...]) -> Claim:
    """`patch` at image resolution, where it exceeds 0.5 within `limit` and an image of `shape`."""
    column, row, columns, rows = cv2.boundingRect((patch.values > 0.5).view(np.uint8))
    window = patch.window
    x, y = window.width / patch.values.shape[1], window.height / patch.values.shape[0]
    left = max(window.left + (column - 0.5) * x, limit.left)
    top = max(window.top + (row - 0.5) * y, limit.top)
    right = min(window.left + (column + columns + 0.5) * x, limit.right)
    bottom = min(window.top + (row + rows + 0.5) * y, limit.bottom)
    left, top, right, bottom = Box(left, top, right - left, bottom - top).pixels(shape)
    if not columns or left == right or top == bottom:
        return Claim(0, 0, np.zeros((0, 0), np.float32))
    size = bottom - top, right - left
    return Claim(left, top, patch.over(Box(left, top, size[1], size[0]), size))


def share_out(claims: Sequence[Claim], head_start: float) -> list[Mask]:
    """Masks that never overlap. An earlier claim wins unless a later is `head_start` surer."""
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
        if head_start < 0.5:
            surer = claims[second].chance[b] > claims[first].chance[a] + head_start
            masks[first].pixels[a] &= ~(surer & masks[second].pixels[b])
        masks[second].pixels[b] &= ~masks[first].pixels[a]
    return masks

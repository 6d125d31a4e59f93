"""Boxes, and the fixed-size grid round a person on which maps and masks are computed."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

GRID = (96, 48)
"""Rows and columns on which the refiner cuts, and of a map that is given no others."""

_SAMPLE = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP


class Box(NamedTuple):
    """A rectangle in pixels. The first pixel covers 0 to 1, as in COCO."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @classmethod
    def around(cls, x: float, y: float, width: float, height: float) -> "Box":
        """The box with this centre and size."""
        return cls(x - width / 2, y - height / 2, width, height)

    def window(self) -> "Box":
        """The person's box with the margin that the grid covers."""
        return Box.around(*self.centre, 1.3 * self.width + 0.1 * self.height, 1.2 * self.height)

    def clipped(self, shape: tuple[int, ...]) -> "Box":
        """The part inside an image of `shape`; of no width or height if there is none."""
        left, top = max(self.left, 0.0), max(self.top, 0.0)
        width, height = min(self.right, shape[1]) - left, min(self.bottom, shape[0]) - top
        return Box(left, top, max(width, 0.0), max(height, 0.0))

    def pixels(self, shape: tuple[int, ...]) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the pixels that it touches in an image of `shape`."""
        left = min(max(math.floor(self.left), 0), shape[1])
        top = min(max(math.floor(self.top), 0), shape[0])
        right = max(min(math.ceil(self.right), shape[1]), left)
        return left, top, right, max(min(math.ceil(self.bottom), shape[0]), top)


def shared_areas(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The areas (n, m) that boxes (n, 4) and (m, 4) have in common."""
    a, b = first[:, None], second[None]
    far = np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    sides = np.maximum(far - np.maximum(a[..., :2], b[..., :2]), 0)
    return sides[..., 0] * sides[..., 1]


def box_iou(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """Intersection over union (n, m) of two lists of boxes."""
    a, b = np.asarray(first, float).reshape(-1, 4), np.asarray(second, float).reshape(-1, 4)
    shared = shared_areas(a, b)
    return shared / np.maximum(a[:, 2:3] * a[:, 3:] + b[:, 2] * b[:, 3] - shared, 1e-9)


def _resample(
    source: np.ndarray, window: Box, grid: tuple[int, int], border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    x, y = window.width / grid[1], window.height / grid[0]
    warp = np.array([[x, 0, window.left + x / 2 - 0.5], [0, y, window.top + y / 2 - 0.5]])
    return cv2.warpAffine(source, warp, grid[::-1], flags=_SAMPLE, borderMode=border)


def crop(image: np.ndarray, window: Box, grid: tuple[int, int] = GRID) -> np.ndarray:
    """The image under `window`, resampled to `grid`. Beyond the image, its edge repeats."""
    if window.height < 1.7 * grid[0]:
        return _resample(image, window, grid)
    doubled = _resample(image, window, (2 * grid[0], 2 * grid[1]))  # against aliasing
    return cv2.resize(doubled, grid[::-1], interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class Patch:
    """Probabilities (float32, 0 to 1) on a grid stretched over `window`; 0 outside it."""

    window: Box
    values: np.ndarray

    def over(self, window: Box, grid: tuple[int, int] = GRID) -> np.ndarray:
        """The values on a grid stretched over another window."""
        if window == self.window and grid == self.values.shape:
            return self.values
        x, y = self.values.shape[1] / self.window.width, self.values.shape[0] / self.window.height
        left, top = (window.left - self.window.left) * x, (window.top - self.window.top) * y
        inner = Box(left, top, window.width * x, window.height * y)
        return _resample(self.values, inner, grid, cv2.BORDER_CONSTANT)

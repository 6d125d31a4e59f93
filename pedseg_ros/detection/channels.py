"""The forest's feature channels: Lab colour, gradient size and six orientations, in cells."""

import cv2
import numpy as np
from numba import njit

CELL = 4
"""Pixels on a side of a cell."""

CHANNELS = 12
"""L, a, b, six orientations, gradient size, local contrast, and zero (for one-value tests)."""

ZERO_CHANNEL = CHANNELS - 1
_SUMS = 7  # the orientations and the gradient size
_COS30 = np.float32(np.cos(np.pi / 6))
_NONE = np.float32(0)


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def gradient_cells(grey: np.ndarray, sums: np.ndarray) -> None:
    """Fill `sums` (7, rows, columns) with each cell's orientation responses and gradient size.

    A gradient's response to an orientation is its projection on it, less the projection that it
    would have at 30 degrees: a soft histogram that needs no arc tangent.
    """
    height, width = grey.shape
    inner = width - 2
    columns = np.zeros((_SUMS, width), np.float32)
    gx, gy = np.zeros(width, np.float32), np.zeros(width, np.float32)
    floor = np.zeros(width, np.float32)
    for y in range(height):
        above, below = grey[max(y - 1, 0)], grey[min(y + 1, height - 1)]
        left, right, between = grey[y, :inner], grey[y, 2:], gx[1:]
        for x in range(inner):
            between[x] = np.float32(right[x]) - np.float32(left[x])
        for x in range(width):
            gy[x] = np.float32(below[x]) - np.float32(above[x])
        total = columns[6]
        for x in range(width):
            size = np.sqrt(gx[x] * gx[x] + gy[x] * gy[x])
            floor[x] = _COS30 * size
            total[x] += size
        for k in range(6):
            cos, sin = np.float32(np.cos(k * np.pi / 6)), np.float32(np.sin(k * np.pi / 6))
            response = columns[k]
            for x in range(width):
                response[x] += max(abs(gx[x] * cos + gy[x] * sin) - floor[x], _NONE)
        if y % CELL == CELL - 1:
            for k in range(_SUMS):
                source, target = columns[k], sums[k, y // CELL]
                for c in range(width // CELL):
                    at = np.uint64(CELL * c)
                    first = source[at] + source[at + np.uint64(1)]
                    target[c] = first + source[at + np.uint64(2)] + source[at + np.uint64(3)]
                for x in range(width):
                    source[x] = 0


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _pack(lab: np.ndarray, sums: np.ndarray, contrast: np.ndarray, out: np.ndarray) -> None:
    """Normalise the gradients by the local contrast, and interleave all channels as bytes."""
    rows, columns = contrast.shape
    gain = np.empty(columns, np.float32)
    levels = np.empty((_SUMS + 1, columns), np.uint8)
    for r in range(rows):
        local = contrast[r]
        for c in range(columns):
            gain[c] = np.float32(1) / (local[c] + np.float32(40))
        for k in range(_SUMS):
            source, target, unit = sums[k, r], levels[k], np.float32(330 if k < 6 else 100)
            for c in range(columns):
                target[c] = np.int32(min(np.sqrt(source[c] * gain[c]) * unit, np.float32(255)))
        target = levels[_SUMS]
        for c in range(columns):
            target[c] = np.int32(min(np.float32(5) * np.sqrt(abs(local[c])), np.float32(255)))
        for c in range(columns):
            for k in range(3):
                out[r, c, k] = lab[r, c, k]
            for k in range(_SUMS + 1):
                out[r, c, 3 + k] = levels[k, c]
            out[r, c, ZERO_CHANNEL] = 0


def _halved(image: np.ndarray) -> np.ndarray:
    size = max(image.shape[1] // 2, 1), max(image.shape[0] // 2, 1)
    return cv2.resize(image, size, interpolation=cv2.INTER_LINEAR)


class Pyramid:
    """An image from which the channels can be taken at any scale."""

    def __init__(self, image: np.ndarray) -> None:
        self.shape = image.shape[:2]
        self._greys = [cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)]
        self._labs = [cv2.cvtColor(_halved(_halved(image)), cv2.COLOR_BGR2Lab)]
        while min(self._greys[-1].shape) > 16 and len(self._greys) < 6:
            self._greys.append(_halved(self._greys[-1]))
            self._labs.append(_halved(self._labs[-1]))

    def channels(self, rows: int, columns: int, span: slice = slice(None)) -> np.ndarray:
        """The channels (uint8) of the image cut into `rows` by `columns` cells, rows `span`."""
        octave = int(np.clip(np.log2(self.shape[0] / (rows * CELL)) + 0.2, 0, len(self._greys) - 1))
        grey = cv2.resize(self._greys[octave], (columns * CELL, rows * CELL))
        first, last, _ = span.indices(rows)
        lab = cv2.resize(self._labs[octave], (columns, rows))[first:last]
        sums = np.empty((_SUMS, last - first, columns), np.float32)
        gradient_cells(grey[first * CELL : last * CELL], sums)
        out = np.empty((last - first, columns, CHANNELS), np.uint8)
        _pack(lab, sums, cv2.blur(sums[-1], (5, 5)), out)
        return out

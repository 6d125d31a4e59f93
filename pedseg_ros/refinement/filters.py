"""Lab planes, gradients and the texton filter bank of a crop."""

import numpy as np

from pedseg_ros.refinement.grid import CELLS, COLUMNS, ROWS, kernel

CHROMA_GAIN = 2.0
"""OpenCV's 8-bit Lab stretches L by 2.55, so a and b are stretched to match."""
RESPONSES = 9


@kernel
def planes(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From 8-bit Lab (ROWS, COLUMNS, 3): float planes (3, ROWS, COLUMNS) and their gradient.

    The gradient (3, ROWS, COLUMNS) is Sobel's x, y and magnitude, of the steepest plane.
    """
    split = np.empty((3, ROWS, COLUMNS), np.float32)
    gradient = np.zeros((3, ROWS, COLUMNS), np.float32)
    for y in range(ROWS):
        for x in range(COLUMNS):
            split[0, y, x] = lab[y, x, 0]
            split[1, y, x] = np.float32(CHROMA_GAIN) * (np.float32(lab[y, x, 1]) - np.float32(128))
            split[2, y, x] = np.float32(CHROMA_GAIN) * (np.float32(lab[y, x, 2]) - np.float32(128))
    for c in range(3):
        for y in range(ROWS - 2):
            for x in range(COLUMNS - 2):
                falling = split[c, y + 2, x + 2] - split[c, y, x]
                rising = split[c, y, x + 2] - split[c, y + 2, x]
                across = split[c, y + 1, x + 2] - split[c, y + 1, x]
                down = split[c, y + 2, x + 1] - split[c, y, x + 1]
                gx = (falling + rising + across + across) * np.float32(0.125)
                gy = (falling - rising + down + down) * np.float32(0.125)
                size = np.sqrt(gx * gx + gy * gy)
                if size > gradient[2, y + 1, x + 1]:
                    gradient[0, y + 1, x + 1] = gx
                    gradient[1, y + 1, x + 1] = gy
                    gradient[2, y + 1, x + 1] = size
    return split, gradient


@kernel
def _blur(source: np.ndarray, reach: int, target: np.ndarray) -> None:
    """The binomial filter 1 2 1 along both axes, its taps `reach` cells apart."""
    line = np.empty(COLUMNS + 4, np.float32)
    for y in range(ROWS):
        above, below = max(y - reach, 0), min(y + reach, ROWS - 1)
        for x in range(COLUMNS):
            line[x + 2] = source[above, x] + source[y, x] + source[y, x] + source[below, x]
        line[0] = line[1] = line[2]
        line[COLUMNS + 3] = line[COLUMNS + 2] = line[COLUMNS + 1]
        for x in range(COLUMNS):
            sides = line[np.uint64(x + 2 - reach)] + line[np.uint64(x + 2 + reach)]
            target[y, x] = (sides + line[x + 2] + line[x + 2]) * np.float32(1 / 16)


@kernel
def responses(lab: np.ndarray) -> np.ndarray:
    """The filter bank (RESPONSES, CELLS): Gaussians of L, a and b; then of L, at two scales, the
    difference of Gaussians and the size of the x and y derivatives."""
    bank = np.zeros((RESPONSES, ROWS, COLUMNS), np.float32)
    for channel in range(4):
        source = lab[channel] if channel < 3 else bank[0]
        _blur(source, 1 + channel // 3, bank[channel])
    for y in range(ROWS - 2):
        for x in range(COLUMNS - 2):
            for scale in range(2):
                across = bank[3 * scale, y + 1, x + 2] - bank[3 * scale, y + 1, x]
                down = bank[3 * scale, y + 2, x + 1] - bank[3 * scale, y, x + 1]
                bank[5 + 2 * scale, y + 1, x + 1] = abs(across)
                bank[6 + 2 * scale, y + 1, x + 1] = abs(down)
    for y in range(ROWS):
        for x in range(COLUMNS):
            bank[3, y, x] = np.float32(2) * (bank[0, y, x] - bank[3, y, x])
            bank[4, y, x] = np.float32(2) * (lab[0, y, x] - bank[0, y, x])
    return bank.reshape(RESPONSES, CELLS)

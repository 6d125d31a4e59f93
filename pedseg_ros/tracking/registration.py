"""Rigid registration of a contour on a new frame (equations 7 to 9, 16 and 17).

A warp is float64 (x, y, scale x, scale y): the cell at u from the grid's centre shows the old
level sets at `scale * u + (x, y)`.
"""

import numpy as np
from numpy import float32 as f32

from pedseg_ros.tracking.kernel import kernel
from pedseg_ros.tracking.level_set import COLUMNS, ROWS, dirac, heaviside, mix

_MIDDLE_X, _MIDDLE_Y = (COLUMNS - 1) / 2, (ROWS - 1) / 2
_STRIDE = 2
_STEPS = 8
_SETTLED = 0.15
_SCALE_UNIT = 30.0
"""Scale is measured by how far it moves a cell this far from the centre."""
_DAMPING = (2.0, 4.0, 12.0)
"""Added to the Hessian, so that a contour with no contrast stays where it was predicted."""


@kernel
def _sample(phi: np.ndarray, x: f32, y: f32) -> tuple[f32, f32, f32]:
    """A level set and its two slopes between cells. Beyond the grid, its edge repeats."""
    x, y = min(max(x, f32(0)), f32(COLUMNS - 1.001)), min(max(y, f32(0)), f32(ROWS - 1.001))
    column, row = np.uint32(x), np.uint32(y)
    across, down, i = x - f32(column), y - f32(row), np.uint32(row * COLUMNS + column)
    a, b, c, d = phi[i], phi[i + 1], phi[i + COLUMNS], phi[i + COLUMNS + 1]
    top, bottom = mix(across, b, a), mix(across, d, c)
    return mix(down, bottom, top), mix(down, d - c, b - a), bottom - top


@kernel
def _add(
    system: np.ndarray, gain: f32, phi: f32, by_x: f32, by_y: f32, by_scale: float, epsilon: f32
) -> None:
    """Add one cell of one level set, whose Heaviside raises log P at the rate `gain`.

    Equation 9 leaves the slope of the Dirac function out of the Hessian, and then overshoots in
    a band this narrow. It is kept wherever it makes the step shorter.
    """
    if abs(phi) >= epsilon:
        return
    first = gain * dirac(phi, epsilon)
    second = first * first + max(gain * f32(1.5) * phi / (epsilon * epsilon * epsilon), f32(0))
    jacobian = np.float64(by_x), np.float64(by_y), by_scale  # equation 17
    for j in range(3):
        system[j, 3] += first * jacobian[j]
        for k in range(3):
            system[j, k] += second * jacobian[j] * jacobian[k]


@kernel
def derivatives(phi: np.ndarray, regions: np.ndarray, warp: np.ndarray, epsilon: f32) -> np.ndarray:
    """The Hessian's estimate and, as a fourth column, the gradient of equation 7 (3, 4).

    The parameters are x, y and the logarithm of scale times `_SCALE_UNIT`.
    """
    system = np.zeros((3, 4))
    contour, line = phi[0], phi[1]
    for row in range(0, ROWS, _STRIDE):
        v = warp[3] * (row - _MIDDLE_Y)
        y = f32(v + warp[1] + _MIDDLE_Y)
        for column in range(row // _STRIDE % _STRIDE, COLUMNS, _STRIDE):
            u = warp[2] * (column - _MIDDLE_X)
            x = f32(u + warp[0] + _MIDDLE_X)
            c, c_x, c_y = _sample(contour, x, y)
            if c <= -epsilon:
                continue
            f, f_x, f_y = _sample(line, x, y)
            if c >= epsilon and abs(f) >= epsilon:
                continue
            i = row * COLUMNS + column
            inside = heaviside(c, epsilon)
            person = mix(heaviside(f, epsilon), regions[0, i], regions[1, i])
            background = mix(heaviside(phi[2, i], epsilon), regions[2, i], regions[3, i])
            total = mix(inside, person, background)
            gain = (person - background) / total  # equation 16, divided by P
            _add(system, gain, c, c_x, c_y, (c_x * u + c_y * v) / _SCALE_UNIT, epsilon)
            gain = inside * (regions[0, i] - regions[1, i]) / total
            _add(system, gain, f, f_x, f_y, (f_x * u + f_y * v) / _SCALE_UNIT, epsilon)
    return system


@kernel
def register(phi: np.ndarray, regions: np.ndarray, warp: np.ndarray, epsilon: f32) -> None:
    """Improve `warp` by Newton steps (equation 9)."""
    for _ in range(_STEPS):
        system = derivatives(phi, regions, warp, epsilon)
        for j in range(3):
            system[j, j] += _DAMPING[j]
        for j in range(3):  # Gauss-Jordan: the matrix is positive definite, so needs no pivots
            for k in range(3):
                factor = system[k, j] / system[j, j] if k != j else 0.0
                for m in range(4):
                    system[k, m] -= factor * system[j, m]
        x, y = system[0, 3] / system[0, 0], system[1, 3] / system[1, 1]
        scale = system[2, 3] / system[2, 2]
        warp[0] += x
        warp[1] += y
        warp[2] *= np.exp(scale / _SCALE_UNIT)
        warp[3] *= np.exp(scale / _SCALE_UNIT)
        if max(abs(x), abs(y), abs(scale)) < _SETTLED:
            break


def matrix(warp: np.ndarray) -> np.ndarray:
    """The warp as OpenCV's 2x3 map from new cells to old."""
    x, y, scale_x, scale_y = warp.tolist()
    return np.array(
        [[scale_x, 0, x + (1 - scale_x) * _MIDDLE_X], [0, scale_y, y + (1 - scale_y) * _MIDDLE_Y]]
    )

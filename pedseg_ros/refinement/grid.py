"""The size of the grid that the kernels are compiled for, and how they are compiled."""

from numba import njit

from pedseg_ros.geometry.window import GRID

ROWS, COLUMNS = GRID
CELLS = ROWS * COLUMNS

kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
"""Fast math assumes finite numbers, so no NaN or infinity may reach a kernel."""

"""How the tracker's loops are compiled."""

from numba import njit

# Reordering and unchecked division let the loops vectorise. No kernel is handed a NaN.
kernel = njit(nogil=True, cache=True, fastmath=True, error_model="numpy")

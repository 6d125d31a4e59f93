"""A constant-velocity Kalman filter, for boxes and for positions alike."""

import numpy as np
from numpy.typing import ArrayLike

from pedseg_ros.tracking.kernel import kernel


@kernel
def _predict(mean: np.ndarray, covariance: np.ndarray, dt: float, noise: np.ndarray) -> None:
    n = len(mean) // 2
    for i in range(n):
        mean[i] += dt * mean[n + i]
        for j in range(2 * n):
            covariance[i, j] += dt * covariance[n + i, j]
    for i in range(n):
        for j in range(2 * n):
            covariance[j, i] += dt * covariance[j, n + i]
    for i in range(n):
        wander, turn = noise[0, i] ** 2 * dt, noise[1, i] ** 2 * dt
        covariance[i, i] += wander + turn * dt * dt / 3
        covariance[i, n + i] += turn * dt / 2
        covariance[n + i, i] += turn * dt / 2
        covariance[n + i, n + i] += turn


@kernel
def _correct(
    mean: np.ndarray,
    covariance: np.ndarray,
    axes: np.ndarray,
    seen: np.ndarray,
    sigmas: np.ndarray,
    outlier: float,
) -> None:
    size, n = len(mean), len(seen)
    gain = np.empty(size)
    for k in range(n):
        error = spread = 0.0
        for i in range(size):
            gain[i] = 0.0
            for j in range(n):
                gain[i] += covariance[i, j] * axes[k, j]
        for j in range(n):
            error += axes[k, j] * (seen[j] - mean[j])
            spread += axes[k, j] * gain[j]
        spread += sigmas[k] ** 2
        spread *= max(1.0, abs(error) / (outlier * np.sqrt(spread)))  # Huber's weight
        for i in range(size):
            mean[i] += gain[i] * error / spread
            for j in range(size):
                covariance[i, j] -= gain[i] * gain[j] / spread


@kernel
def _transform(
    mean: np.ndarray, covariance: np.ndarray, linear: np.ndarray, shift: np.ndarray
) -> None:
    n = len(shift)
    old = mean.copy()
    for i in range(2 * n):
        mean[i] = shift[i] if i < n else 0.0
        for k in range(n):
            mean[i] += linear[i % n, k] * old[i // n * n + k]
    for _ in range(2):  # multiply from the left and transpose, twice
        before = covariance.copy()
        for i in range(2 * n):
            for j in range(2 * n):
                covariance[j, i] = 0.0
                for k in range(n):
                    covariance[j, i] += linear[i % n, k] * before[i // n * n + k, j]


class Kalman:
    """`mean` holds n values and then their rates of change; `covariance` is (2n, 2n)."""

    OUTLIER = 2.0
    """Errors beyond this many standard deviations pull no harder."""

    def __init__(self, values: ArrayLike, covariance: np.ndarray, speeds: ArrayLike) -> None:
        """Start at rest, with rates whose standard deviations are `speeds`."""
        n = len(covariance)
        self.mean = np.concatenate([np.asarray(values, float), np.zeros(n)])
        self.covariance = np.diag(np.concatenate([np.zeros(n), np.square(speeds)]))
        self.covariance[:n, :n] = covariance

    def predict(self, elapsed: float, wander: ArrayLike, turn: ArrayLike) -> None:
        """Move on in time. In a second, values stray by `wander` and their rates by `turn`."""
        _predict(self.mean, self.covariance, elapsed, np.array([wander, turn], float))

    def correct(self, values: ArrayLike, axes: np.ndarray, sigmas: ArrayLike) -> None:
        """Take in `values` whose errors along the orthonormal rows of `axes` are `sigmas`."""
        seen, errors = np.array(values, float), np.array(sigmas, float)
        _correct(self.mean, self.covariance, axes, seen, errors, self.OUTLIER)

    def transform(self, linear: np.ndarray, shift: ArrayLike) -> None:
        """Change coordinates: values become `linear @ values + shift`, and rates turn with them."""
        _transform(self.mean, self.covariance, np.array(linear, float), np.array(shift, float))

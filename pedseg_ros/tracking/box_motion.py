"""Where a person's box is in the image, and how it moves."""

import math

import numpy as np

from pedseg_ros.geometry.window import Box
from pedseg_ros.tracking.kalman import Kalman

# For the middle, width, top and bottom of a box, in its longer sides. Top and bottom are apart
# so that hidden legs spoil one of them only.
_ERROR = np.array([0.025, 0.04, 0.012, 0.018])
_WANDER = np.array([0.04, 0.12, 0.04, 0.05])
_TURN = np.array([0.25, 0.02, 0.06, 0.10])
_SPEED = np.array([0.9, 0.05, 0.12, 0.25])
_STOOP = 0.06
_PIXEL_ERROR = 0.6
_GROWTH_TIME, _FASTEST_GROWTH = 0.7, 1.0  # s, and longer sides a second
_LAGGING, _CATCH_UP = 1.3, 0.2  # the mean of the last misses, in sigmas, and s
_AXES = np.eye(4)


def edges(boxes: np.ndarray) -> np.ndarray:
    """Boxes (n, 4) as the filter holds them: middle, width, top and bottom."""
    return boxes @ np.array([[1, 0, 0, 0], [0, 0, 1, 1], [0.5, 1, 0, 0], [0, 0, 0, 1]])


def sizes(boxes: np.ndarray) -> np.ndarray:
    """The longer side of each of `boxes` (n, 4), which stays much the same in any posture."""
    return boxes[:, 2:].max(axis=1)


def changes_posture(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Whether `edges` (..., 4) differ as if someone had gone down, or got up.

    Legs that become hidden move only the bottom, and a stride only the width.
    """
    heights = [np.maximum(each[..., 3] - each[..., 2], 1.0) for each in (before, after)]
    aspects = before[..., 1] / heights[0], after[..., 1] / heights[1]
    wider, slimmer = np.maximum(*aspects), np.minimum(*aspects)
    head, feet = (abs(after[..., n] - before[..., n]) for n in (2, 3))
    moved = (head > 0.08 * np.maximum(*heights)) & (head > 0.6 * feet)
    return moved & (wider > 0.5) & ((wider > 1.2 * slimmer) | (wider > 0.8))


def errors(boxes: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """Standard deviations (n, 4) of `edges`, for boxes `doubts` times as loose as the best."""
    return (sizes(boxes)[:, None] * _ERROR + _PIXEL_ERROR) * doubts[:, None]


class BoxMotion:
    """The Kalman filter on one person's box. Its rates leave out the camera's own motion."""

    def __init__(self, seen: np.ndarray, error: np.ndarray) -> None:
        self.filter = Kalman(seen, np.diag(error**2), _SPEED * max(seen[3] - seen[2], seen[1]))
        self._lag = np.zeros(4)
        self._read()

    def predict(self, elapsed: float, scale: float, x: float, y: float, unrest: float) -> None:
        """Move on by `elapsed` seconds, in which the camera took pixels p to `scale * p + x, y`.

        The box may stray `unrest` times as far as usual.
        """
        size = max(self.box[2:]) * scale
        self.filter.transform(_AXES * scale, (x, 0, y, y))
        self.filter.predict(elapsed, _WANDER * (size * unrest), _TURN * size)
        self._read()

    def stoops(self, seen: np.ndarray, error: np.ndarray) -> bool:
        """Whether the head has moved up or down in these `edges`, and the feet have not."""
        head, feet = abs(seen[2:] - self.filter.mean[2:4]).tolist()
        return bool(head > 2 * feet and head > _STOOP * self.box.height + 2 * error[2])

    def correct(
        self, seen: np.ndarray, error: np.ndarray, new_posture: bool = False, tight: bool = True
    ) -> None:
        """Take in a box's `edges` and their standard deviations. Only `tight` boxes show a lag."""
        if new_posture:  # follow it at once, and learn no speed from it
            self.filter.covariance[:4, :4] += _AXES * (max(self.box[2:]) / 2) ** 2
            self.filter.mean[5:] = 0
        if tight:
            self._keep_up(seen, error)
        self.filter.correct(seen, _AXES, error)
        self._read()
        self._limit_growth()

    def steady(self, elapsed: float) -> None:
        """Let growth die away, which is soon wrong without detections. Sideways speed stays."""
        self.filter.mean[5:] *= math.exp(-elapsed / _GROWTH_TIME)

    def nudge(self, x: float, y: float) -> None:
        """Move the box by so many pixels, without learning a speed from it."""
        self.filter.mean[:4] += (x, 0, y, y)
        self._read()

    def _keep_up(self, seen: np.ndarray, error: np.ndarray) -> None:
        """Loosen the filter where it misses the same way again and again: they run or ride."""
        miss, covariance = seen - self.filter.mean[:4], self.filter.covariance
        sigmas = miss / np.sqrt(covariance.diagonal()[:4] + error**2)
        self._lag = (self._lag + np.minimum(np.maximum(sigmas, -2.5), 2.5)) / 2
        if (lags := np.abs(self._lag) > _LAGGING).any():
            doubt = (lags * miss) ** 2
            covariance += np.diag(np.concatenate([doubt / 2, doubt * [1, 0, 1, 1] / _CATCH_UP**2]))

    def _limit_growth(self) -> None:
        """One stray box must not teach an edge a speed at which the box soon collapses."""
        top, bottom = self.filter.mean[6:].tolist()
        limit = _FASTEST_GROWTH * max(self.box[2:])
        if abs(top) > abs(bottom):
            self.filter.mean[6] = min(max(top, bottom - limit), bottom + limit)
        else:
            self.filter.mean[7] = min(max(bottom, top - limit), top + limit)

    def _read(self) -> None:
        middle, width, top, bottom = self.filter.mean[:4].tolist()
        width = max(width, 1.0)
        self.box = Box(middle - width / 2, top, width, max(bottom - top, 1.0))

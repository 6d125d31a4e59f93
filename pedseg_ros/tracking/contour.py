"""One person's contour and colours from frame to frame (section 5 of Horbert et al.)."""

import math

import cv2
import numpy as np
from numpy import float32 as f32

from pedseg_ros.geometry.window import GRID, Box, Patch, crop
from pedseg_ros.tracking import appearance, level_set, registration
from pedseg_ros.tracking.level_set import CELLS, COLUMNS, CONTOUR, FAR, PERSON_LINE, ROWS
from pedseg_ros.tracking.settings import TrackerSettings

_LINES = (0.5, 0.6)
"""Where the person's and the background's dividing lines start, as shares of the box's height."""
_BOX_ROWS = ROWS / 1.2
_LINE_TIME = 1.0
"""Time constant (s) with which the lines return there, lest a region shrink to nothing."""
_MEMORY_REACH = 3.0
"""The last contour counts for no more than it does this many cells from its edge."""
_LIMB_SWING = 4.0
"""Without a detection, the last contour blurred by this many cells stands in for the map."""
_DRIFT_GAIN = 0.5
_SMALLEST_AREA, _MASK_EDGE = 20, 2.0
_FLAGS = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP

_START_LINES = np.repeat(
    (np.array(_LINES)[:, None] - 0.5) * _BOX_ROWS + (ROWS - 1) / 2 - np.arange(ROWS), COLUMNS, 1
).astype(f32)
_NO_MAP = np.full(CELLS, 0.5, f32)


class Contour:
    """Three level sets and four histograms on the grid round one person.

    Each frame gives it the image, a `window` round the person, their `figure` map if they were
    detected, and how `visible` each cell of the grid is (0 to 1).
    """

    _shape: np.ndarray

    def __init__(
        self,
        image: np.ndarray,
        box: Box,
        figure: Patch,
        visible: np.ndarray,
        settings: TrackerSettings,
    ) -> None:
        self.settings = settings
        self.window = box.window()
        self.phi = np.empty((3, CELLS), f32)
        self.phi[1:] = _START_LINES if settings.localized else FAR
        self.histograms = np.zeros((4, settings.colour_bins**3), f32)
        self._regions = np.empty((4, CELLS), f32)
        self._look(image, figure, visible)
        start = figure if settings.start == "map" else Patch(box, np.ones(GRID, f32))
        level_set.signed_distance(self._odds(start.over(self.window)), self.phi[CONTOUR])
        self._adapt(1, 1)
        for _ in range(settings.start_iterations):
            self._weigh()
            settled = self._evolve(1)
            self._adapt(1, 1)
            if settled:
                break
        self._publish()
        self._home = self._place

    def advance(
        self,
        image: np.ndarray,
        window: Box,
        figure: Patch | None,
        visible: np.ndarray,
        elapsed: float,
    ) -> None:
        """Register the contour on a frame `elapsed` seconds later; adapt shape and colours."""
        settings = self.settings
        warp = self._first_guess(window)
        self.window = window
        self._look(image, figure, visible)
        self._weigh()
        mapped = self._shape is not _NO_MAP
        # A narrow band cannot find a limb that has swung clear of the last contour, so the map
        # has a say in the start.
        level = self._odds(self._shape) if mapped else np.zeros(CELLS, f32)
        if settings.shape_memory or not mapped:
            registration.register(self.phi, self._regions, warp, f32(settings.epsilon))
            last = np.clip(self._warped(CONTOUR, warp), -_MEMORY_REACH, _MEMORY_REACH)
            level += last * f32(settings.shape_memory if mapped else 1)
            self.phi[PERSON_LINE] = self._warped(PERSON_LINE, warp)
        level_set.signed_distance(level, self.phi[CONTOUR])
        if settings.shape_term and not figure:
            # The paper drops the shape term here, and then the contour bleeds into clutter.
            self._shape = 0.5 + 0.5 * np.tanh(self.phi[CONTOUR] / f32(_LIMB_SWING))
            self._weigh()
        if settings.localized:
            self.phi[1:] += f32(_rate(elapsed, _LINE_TIME)) * (_START_LINES - self.phi[1:])
        self._evolve(settings.iterations)
        self._adapt(
            _rate(elapsed, settings.person_colour_time) if figure else 0,
            _rate(elapsed, settings.background_colour_time),
        )
        self._publish()
        if figure:
            self._home = self._place

    def correct_drift(self) -> tuple[float, float]:
        """How far (px) the box should move to catch up with a contour that slid in its window."""
        self._slide = _DRIFT_GAIN * (self._place - self._home)
        x, y = self._slide.tolist()
        return x * self.window.width / COLUMNS, y * self.window.height / ROWS

    def _first_guess(self, window: Box) -> np.ndarray:
        """The warp that keeps the contour's proportions, and its place if the box caught up."""
        stretch = window.width / window.height * self.window.height / self.window.width
        return np.array([*self._slide, stretch, 1.0])

    def _look(self, image: np.ndarray, figure: Patch | None, visible: np.ndarray) -> None:
        self._colours = appearance.colour_bins(crop(image, self.window), self.settings.colour_bins)
        self._visible = visible.ravel()
        self._shape = _NO_MAP
        if figure and self.settings.shape_term:
            # A copy, as a read-only map from a message would compile the kernels again.
            self._shape = np.array(figure.over(self.window), f32).ravel()

    def _odds(self, figure: np.ndarray) -> np.ndarray:
        """Log odds that are positive where equation 19 holds."""
        figure = np.clip(figure.ravel(), f32(0.01), f32(0.99))
        return np.log(f32(self.settings.theta) * figure / (1 - figure))

    def _warped(self, which: int, warp: np.ndarray) -> np.ndarray:
        old, matrix = self.phi[which].reshape(GRID), registration.matrix(warp)
        new = cv2.warpAffine(old, matrix, GRID[::-1], None, _FLAGS, cv2.BORDER_REPLICATE)
        return new.ravel()

    def _weigh(self) -> None:
        doubts = f32(self.settings.colour_doubt), f32(self.settings.map_doubt)
        appearance.posteriors(
            self.histograms, self._colours, self._shape, self._visible, *doubts, self._regions
        )

    def _evolve(self, iterations: int) -> bool:
        settings = self.settings
        priors = f32(settings.sigma), f32(settings.smoothness), f32(settings.epsilon)
        count = 3 if settings.localized else 1
        return level_set.evolve(self.phi, self._regions, count, iterations, *priors)

    def _adapt(self, person_rate: float, background_rate: float) -> None:
        epsilon, rates = f32(self.settings.epsilon), (f32(person_rate), f32(background_rate))
        appearance.adapt(self.histograms, self._colours, self.phi, self._visible, epsilon, *rates)

    def _publish(self) -> None:
        """Set `mask`, the visible part of the person, and find the centre of the whole."""
        values = np.empty(GRID, f32)
        level_set.membership(self.phi[CONTOUR], f32(_MASK_EDGE), self._visible, values.ravel())
        showing = np.count_nonzero(values > 0.5) >= _SMALLEST_AREA
        self.mask = Patch(self.window, values) if showing else None
        self._place, self._slide = np.array(level_set.centroid(self.phi[CONTOUR])), np.zeros(2)


def _rate(elapsed: float, time_constant: float) -> float:
    return min(-math.expm1(-elapsed / time_constant), 0.99)

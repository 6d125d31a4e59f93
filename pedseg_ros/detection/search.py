"""The forest's search of an image over scales, from channels to boxes and figure maps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pedseg_ros.detection import narrowing, voting
from pedseg_ros.detection.channels import Pyramid
from pedseg_ros.detection.forest import BALLOT, MAP, PERSON, Forest, find_leaves
from pedseg_ros.geometry.window import Box, Patch
from pedseg_ros.records import Detection, Frame
from pedseg_ros.workers import Workers

ASPECT = 0.4
"""A peak's width over its height, before its votes are asked."""

_TALLEST = 2.3  # image heights: someone so near that only their upper half shows


@dataclass(frozen=True, eq=False)
class Level:
    """One scale: each patch's leaves, the image row of the first, and a cell's size in pixels."""

    leaves: np.ndarray
    top: float
    cell_width: float
    cell_height: float


@dataclass(frozen=True, eq=False)
class Peaks:
    """Maxima of the Hough space, highest first: `boxes` (n, 4), `logits` and `levels` (n)."""

    boxes: np.ndarray
    logits: np.ndarray
    levels: list[Level]


def person_heights(image_height: int, shortest: float, per_octave: int) -> list[float]:
    """The heights in pixels at which to search."""
    octaves = math.log2(_TALLEST * image_height / shortest)
    return [shortest * 2 ** (n / per_octave) for n in range(int(octaves * per_octave) + 1)]


class Search:
    """Finds the peaks of a forest's votes, and turns them into detections."""

    def __init__(self, forest: Forest, workers: Workers) -> None:
        self._forest = forest
        self._workers = workers

    def peaks(self, frame: Frame, heights: Sequence[float], floor: float, narrow: bool) -> Peaks:
        """Every peak whose logit is over `floor`, for people of these heights in pixels."""
        pyramid = Pyramid(frame.image)
        found = self._workers.map(lambda h: self._scan(frame, pyramid, h, floor, narrow), heights)
        scans = [scan for scan in found if scan is not None]
        rows = np.concatenate([np.empty((0, 5)), *(peaks for _, peaks in scans)])
        levels = [level for level, peaks in scans for _ in range(len(peaks))]
        order = np.argsort(-rows[:, 4], kind="stable")
        return Peaks(rows[order, :4], rows[order, 4], [levels[n] for n in order.tolist()])

    def _scan(
        self, frame: Frame, pyramid: Pyramid, height: float, floor: float, narrow: bool
    ) -> tuple[Level, np.ndarray] | None:
        forest = self._forest
        rows, columns = (round(side * PERSON / height) for side in pyramid.shape)
        if min(rows, columns) < 3:
            return None
        cell_height, cell_width = pyramid.shape[0] / rows, pyramid.shape[1] / columns
        top, bottom = narrowing.row_range(frame, height) if narrow else (0, pyramid.shape[0])
        first, last = max(int(top / cell_height) - 1, 0), min(int(bottom / cell_height) + 2, rows)
        if last - first < 3:
            return None
        wanted = np.ones((last - first, columns), bool)
        if narrow and frame.disparity is not None and frame.camera is not None:
            low, high = narrowing.disparity_range(frame, height)
            narrowing.keep_plausible(
                frame.disparity, first * cell_height, cell_height, low, high, wanted
            )
        leaves = np.empty((*wanted.shape, len(forest.tests)), np.uint16)
        channels = pyramid.channels(rows, columns, slice(first, last))
        find_leaves(channels, wanted, forest.tests, forest.purity, forest.floors, leaves)

        space = np.zeros((last - first + BALLOT[0], columns + BALLOT[1]), np.int32)
        voting.cast_votes(leaves, forest.weights, space)
        slope, offset, prior = forest.calibration.tolist()
        offset += prior * math.log(min(height, pyramid.shape[0]) / 100)
        peaks = np.empty((space.size // 4 + space.shape[0] + space.shape[1], 3))
        count = voting.find_peaks(space, (floor - offset) / slope, peaks)
        tall = PERSON * cell_height
        found = np.empty((count, 5))
        found[:, 0] = peaks[:count, 1] * cell_width - ASPECT * tall / 2
        found[:, 1] = (peaks[:count, 0] + first) * cell_height - tall / 2
        found[:, 2:4] = ASPECT * tall, tall
        found[:, 4] = peaks[:count, 2] * slope + offset
        return Level(leaves, first * cell_height, cell_width, cell_height), found

    def _back_project(self, peak: Box, level: Level) -> tuple[Patch, Box]:
        """A peak's figure map, and the box round that figure."""
        row = round((peak.centre[1] - level.top) / level.cell_height)
        column = round(peak.centre[0] / level.cell_width)
        figure = figure_map(self._forest, level.leaves, row, column)
        x, y = column * level.cell_width, row * level.cell_height + level.top
        window = Box.around(x, y, MAP[1] / 2 * level.cell_width, MAP[0] / 2 * level.cell_height)
        right, down, wide, tall = (np.append(figure, 1) @ self._forest.outline).tolist()
        size = PERSON * level.cell_height
        box = Box.around(x + right * size, y + down * size, max(wide, 0.2) * size, tall * size)
        return Patch(window, figure), box

    def detection(self, peaks: Peaks, group: np.ndarray) -> Detection:
        """One person from the peaks `group`, best first, that neighbouring scales have on them."""
        group = group[:3]
        weights = np.exp((peaks.logits[group] - peaks.logits[group[0]]) / 2)
        weights /= weights.sum()
        maps = [self._back_project(Box(*peaks.boxes[n]), peaks.levels[n]) for n in group]
        box = Box(*(weights @ [box for _, box in maps]).tolist())
        window = box.window()
        figure = np.tensordot(weights, [patch.over(window) for patch, _ in maps], 1)
        score = 0.5 + 0.5 * math.tanh(peaks.logits[group[0]] / 2)
        return Detection(box, score, Patch(window, figure.astype(np.float32)))


def figure_map(forest: Forest, leaves: np.ndarray, row: int, column: int) -> np.ndarray:
    """The figure map (MAP) of the person centred on this patch."""
    figure = np.zeros(MAP, np.float32)
    voting.back_project(leaves, row, column, forest.shares, forest.labels, forest.segments, figure)
    return np.clip(figure + forest.silhouette, 0, 1)

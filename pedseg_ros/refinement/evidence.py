"""What is known of one person before the first round of the CRF."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pedseg_ros.geometry.window import GRID, Box, Patch, crop
from pedseg_ros.records import Frame
from pedseg_ros.refinement.disparity import sample_disparity
from pedseg_ros.refinement.features import describe
from pedseg_ros.refinement.filters import planes
from pedseg_ros.refinement.grid import COLUMNS, ROWS
from pedseg_ros.refinement.model import Guide, RefinerModel
from pedseg_ros.refinement.trees import tree_odds

SHARP_DOUBT = 0.2
"""A map p is sharp if the sum of p (1 - p) is below this share of the sum of p."""
FIGURE_FLOOR = 0.002


@dataclass(frozen=True, eq=False)
class Evidence:
    """Maps on the grid over `window`.

    `colours` is the BGR crop; `trees` and `figure` are log odds. `seen` cells are in the image, and
    the person stays within the `allowed` ones. `start` is a track's mask.
    """

    window: Box
    colours: np.ndarray
    lab: np.ndarray
    gradient: np.ndarray
    seen: np.ndarray
    allowed: np.ndarray
    guide: Guide
    trees: np.ndarray | None
    figure: np.ndarray | None
    start: np.ndarray | None
    disparity: np.ndarray | None
    focal_baseline: float


def log_aspect(window: Box) -> float:
    """The log of width over height."""
    return math.log(window.width / window.height)


def _touching(box: Box, window: Box) -> np.ndarray:
    x, y = COLUMNS / window.width, ROWS / window.height
    corner = (box.left - window.left) * x, (box.top - window.top) * y
    left, top, right, bottom = Box(*corner, box.width * x, box.height * y).pixels(GRID)
    cells = np.zeros(GRID, bool)
    cells[top:bottom, left:right] = True
    return cells


def gather(
    frame: Frame,
    window: Box,
    model: RefinerModel,
    figure: Patch | None = None,
    start: Patch | None = None,
    *,
    limit: Box | None = None,
    use_trees: bool = True,
    use_disparity: bool = True,
) -> Evidence:
    """Crop the frame to `window` and compute the terms that no round changes."""
    colours = crop(frame.image, window)
    lab, gradient = planes(cv2.cvtColor(colours, cv2.COLOR_BGR2Lab))
    trees = odds = disparity = None
    if use_trees:
        aspect = log_aspect(window)
        labels, features = describe(lab, gradient, aspect, model.textons, model.silhouette)
        trees = tree_odds(features, labels, model.tested, model.thresholds, model.leaves)
    guide = Guide.NONE
    if figure is not None:
        chance = figure.over(window)
        doubt = 1 - float(np.vdot(chance, chance)) / max(float(chance.sum()), 1e-9)
        guide = Guide.SHARP if doubt < SHARP_DOUBT else Guide.SOFT
        odds = np.log((chance + FIGURE_FLOOR) / (1 + FIGURE_FLOOR - chance))
    focal_baseline = frame.camera.fx * frame.camera.baseline if frame.camera else 0.0
    if use_disparity and frame.disparity is not None and focal_baseline:
        disparity = sample_disparity(frame.disparity, window)
    return Evidence(
        window=window,
        colours=colours.astype(np.float32),
        lab=lab,
        gradient=gradient,
        seen=_touching(Box(0, 0, frame.image.shape[1], frame.image.shape[0]), window),
        allowed=_touching(limit or window, window),
        guide=guide,
        trees=trees,
        figure=odds,
        start=None if start is None else start.over(window) > 0.5,
        disparity=disparity,
        focal_baseline=focal_baseline,
    )

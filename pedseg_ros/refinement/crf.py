"""One person's segmentation: graph cuts and shape fits in turn (Flohr and Gavrila, figure 1)."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from pedseg_ros.geometry.window import GRID, Box, Patch, crop
from pedseg_ros.records import Frame
from pedseg_ros.refinement.chamfer import best_exemplar, image_edges, outline_points
from pedseg_ros.refinement.colour import colour_odds
from pedseg_ros.refinement.cut import graph_cut, potts_links
from pedseg_ros.refinement.disparity import closeness, disparity_odds, sample_disparity
from pedseg_ros.refinement.features import describe
from pedseg_ros.refinement.filters import planes
from pedseg_ros.refinement.grid import COLUMNS, ROWS
from pedseg_ros.refinement.model import Guide, RefinerModel, Weights
from pedseg_ros.refinement.shapes import fit_shape, signed_distance
from pedseg_ros.refinement.trees import tree_odds

SETTLED = 0.01
"""The share of a mask's cells that may still change in its last round."""
SHARP_DOUBT = 0.2
"""A map p is sharp if the sum of p (1 - p) is below this share of the sum of p."""
FIGURE_FLOOR = 0.002
FORBIDDEN = -100.0


@dataclass(frozen=True, eq=False)
class Evidence:
    """All that is known of one person before the first round, on the grid over `window`.

    `trees` and `figure` are log odds. `seen` cells are in the image, and the person stays within
    the `allowed` ones. `start` is the mask to start from, if there is one.
    """

    window: Box
    aspect: float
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


def log_aspect(box: Box) -> float:
    """The log of width over height."""
    return math.log(box.width / box.height)


def crop_planes(image: np.ndarray, window: Box) -> tuple[np.ndarray, np.ndarray]:
    """The Lab planes and the gradient of a BGR image under `window`."""
    return planes(cv2.cvtColor(crop(image, window), cv2.COLOR_BGR2Lab))


def _touching(box: Box, window: Box) -> np.ndarray:
    x, y = COLUMNS / window.width, ROWS / window.height
    inner = Box(
        (box.left - window.left) * x, (box.top - window.top) * y, box.width * x, box.height * y
    )
    left, top, right, bottom = inner.pixels(GRID)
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
    aspect = log_aspect(window)
    lab, gradient = crop_planes(frame.image, window)
    seen = _touching(Box(0, 0, frame.image.shape[1], frame.image.shape[0]), window)
    trees = odds = disparity = None
    if use_trees:
        labels, features = describe(lab, gradient, aspect, model.textons, model.silhouette)
        trees = tree_odds(features, labels, model.tested, model.thresholds, model.leaves)
    guide = Guide.NONE
    if figure is not None:
        chance = figure.over(window)
        doubt = 1 - float((chance * chance).sum()) / max(float(chance.sum()), 1e-9)
        guide = Guide.SHARP if doubt < SHARP_DOUBT else Guide.SOFT
        odds = np.log((chance + FIGURE_FLOOR) / (1 + FIGURE_FLOOR - chance))
    focal_baseline = frame.camera.fx * frame.camera.baseline if frame.camera else 0.0
    if use_disparity and frame.disparity is not None and focal_baseline:
        disparity = sample_disparity(frame.disparity, window)
    allowed = _touching(limit or window, window)
    first = None if start is None else start.over(window) > 0.5
    return Evidence(
        window, aspect, lab, gradient, seen, allowed, guide, trees, odds, first, disparity, focal_baseline
    )  # fmt: skip


def alternate(
    evidence: Evidence, model: RefinerModel, weights: Weights, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mask after at most `rounds` rounds, and the unary log odds that it was cut from."""
    fixed = np.where(evidence.allowed, np.float32(weights.bias), np.float32(FORBIDDEN))
    for weight, term in (weights.trees, evidence.trees), (weights.figure, evidence.figure):
        if term is not None:
            fixed += weight * term
    mask = evidence.start
    if mask is None or not mask.any():
        mask = fixed > max(weights.bias, 0)

    odds = fixed
    if weights.shape or not rounds or not mask.any():
        outline = outline_points(mask)
        edges = image_edges(evidence.gradient)
        exemplar = best_exemplar(edges, outline, model.cells, model.aspects, evidence.aspect)
        shape, pose = model.exemplars[exemplar], model.poses[exemplar]
        if not rounds or not mask.any():
            odds = signed_distance(shape)
            mask = odds > 0

    links = None
    for done in range(rounds):
        unary = fixed.copy()
        if weights.shape:
            outline = outline_points(mask) if done else outline
            shape = fit_shape(
                shape, outline, model.means[pose], model.modes[pose], model.spreads[pose]
            )
            unary += weights.shape * signed_distance(shape)
        if weights.colour:
            unary += weights.colour * colour_odds(evidence.lab, mask, evidence.seen)
        close = None
        if evidence.disparity is not None:
            close = closeness(evidence.disparity, mask & evidence.seen, evidence.focal_baseline)
            if close is not None:
                unary += weights.disparity * disparity_odds(evidence.disparity, close, mask)
                close[evidence.disparity == 0] = -1
        if links is None:
            close = np.zeros(GRID, np.float32) if close is None else close
            links = potts_links(
                evidence.lab, evidence.gradient, close, weights.colour_edges, weights.contour_edges
            )
        cut = graph_cut(unary, links)
        if not cut.any():  # smoothing must not erase a person
            break
        changed = np.count_nonzero(cut ^ mask)
        mask, odds = cut, unary
        if changed <= SETTLED * np.count_nonzero(mask):
            break
    return mask, odds

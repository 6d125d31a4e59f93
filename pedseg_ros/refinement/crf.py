"""One person's segmentation: graph cuts and shape fits in turn (Flohr and Gavrila, figure 1)."""

import numpy as np

from pedseg_ros.geometry.window import GRID
from pedseg_ros.refinement.chamfer import best_exemplar, image_edges, outline_points
from pedseg_ros.refinement.colour import colour_odds
from pedseg_ros.refinement.cut import graph_cut, potts_links
from pedseg_ros.refinement.disparity import disparity_odds
from pedseg_ros.refinement.evidence import Evidence, log_aspect
from pedseg_ros.refinement.model import RefinerModel, Weights
from pedseg_ros.refinement.shapes import fit_shape, signed_distance

SETTLED = 0.01
"""The share of a mask's cells that may still change in its last round."""
FORBIDDEN = -100.0


def alternate(
    evidence: Evidence, model: RefinerModel, weights: Weights, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mask after at most `rounds` rounds, and the unary log odds that it was cut from."""
    fixed = np.where(evidence.allowed, np.float32(weights.bias), np.float32(FORBIDDEN))
    for weight, term in (weights.trees, evidence.trees), (weights.figure, evidence.figure):
        if term is not None:
            fixed += weight * term
    tracked = evidence.start is not None and evidence.start.any()
    mask = evidence.start if tracked else fixed > max(weights.bias, 0)
    assert mask is not None

    edges, outline = image_edges(evidence.gradient), outline_points(mask)
    best = best_exemplar(edges, outline, model.cells, model.aspects, log_aspect(evidence.window))
    shape, pose = model.exemplars[best], model.poses[best]
    shape_model = model.means[pose], model.modes[pose], model.spreads[pose]
    if tracked:
        shape = fit_shape(shape, outline, *shape_model)
    odds = distance = signed_distance(shape)
    if not rounds or not len(outline):
        mask = distance > 0

    for done in range(rounds):
        if done and weights.shape:
            shape = fit_shape(shape, outline_points(mask), *shape_model)
            distance = signed_distance(shape)
        # Cells on which mask and shape disagree would only teach the mixtures the mask's errors.
        trusted = evidence.seen & (mask == (distance > 0)) if weights.shape else evidence.seen
        unary = fixed + weights.shape * distance
        if weights.colour:
            unary += weights.colour * colour_odds(evidence.lab, mask, trusted)
        close = np.zeros(GRID, np.float32)
        if evidence.disparity is not None:
            by_depth, close = disparity_odds(evidence.disparity, mask, evidence.focal_baseline)
            unary += weights.disparity * by_depth
        if not done:
            potts = weights.colour_edges, weights.contour_edges
            links = potts_links(evidence.lab, evidence.gradient, close, *potts)
        cut = graph_cut(unary, links)
        size, changed = np.count_nonzero(cut), np.count_nonzero(cut ^ mask)
        if size:  # smoothing must not erase a person
            mask, odds = cut, unary
        if not size or changed <= SETTLED * size:
            break
    return mask, odds

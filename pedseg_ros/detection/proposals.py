"""Chooses the few boxes that the verifier has time to look at."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from pedseg_ros.detection.suppression import suppress, winners
from pedseg_ros.geometry.window import Box, box_iou, shared_areas

UNSUPPORTED = -2.5
"""The logit where nobody is proposed."""

_SURE = 0.2  # the logit above which a proposal is verified however many others there are
_CROWD = 100  # but for this limit
_DISCOUNT = 1.2


def merged(lists: Sequence[np.ndarray]) -> np.ndarray:
    """Boxes and logits (n, 5) from several tiles or scales as one list, best first."""
    found = np.concatenate([np.empty((0, 5)), *lists])
    return found[np.argsort(-found[:, 4], kind="stable")]


def support(boxes: ArrayLike, proposals: np.ndarray) -> list[float]:
    """For each box, the best logit of the `proposals` (n, 5) that lie on it."""
    logits = np.where(box_iou(boxes, proposals[:, :4]) > 0.45, proposals[:, 4], UNSUPPORTED)
    return logits.max(1, initial=UNSUPPORTED).tolist()


def discounted(proposals: np.ndarray, people: ArrayLike) -> np.ndarray:
    """`proposals` (n, 5), with the doubtful ones lowered by as much as they lie on `people`.

    Most such are parts of them, and would keep the verifier from someone in plain view.
    """
    shared = shared_areas(proposals[:, :4], np.reshape(people, (-1, 4))).sum(1)
    shares, lowered = np.minimum(shared / proposals[:, 2:4].prod(1), 1), proposals.copy()
    lowered[:, 4] -= _DISCOUNT * shares * (proposals[:, 4] <= _SURE)
    return merged([lowered])


def novel(
    proposals: np.ndarray,
    seen: ArrayLike,
    count: int,
    floor: float,
    stale: Callable[[Box], bool] = lambda _: False,
) -> list[Box]:
    """The `count` best `proposals` (n, 5) over `floor`, and all sure ones.

    Those that are `seen` or `stale` are passed over.
    """
    proposals = proposals[:2000][proposals[:2000, 4] > floor]
    proposals = proposals[box_iou(proposals[:, :4], seen).max(1, initial=0) < 0.55]
    kept = proposals[winners(suppress(proposals, 0.5, 1.0, max(count, _CROWD)))]
    boxes: list[Box] = []
    for *sides, logit in kept.tolist():
        if len(boxes) >= count and logit <= _SURE:
            break
        if not stale(box := Box(*sides)):
            boxes.append(box)
    return boxes

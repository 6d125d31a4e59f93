"""Who is found, by their height in the image and by how much of them shows."""

import math
from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from pedseg_ros.evaluation.matching import match
from pedseg_ros.evaluation.tables import Cell, Table
from pedseg_ros.evaluation.truth import TrueBoxes
from pedseg_ros.geometry.window import box_iou

_HEIGHTS = (0, 30, 45, 60, 90, 150, math.inf)  # px
_VISIBLE = (0, 0.2, 0.5, 0.8, math.inf)


def recall_tables(images: Iterable[tuple[TrueBoxes, np.ndarray]]) -> list[Table]:
    """The tables, from each image's true people and found boxes (n, 4)."""
    people = []
    for true, boxes in images:
        found = match(box_iou(true.boxes, boxes))
        people += [
            (true.boxes[n, 3], true.visible[n], n in found) for n in np.flatnonzero(true.counted)
        ]
    height, visible, hit = np.array(people, float).reshape(-1, 3).T

    def row(chosen: np.ndarray, suffix: str = "") -> dict[str, Cell]:
        share = 100 * float(hit[chosen].mean()) if chosen.any() else None
        return {f"people{suffix}": int(chosen.sum()), f"recall{suffix}": share}

    by_height, by_occlusion = {}, {}
    for low, high in pairwise(_HEIGHTS):
        chosen = (low <= height) & (height < high)
        name = f"{low} to {high} px" if high < math.inf else f"{low} px or more"
        by_height[name] = row(chosen) | row(chosen & (visible >= _VISIBLE[-2]), " in plain view")
    for low, high in pairwise(_VISIBLE):
        name = f"{100 * low:.0f} to {100 * min(high, 1):.0f}% visible"
        by_occlusion[name] = row((low <= visible) & (visible < high))
    return [
        Table("recall-by-height", "Recall (%) by height", by_height, "recall"),
        Table("recall-by-occlusion", "Recall (%) by occlusion", by_occlusion, "recall"),
    ]

"""Tells whole, standing people from the rest of what data sets label as people."""

from collections.abc import Sequence

import cv2
import numpy as np

from pedseg_ros.geometry.window import Box

_BANDS = 12
_ODDEST = 0.31  # root mean square of the log ratio to the typical widths


def widths(mask: np.ndarray, box: Box) -> np.ndarray:
    """A mask's (uint8, 0 to 255) width in bands from head to foot, as a share of its height."""
    _, top, _, bottom = box.pixels(mask.shape)
    rows = mask[top:bottom].sum(1, keepdims=True) / (255 * box.height)
    return cv2.resize(rows, (1, _BANDS), interpolation=cv2.INTER_AREA)[:, 0]


def are_standing(people: Sequence[np.ndarray]) -> np.ndarray:
    """Whose `widths` are typical: at least half of the people's.

    A box's proportions do not tell them from someone seated, or seen from the waist up.
    """
    if not people:
        return np.empty(0, bool)
    profiles = np.log(np.array(people) + 0.03)
    oddness = np.sqrt(((profiles - np.median(profiles, 0)) ** 2).mean(1))
    return oddness <= max(_ODDEST, np.median(oddness))

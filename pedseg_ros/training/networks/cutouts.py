"""The outlined people who may be pasted into other pictures."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from pedseg_ros.training.dataset import Label, Picture

UPRIGHT = 1.8
"""The least height over width of someone who stands."""

_SMALLEST = 110  # px


def is_upright(label: Label) -> bool:
    return label.box.height >= UPRIGHT * label.box.width


def is_whole(label: Label) -> bool:
    """Whether they are in some other posture, and the picture's edges do not cut them."""
    assert label.runs
    (rows, columns), box = label.runs["size"], label.box
    return not is_upright(label) and min(*box[:2], columns - box.right, rows - box.bottom) > 2


class Cutouts:
    """Those in `pictures` who are `wanted`. A small set's people come up more often each."""

    def __init__(self, pictures: Sequence[Picture], wanted: Callable[[Label], bool]) -> None:
        self._people = [
            (n, label)
            for n, picture in enumerate(pictures)
            for label in picture.people
            if label.runs and max(label.box[2:]) >= _SMALLEST and wanted(label)
        ]
        counts = Counter(pictures[n].source for n, _ in self._people)
        weights = [counts[pictures[n].source] ** -0.6 for n, _ in self._people]
        self._odds = np.cumsum(weights) / sum(weights)

    def __bool__(self) -> bool:
        return bool(self._people)

    def draw(self, random: np.random.Generator) -> tuple[int, Label]:
        """A picture's index, and someone in it."""
        return self._people[np.searchsorted(self._odds, random.random())]

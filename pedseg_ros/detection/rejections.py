"""Remembers the places that showed nobody new, so that the verifier is not asked again."""

from collections.abc import Sequence
from typing import NamedTuple

from pedseg_ros.detection.template import Template
from pedseg_ros.geometry.window import Box, box_iou
from pedseg_ros.records import Detection, Frame

_BRIEFLY, _LONGEST = 0.25, 3.0  # s for which a place is passed over, and while it looks the same
_EMPTY = 0.05  # a score
_GRID, _REACH = (16, 8), (3, 3)  # cells over a box, and those searched on each side of it
_SAME = 0.94  # a correlation
_GROWTH = 1.25


class _Place(NamedTuple):
    looks: Template
    stamp: float


class Rejections:
    """Proposals whose answer was nobody, or somebody who is followed already."""

    def __init__(self) -> None:
        self._places: list[_Place] = []

    def record(
        self, frame: Frame, boxes: Sequence[Box], answers: Sequence[Detection], known: Sequence[Box]
    ) -> None:
        """Take in the `answers` to `boxes`. `known` are the boxes of those who are followed."""
        found = [answer.box for answer in answers]
        own = box_iou(boxes, found).diagonal() > 0.5
        doubles = (box_iou(found, known) > 0.6).any(1) & ~own
        self._places = [place for place in self._places if frame.stamp - place.stamp < _LONGEST]
        self._places += [
            _Place(Template(frame, box, _GRID), frame.stamp)
            for box, answer, double in zip(boxes, answers, doubles, strict=True)
            if answer.score < _EMPTY or double
        ]

    def recent(self, stamp: float) -> list[Box]:
        """The boxes that have only just been rejected."""
        return [place.looks.box for place in self._places if stamp - place.stamp < _BRIEFLY]

    def recognise(self, frame: Frame, box: Box) -> bool:
        """Whether `box` shows what a rejected one of much its size showed, near there."""
        size, (x, y) = max(box[2:]), box.centre
        for looks, _ in reversed(self._places):
            (u, v), growth = looks.box.centre, size / max(looks.box[2:])
            is_near = abs(u - x) + abs(v - y) < size and 1 / _GROWTH < growth < _GROWTH
            if is_near and looks.find(frame, (x, y), _REACH).likeness > _SAME:
                return True
        return False

"""What the detector remembers between frames, to spend the verifier's time where it counts."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from pedseg_ros.detection.proposals import UNSUPPORTED, merged, support
from pedseg_ros.detection.review import Opinion
from pedseg_ros.detection.sources import Scan
from pedseg_ros.detection.template import Template
from pedseg_ros.geometry.gate import cut_edges
from pedseg_ros.geometry.window import Box, Patch, box_iou
from pedseg_ros.records import Detection, Frame

_PATIENCE = 0.25  # s for which a lost person is still looked for
_WORTH_FOLLOWING, _SURE = 0.2, 0.75  # scores
_SETTLED = 0.1  # s for which they must have been seen in every look
_REST = 0.07  # s after a look, within which another adds nothing if they are settled
_BESIDE, _RIVAL = 0.08, 0.6  # the IoU of two windows, and the share of one's height that counts
_COMPANY_TIME = 2.0  # s for which a neighbour who is no longer seen may be there still
_TORSO = slice(15, 55)  # rows of a figure map
_SLIM, _KEPT = 0.32, 0.58  # of a box's height and width: the window still holds all of it
_WIDER, _TALLER = 1.1, 1.03  # than their last box, so that the next can grow
_UPPER = 0.6  # the share of someone upright, from the top, that a stride leaves as it was
_TEMPLATE, _REACH = (20, 12), (5, 6)  # cells over that part, and those searched on each side of it
_LOST, _SUDDEN = 0.5, 0.25  # the correlation with the template, and its fall in one frame
_SPEED_TIME = 0.25  # s
_TIME_SLACK = 1e-3


class Sighting:
    """Someone whom the verifier has seen, followed between its looks by a small grey template.

    `accompanied` is when someone else was last close beside them.
    """

    _shift: tuple[float, float]
    _template: Template
    _likeness: float

    def __init__(self, frame: Frame, found: Detection) -> None:
        self.supports: dict[Hashable, float] = {}  # each source's last logit here
        self.opinion: Opinion | None = None
        self.accompanied = -math.inf
        self._speed = np.zeros(2)  # px/s
        self._born = self._since = self._stamp = frame.stamp
        self._take(frame, found)

    @property
    def box(self) -> Box:
        return self._moved(self.last.box)

    @property
    def question(self) -> Box:
        """The box that the verifier is shown next: in company, a slim one on the torso.

        Given only its own answers, it would stretch them over a neighbour frame by frame, or
        shrink them to a part of someone alone.
        """
        in_company = self._stamp - self.accompanied < _COMPANY_TIME
        return self._moved(self._slim if in_company else self._whole)

    @property
    def is_sure(self) -> bool:
        return self.last.score > _SURE

    @property
    def support(self) -> float:
        return max(self.supports.values(), default=UNSUPPORTED)

    def anchor(self, proposed: Box) -> None:
        """Take in a likely proposal on them, in this frame."""
        x, y = self._shift
        self._whole = proposed._replace(left=proposed.left - x, top=proposed.top - y)

    def carried(self) -> Detection:
        """The last detection, moved on."""
        figure = self.last.figure
        figure = figure and Patch(self._moved(figure.window), figure.values)
        return replace(self.last, box=self.box, figure=figure, fresh=False)

    def confirm(self, frame: Frame, found: Detection) -> None:
        """Take in the verifier's answer."""
        before, elapsed = self._slim.centre, frame.stamp - self._looked
        self._take(frame, found)
        if elapsed > 0:
            rate = max(-math.expm1(-elapsed / _SPEED_TIME), elapsed / (frame.stamp - self._born))
            self._speed += (np.subtract(self._slim.centre, before) / elapsed - self._speed) * rate

    def follow(self, frame: Frame) -> None:
        """Move on to `frame`."""
        x, y = (self._shift + self._speed * (frame.stamp - self._stamp)).tolist()
        self._shift, self._stamp = (x, y), frame.stamp
        centre = self._moved(self._template.box).centre
        likeness, across, down = self._template.find(frame, centre, _REACH)
        self._changed = likeness < max(self._likeness - _SUDDEN, _LOST)
        self._likeness = likeness
        if likeness > _LOST:
            self._shift = x + across, y + down

    def urgency(self, frame: Frame, look_time: float) -> float:
        """How much a look is worth. It is infinite where no contour can stand in for one."""
        left, _, right, _ = cut_edges(self.box, frame.image.shape)
        age = frame.stamp - self._looked
        unsettled = self._looked - self._since < _SETTLED - _TIME_SLACK or self._changed
        if unsettled or left or right or age > look_time - _TIME_SLACK:
            return math.inf
        if age < _REST - _TIME_SLACK:
            return 0.0
        doubts = (self.accompanied == frame.stamp) + (not self.is_sure)
        return age * (1 + doubts + 3 * (1 - self._likeness)) * math.sqrt(max(self.box[2:]))

    def miss(self) -> bool:
        """Note that the verifier did not find them. Returns whether to go on looking."""
        self._since = self._stamp
        return self.last.score > 0.5 and self._stamp - self._looked < _PATIENCE

    def _take(self, frame: Frame, found: Detection) -> None:
        self.last, self._looked = found, frame.stamp
        self._slim = part = box = found.box
        self._whole = Box.around(*box.centre, _WIDER * box.width, _TALLER * box.height)
        if box.width < box.height and (figure := found.figure):
            columns = figure.values[_TORSO].sum(0) + 1e-3
            share = float(columns @ np.arange(0.5, len(columns)) / columns.sum()) / len(columns)
            x = figure.window.left + share * figure.window.width
            width = max(_SLIM * box.height, _KEPT * box.width)
            self._slim = Box.around(x, box.centre[1], width, box.height)
            part = self._slim._replace(height=_UPPER * box.height)
        self._template = Template(frame, part, _TEMPLATE)
        self._shift, self._likeness, self._changed = (0.0, 0.0), 1.0, False

    def _moved(self, box: Box) -> Box:
        return Box(box.left + self._shift[0], box.top + self._shift[1], box.width, box.height)


class Memory:
    """The people of the last frames."""

    def __init__(self) -> None:
        self.sightings: list[Sighting] = []

    @property
    def crowd(self) -> int:
        """How many are surely people. A passing false alarm must not slow the search."""
        return sum(sighting.is_sure for sighting in self.sightings)

    def advance(self, frame: Frame, looks: int, look_time: float) -> list[Sighting]:
        """Move on to `frame`. Returns those whom the verifier should look at."""
        for sighting in self.sightings:
            sighting.follow(frame)
        windows = [sighting.box.window() for sighting in self.sightings]
        sure = np.array([sighting.is_sure for sighting in self.sightings], bool)
        heights = np.array([window.height for window in windows])
        rivals = sure & (heights > _RIVAL * heights[:, None])
        beside = ((box_iou(windows, windows) > _BESIDE) & rivals).sum(1) > sure
        for sighting in compress(self.sightings, beside.tolist()):
            sighting.accompanied = frame.stamp
        urgencies = {sighting: sighting.urgency(frame, look_time) for sighting in self.sightings}
        count = max(looks, list(urgencies.values()).count(math.inf))
        return sorted(filter(urgencies.get, urgencies), key=lambda one: -urgencies[one])[:count]

    def opinions(self, found: Sequence[Detection]) -> list[Opinion | None]:
        """What the judge has said of each of these people."""
        judged = [sighting for sighting in self.sightings if sighting.opinion]
        overlaps = box_iou([one.box for one in found], [sighting.box for sighting in judged])
        return [judged[r.argmax()].opinion if r.max(initial=0) > 0.45 else None for r in overlaps]

    def record(
        self,
        frame: Frame,
        found: Mapping[Detection, Opinion | None],
        heard: Sequence[tuple[Scan, np.ndarray]],
    ) -> None:
        """Follow the people `found`, best first, from now on. `heard` are the scans' proposals."""
        people = [detection for detection in found if detection.score >= _WORTH_FOLLOWING]
        boxes = [person.box for person in people]
        overlaps = box_iou(boxes, [sighting.box for sighting in self.sightings])
        replaced = overlaps.max(0, initial=0) > 0.55
        kept = []
        for person, row in zip(people, overlaps, strict=True):
            if row.max(initial=0) > 0.3:
                kept.append(self.sightings[row.argmax()])
                replaced[row.argmax()], overlaps[:, row.argmax()] = True, 0
                if person.fresh:
                    kept[-1].confirm(frame, person)
            else:
                kept.append(Sighting(frame, person))
            kept[-1].opinion = found[person]
        lost = (
            sighting for sighting, gone in zip(self.sightings, replaced, strict=True) if not gone
        )
        self.sightings = kept + [sighting for sighting in lost if sighting.miss()]
        boxes = [sighting.box for sighting in self.sightings]
        for scan, proposals in heard:
            for sighting, logit in zip(self.sightings, support(boxes, proposals), strict=True):
                if scan.first <= sighting.box.centre[0] < scan.last:
                    sighting.supports[scan.source] = logit
        likely = merged([proposals[proposals[:, 4] > 0] for _, proposals in heard])
        for sighting, fits in zip(self.sightings, box_iou(boxes, likely[:, :4]) > 0.4, strict=True):
            if fits.any():
                sighting.anchor(Box(*likely[fits.argmax(), :4].tolist()))

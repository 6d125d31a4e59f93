"""One frame's detections, with all that association wants to know of them."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import logit

from pedseg_ros.geometry.gate import Fit, can_stand, has_human_size
from pedseg_ros.geometry.window import Box, box_iou, shared_areas
from pedseg_ros.records import Detection, Frame
from pedseg_ros.tracking import box_motion
from pedseg_ros.tracking.locating import depth_range
from pedseg_ros.tracking.sampling import Thumbnails
from pedseg_ros.tracking.settings import TrackerSettings
from pedseg_ros.tracking.silhouette import silhouette

_IN_FRONT, _SHORTER = 0.06, 0.25
_TOO_LOOSE = 1.5
"""From this `box_error` on, a change of posture or pace is lost in the boxes' own jitter."""
_REPEATED = (0.4, 0.8)
_EXTRAPOLATED = 2.5
"""How much looser a box is that is not fresh."""


class Sightings:
    """Arrays and lists with an entry for each of `detections`.

    `evidence` is a score's log odds above `start_score`, and `strengths` the same from 0 to 1.
    `cover` is the share of a box behind likely people, and `doubts` how many times looser than
    the best it probably is. `repeats` (0 to 1) is how surely it is a second detection of someone.
    `off_plane` marks those who cannot be on level ground, and `fits` says what the gate found.
    `figures` has a silhouette where the detector gave no map.
    """

    def __init__(
        self, frame: Frame, detections: Sequence[Detection], settings: TrackerSettings
    ) -> None:
        self._frame, self.detections = frame, detections
        self.off_plane = np.zeros(len(detections), bool)
        self.fits = [Fit.FITS] * len(detections)
        self.show_posture = settings.box_error < _TOO_LOOSE
        self.boxes = np.array([found.box for found in detections], float).reshape(-1, 4)
        scores = np.clip([found.score for found in detections], 1e-4, 0.9999)
        self.evidence = logit(scores) - logit(settings.start_score)
        self.strong = self.evidence >= 0
        self.strengths = 1 / (1 + np.exp(-self.evidence))
        self.figures = [found.figure or silhouette(found.box) for found in detections]
        self.thumbnails = Thumbnails(self.figures)
        self.disparities = self.thumbnails.disparities(frame)
        self.signatures = self.thumbnails.signatures(frame.image)
        self.cover = cover(self.boxes, self.boxes[self.strengths >= 0.6])
        self.repeats = self._repeats()
        self.doubts = settings.box_error * (
            1 + 1.5 * self.cover + 1.5 * np.maximum(0.85 - self.strengths, 0)
        )
        self.doubts *= [1 if found.fresh else _EXTRAPOLATED for found in detections]
        self.edges = box_motion.edges(self.boxes)
        self.errors = box_motion.errors(self.boxes, self.doubts)

    def fit(self, slope: float) -> list[Fit]:
        """Whether each can be a person on ground that leaves the frame's plane by `slope`."""
        camera, plane, shape = self._frame.camera, self._frame.plane, self._frame.image.shape
        assert camera
        fits = []
        for found, disparity in zip(self.detections, self.disparities, strict=True):
            depths = depth_range(camera, disparity)
            if not has_human_size(found.box, shape, camera, depths):
                fits.append(Fit.WRONG_SIZE)
            elif plane and not can_stand(found.box, shape, camera, plane, slope, depths):
                fits.append(Fit.OFF_GROUND)
            else:
                fits.append(Fit.FITS)
        return fits

    def _repeats(self) -> np.ndarray:
        """Near 1 for a figure that a better detection's explains, unless in front or a child."""
        near, top, height = nearness(self.boxes), self.boxes[:, 1], self.boxes[:, 3]
        rivals = (self.evidence > self.evidence[:, None]) & (box_iou(self.boxes, self.boxes) > 0)
        rivals &= near[:, None] < near + _IN_FRONT * height
        rivals &= top[:, None] < top + _SHORTER * height
        shared = self.thumbnails.shared(self.thumbnails, rivals).sum(axis=1)
        return np.interp(shared / self.thumbnails.areas, _REPEATED, (0, 1))


def is_usable(detection: Detection, shape: tuple[int, ...]) -> bool:
    """Whether the detection is finite and has pixels in an image of `shape`."""
    box = detection.box
    finite = math.isfinite(sum(box) + detection.score)
    return finite and min(box.width, box.height) >= 1 and share_in_image(box, shape) > 0.01


def share_in_image(box: Box, shape: tuple[int, ...]) -> float:
    inside = box.clipped(shape)
    return inside.width * inside.height / (box.width * box.height)


def nearness(boxes: np.ndarray) -> np.ndarray:
    """The paper's depth order: lower feet are nearer. Among cut-off feet, the larger person is."""
    return boxes[..., 1] + 1.02 * boxes[..., 3]


def cover(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The share (n) of each of `boxes` (n, 4) that lies behind nearer `others` (m, 4)."""
    shares = shared_areas(boxes, others) / (boxes[:, 2:3] * boxes[:, 3:])
    shares *= nearness(others) > nearness(boxes)[:, None]
    return 1 - np.prod(1 - shares, axis=1)

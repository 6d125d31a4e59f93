"""All that the tracker remembers of one possible person, and when they are reported."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pedseg_ros.geometry.body import ADULT_HEIGHT, LENGTH, SQUAT
from pedseg_ros.geometry.gate import Fit, cut_edges
from pedseg_ros.geometry.window import Box, Patch
from pedseg_ros.records import Detection, Frame, Person
from pedseg_ros.tracking.box_motion import BoxMotion, changes_posture
from pedseg_ros.tracking.contour import Contour
from pedseg_ros.tracking.egomotion import Motion
from pedseg_ros.tracking.ground_motion import GroundMotion
from pedseg_ros.tracking.locating import Sight, locate
from pedseg_ros.tracking.sampling import Disparity
from pedseg_ros.tracking.settings import TrackerSettings
from pedseg_ros.tracking.sightings import Sightings, share_in_image

_BEAT = 0.1
"""Frames closer than this (s) repeat each other's errors, so they count for less evidence."""
_CERTAIN, _HOPELESS = 6.0, -1.5
_MISS, _WEAK = -0.6, -0.5
"""The evidence of a beat in plain view with no detection, and the least with a weak one."""
_DUPLICATE = 2.0
"""The extra evidence that a newcomer needs each beat if their pixels are someone else's too."""
_OFF_PLANE = 0.4
"""The same if they can only be someone on a slope."""
_PLENTY, _SHARE = 0.52, 0.23
"""A newcomer's evidence in a beat counts up to this, or by this share if that is more: false
alarms score well too, but seldom last."""
_MOST = 1.5
_SIGNATURE_TIME = 1.0
_MISFIT_TIME = 0.15
"""For longer than this (s), it is no slip of the detector that a box does not fit the geometry."""
_RIDE_TIME, _SETTLING_TIME = 1.0, 0.25
_STOOPED = 5.0
"""How much less a box says of the height of someone who is not upright."""
_NEAREST_DEPTH = 0.3
_TIME_SLACK = 1e-3


class Target:
    """Someone followed from frame to frame. `id` is None until the evidence confirms them.

    `detection` and `figure` are this frame's, or None. `unseen` is the time (s) since the last
    detection, `unmapped` that since the last with a figure map, and `cover` the share of the box
    that is behind someone or something.
    """

    detection: Detection | None
    figure: Patch | None

    def __init__(
        self, seen: Sightings, index: int, elapsed: float, settings: TrackerSettings
    ) -> None:
        self.id: int | None = None
        self.motion = BoxMotion(seen.edges[index], seen.errors[index])
        self.ground: GroundMotion | None = None
        self.contour: Contour | None = None
        self.signature = seen.signatures[index].copy()
        self.evidence = 0.0
        self.gone = False
        self._since_strong = self.unmapped = math.inf
        self._established = False
        self.fit, self._misfit_for = Fit.FITS, 0.0
        self._since_ride = self._since_posture = math.inf
        self._camera_sweep = 0.0
        # In a first frame nobody has had a chance to be seen twice.
        self._note(seen, index, 1.0, settings, first_frame=not elapsed)

    @property
    def box(self) -> Box:
        return self.motion.box

    @property
    def mask(self) -> Patch | None:
        """The visible part of their contour, if they have one."""
        return self.contour.mask if self.contour else None

    @property
    def is_misfit(self) -> bool:
        """Whether the geometry keeps saying that they cannot be a person."""
        return self._misfit_for > _MISFIT_TIME

    @property
    def is_unsettled(self) -> bool:
        """Whether they have just changed posture, and may not have finished."""
        return self._since_posture < _SETTLING_TIME

    @property
    def rides(self) -> bool:
        return self._since_ride <= _RIDE_TIME

    @property
    def stands(self) -> bool:
        """Whether they seem upright and on foot."""
        return not self.rides and self.box.width <= SQUAT * self.box.height

    def depth(self, frame: Frame) -> float:
        """The distance (m) along the optical axis; an adult's of this size if it is unknown."""
        if self.ground:
            return float(self.ground.position[2])
        return ADULT_HEIGHT * frame.camera.fy / self.box.height if frame.camera else math.nan

    def shape(self) -> Patch:
        """The last figure map, where it is expected now."""
        return Patch(self.box.window(), self._shape.values)

    def predict(self, frame: Frame, elapsed: float, ego: Motion) -> None:
        """Move on to `frame`, `elapsed` seconds later."""
        self.unseen += elapsed
        self.unmapped += elapsed
        self._since_strong += elapsed
        self._since_ride += elapsed
        self._since_posture += elapsed
        self._misfit_for += elapsed * bool(self.fit)
        x, y = self.box.centre
        camera = frame.camera
        if ego.rigid is not None and camera:
            z = max(self.depth(frame), _NEAREST_DEPTH)
            point = (x - camera.cx) / camera.fx * z, (y - camera.cy) / camera.fy * z, z, 1.0
            right, down, ahead, _ = (ego.rigid @ point).tolist()
            self.gone |= ahead < _NEAREST_DEPTH / 2
            ahead = max(ahead, _NEAREST_DEPTH / 2)
            scale = z / ahead
            u, v = camera.cx + camera.fx * right / ahead, camera.cy + camera.fy * down / ahead
        else:
            scale = math.hypot(*ego.image[:, 0])
            u, v = (ego.image @ (x, y, 1.0)).tolist()
        self._camera_sweep = (u - x) / elapsed if elapsed else 0.0
        # A box that the image cuts off does not move and grow as the person does.
        unrest = 2.5 if self.detection and any(cut_edges(self.box, frame.image.shape)) else 1.0
        self.motion.predict(elapsed, scale, u - scale * x, v - scale * y, unrest)
        if self.ground:
            self.ground.predict(elapsed, ego.rigid)

    def see(self, seen: Sightings, index: int, elapsed: float, settings: TrackerSettings) -> None:
        """Take in the detection at `index`. One that is not fresh only says that they are there."""
        if not seen.detections[index].fresh:
            self.detection, self.figure = seen.detections[index], self.shape()
            self.cover, self.unseen, self._coasted = float(seen.cover[index]), 0.0, 0.0
            self.fit = seen.fits[index]
            self._misfit_for *= bool(self.fit)
            return
        if seen.show_posture and changes_posture(self.motion.filter.mean[:4], seen.edges[index]):
            self._since_posture = 0.0
        new_posture = self.is_unsettled
        edges, errors = seen.edges[index], seen.errors[index]
        stoops = seen.show_posture and self.motion.stoops(edges, errors)
        self.motion.correct(edges, errors, new_posture or stoops, seen.show_posture)
        rate = max(-math.expm1(-elapsed / _SIGNATURE_TIME), 0.5 * (self.id is None or new_posture))
        rate *= (1 - seen.cover[index]) ** 2
        self.signature += np.float32(rate) * (seen.signatures[index] - self.signature)
        self.signature /= max(math.sqrt(self.signature @ self.signature), 1e-6)
        self._note(seen, index, min(elapsed / _BEAT, 1.0), settings)

    def miss(self, cover: float, elapsed: float, settings: TrackerSettings) -> None:
        """Carry on without a detection."""
        self.detection = self.figure = None
        self.cover = cover
        self.motion.steady(elapsed)
        hidden = min(max(2.5 * cover - 0.5, 0.0), 1.0)
        allowed = settings.hidden_time if hidden > 0.5 else settings.coast_time
        self._coasted += elapsed / max(allowed + _TIME_SLACK, _TIME_SLACK)
        self.evidence += _MISS * (1 - hidden) * min(elapsed / _BEAT, 1.0)
        unconfirmed = self.id is None and self.unseen > 2 * _BEAT
        self.gone |= unconfirmed or self.unseen > settings.memory_time + _TIME_SLACK

    def place(
        self, frame: Frame, area: float, disparity: Disparity, doubt: Callable[[float], float]
    ) -> None:
        """Update the 3D state from this frame's detection, and its mask's area and disparity.

        `doubt` gives a further sigma (m) for a depth.
        """
        assert self.detection
        box = self.box._replace(left=self.detection.box.left, width=self.detection.box.width)
        height = self.ground.height if self.ground else math.nan
        state = self.motion.filter
        sweep = self._camera_sweep + state.mean[4], math.sqrt(state.covariance[4, 4])
        sight = Sight(box, self._doubt, area, disparity, self.rides, *sweep)
        # Disparity still places someone who is off the ground, on stairs or a ramp.
        usable = replace(frame, plane=None) if self.fit else frame
        fix = None if self.fit == Fit.WRONG_SIZE else locate(usable, sight, height)
        if fix:
            fix = fix._replace(bias=math.hypot(fix.bias, doubt(math.hypot(*fix.feet[::2]))))
        if fix and self.ground:
            self.ground.correct(fix, self._doubt * (1 if self.stands else _STOOPED))
        elif fix:
            self.ground = GroundMotion(fix)
        elif self.is_misfit or (
            self.ground and self.ground.depth_variance > self.ground.position[2] ** 2 / 4
        ):
            self.ground = None

    def is_convincing(self, settings: TrackerSettings) -> bool:
        """Whether the evidence suffices to report a new person."""
        return self.evidence > settings.confirm_evidence

    def succeed(self, lost: "Target") -> None:
        """Take over the identity of someone lost, who turns out to be this person."""
        self.id, self._established, lost.gone = lost.id, lost._established, True

    def is_reported(self, shape: tuple[int, ...]) -> bool:
        """Whether to tell of them in an image of `shape`. The better known coast longer."""
        if self.id is None or self.evidence <= 0:
            return False
        if self.detection:
            return True
        leaving = share_in_image(self.box, shape) < 0.8 * share_in_image(self._last_box, shape)
        return not leaving and self._coasted <= self._trust

    def person(self, frame: Frame) -> Person:
        """Their record, rounded to float32."""
        assert self.id is not None
        fields = dict(
            zip(("box_left", "box_top", "box_width", "box_height"), self.box, strict=True)
        )
        fields["score"] = self._score * (1 - min(self._coasted, 1.0) / 2)
        if self.ground:
            fields |= self.ground.describe(frame.plane)
            if self.rides:  # the vehicle may point any way
                fields["radius"] = max(fields["radius"], LENGTH / 2)
        rounded = np.array(list(fields.values()), np.float32).tolist()
        return Person(self.id, not self.detection, **dict(zip(fields, rounded, strict=True)))

    def _note(
        self,
        seen: Sightings,
        index: int,
        beats: float,
        settings: TrackerSettings,
        first_frame: bool = False,
    ) -> None:
        found = seen.detections[index]
        self.detection, self.fit = found, seen.fits[index]
        self._misfit_for *= bool(self.fit)
        self._since_ride = 0.0 if found.rides else self._since_ride
        self.figure = seen.figures[index]
        self.cover, self._doubt = float(seen.cover[index]), float(seen.doubts[index])
        self.unseen = self._coasted = 0.0
        self.unmapped = 0.0 if found.figure else self.unmapped
        self._score, self._last_box = min(max(found.score, 0.0), 1.0), found.box
        self._shape = seen.figures[index]
        gain = float(seen.evidence[index])
        if gain >= 0:
            self._since_strong = 0.0
        if self.id is None:
            odd = bool(seen.off_plane[index])
            if gain >= 0:  # no worse off than if they had never been seen
                self.evidence = max(self.evidence, 0.0)
            gain = max(gain, _WEAK) - _DUPLICATE * seen.repeats[index] - _OFF_PLANE * odd
            if odd or not first_frame:
                gain = min(gain, max(_PLENTY, _SHARE * gain * (not odd)))
        elif gain < 0:
            gain = max(gain, _WEAK) * (1 - self.cover)
        else:
            gain = min(gain, _MOST)
            self.evidence = max(self.evidence, _MISS)  # back sooner than a newcomer
        self.evidence = min(max(self.evidence + gain * beats, _HOPELESS), _CERTAIN)
        self._established |= self.evidence >= _CERTAIN
        if self._established and self._since_strong <= settings.memory_time:
            self.evidence = max(self.evidence, settings.confirm_evidence, 1.0)
        self._trust = self.evidence / _CERTAIN
        self.gone |= self.id is None and self.evidence <= _HOPELESS

"""What the stages hand to each other.

Everything in a record is exactly representable in float32, or is rounded to it by the stage that
makes it, so that the nodes and the library give the same people.
"""

import math
from dataclasses import MISSING, dataclass, field, fields
from typing import Protocol

import numpy as np

from pedseg_ros.geometry.body import RADIUS, SLOPE
from pedseg_ros.geometry.camera import Camera
from pedseg_ros.geometry.plane import GroundPlane
from pedseg_ros.geometry.vehicle import Outline, Travel
from pedseg_ros.geometry.window import Box, Patch
from pedseg_ros.verdicts import Verdicts

PATH_TIMES = (0.5, 1.0, 1.5, 2.0, 2.5, 3.0)
"""The seconds from now of a predicted path's points."""
UNKNOWN_SPEED = 1.8
"""The sigma (m/s) of the velocity of someone who has not been seen to move yet."""
_WHIM = 0.35
"""How far (m/s) people change their velocity in a second."""


def probability(logits: np.ndarray) -> np.ndarray:
    """The logistic function, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def log_odds(chance: np.ndarray, doubt: float) -> np.ndarray:
    """Its inverse, for a `chance` that is kept this far from 0 and 1."""
    return 2 * np.arctanh(2 * chance.clip(doubt, 1 - doubt) - 1)


@dataclass(frozen=True, eq=False)
class Frame:
    """One moment, rectified and at working resolution.

    `stamp` is in seconds and `image` is BGR uint8. `disparity` is float32 of the same size, NaN
    where unknown, such that depth is `camera.fx * camera.baseline / disparity`. `pose` (4x4)
    takes points from the optical frame to the odometry frame. `right` and `depth` (m) last until
    the disparity is made. `input_shape` is the camera's own rows and columns, and `restarted`
    says that time has jumped back. Whether an input can be trusted is in `verdicts` alone.

    `turns` quarter turns, anticlockwise, would bring the image upright. `lag` is how much later
    (s) the right image was stamped, and None for a depth image. The ground may leave the plane by
    `slope` for each metre of depth; where that is infinite, the search is to ignore the geometry.
    The vehicle's `outline` and `travel` are there once people have been tracked.
    """

    stamp: float
    image: np.ndarray
    camera: Camera | None = None
    disparity: np.ndarray | None = None
    plane: GroundPlane | None = None
    pose: np.ndarray | None = None
    right: np.ndarray | None = None
    depth: np.ndarray | None = None
    input_shape: tuple[int, ...] = ()
    restarted: bool = False
    verdicts: Verdicts = field(default_factory=Verdicts)
    turns: int = 0
    lag: float | None = 0.0
    slope: float = SLOPE
    outline: Outline | None = None
    travel: Travel = field(default_factory=Travel)


@dataclass(frozen=True, eq=False)
class Detection:
    """A possible person. A `score` (0 to 1) of 0.5 is as likely a person as not.

    `figure` is the normalised figure map; the ground map is one minus it. Unless the detection
    is `fresh`, nothing looked at this frame for it: its box and score are only extrapolated.
    Someone who `rides` is on a bicycle, a scooter or a motorbike.
    """

    box: Box
    score: float
    figure: Patch | None = None
    fresh: bool = True
    rides: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Mask:
    """A person's visible pixels: a boolean array whose corner is at (`left`, `top`)."""

    left: int
    top: int
    pixels: np.ndarray

    @property
    def region(self) -> tuple[slice, slice]:
        """The rows and columns of the image that `pixels` covers."""
        rows, columns = self.pixels.shape
        return slice(self.top, self.top + rows), slice(self.left, self.left + columns)

    def full(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask as a boolean image of `shape`."""
        image = np.zeros(shape[:2], bool)
        image[self.region] = self.pixels
        return image


@dataclass(frozen=True, eq=False)
class Person:
    """A tracked person. Whatever is unknown is NaN.

    `x y z` are the feet (m) and `vx vy vz` the velocity over the ground (m/s), in the left
    camera's optical frame. The box (px) includes hidden parts. A `coasting` person is predicted
    rather than seen. `mask` is None when no pixel is visible.

    `gap` (m) lies between their body and the vehicle's outline, and shrinks at `closing_speed`
    (m/s). `time_to_collision` (s) is infinite for never. `odom_x odom_y odom_z` are the feet in
    the odometry frame.

    They cover the ground within `radius` (m) of their feet, with whatever they ride. Someone low
    may be lying along the line of sight, and so cover that for up to `reach` (m) further away.
    """

    id: int
    coasting: bool
    box_left: float
    box_top: float
    box_width: float
    box_height: float
    score: float
    x: float = math.nan
    y: float = math.nan
    z: float = math.nan
    vx: float = math.nan
    vy: float = math.nan
    vz: float = math.nan
    position_sigma: float = math.nan
    velocity_sigma: float = math.nan
    height: float = math.nan
    mask: Mask | None = field(default=None, repr=False)
    gap: float = math.nan
    closing_speed: float = math.nan
    time_to_collision: float = math.nan
    odom_x: float = math.nan
    odom_y: float = math.nan
    odom_z: float = math.nan
    radius: float = RADIUS
    reach: float = 0.0

    def __eq__(self, other: object) -> bool:
        """Masks aside. Unknown values are equal, though NaNs are not."""
        return isinstance(other, Person) and self._values() == other._values()

    def __hash__(self) -> int:
        return hash(self._values())

    def _values(self) -> tuple[float | None, ...]:
        values = (getattr(self, name) for name in ("id", "coasting", *FLOAT_FIELDS))
        return tuple(None if math.isnan(value) else value for value in values)

    @property
    def box(self) -> Box:
        return Box(self.box_left, self.box_top, self.box_width, self.box_height)

    @property
    def located(self) -> bool:
        return math.isfinite(self.x + self.y + self.z)

    @property
    def on_collision_course(self) -> bool:
        """False both for never and for unknown: `time_to_collision` tells those apart."""
        return math.isfinite(self.time_to_collision)

    @property
    def path(self) -> np.ndarray:
        """Rows of time (s from now), x, y, z and sigma (m): their feet over the next 3 s.

        It lies on the ground, in the present optical frame. Without a velocity it has no rows.
        """
        if not math.isfinite(self.x + self.y + self.z + self.vx + self.vy + self.vz):
            return np.empty((0, 5))
        times = np.array(PATH_TIMES)
        feet = np.outer(times, (self.vx, self.vy, self.vz)) + np.array([self.x, self.y, self.z])
        known = np.hypot(self.position_sigma, self.velocity_sigma * times)
        return np.column_stack([times, feet, np.hypot(known, _WHIM * np.sqrt(2 * times**3 / 3))])


_MEASURES = sorted(fields(Person), key=lambda entry: entry.default is MISSING)
FLOAT_FIELDS = tuple(entry.name for entry in _MEASURES if entry.type is float)
"""A person's measures, in the order of every message and file: `x y z` first, the box last."""


@dataclass(frozen=True, eq=False)
class Track:
    """A person before refinement. The tracker lists them nearest first.

    `level_set` is the smoothed Heaviside of the contour's embedding, so the person is where it
    exceeds 0.5; it is None for someone wholly hidden. `figure` is the map that the contour was
    given in this frame, and None where it carried an earlier one.
    """

    person: Person
    level_set: Patch | None = None
    figure: Patch | None = None


class Stage(Protocol):
    """Each stage also has an `update`, from a `Frame` and the last stage's records to its own."""

    def warm_up(self) -> None:
        """Compile or load the kernels."""

    def reset(self) -> None:
        """Forget all earlier frames."""

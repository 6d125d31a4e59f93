"""Composes training scenes: a picture, with pieces of others and cut-out people painted over it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from pedseg_ros.geometry.window import Box
from pedseg_ros.training.augment import pasted
from pedseg_ros.training.dataset import Label, Picture
from pedseg_ros.training.networks.conditions import clipped, photographed
from pedseg_ros.training.networks.cutouts import UPRIGHT, Cutouts, is_upright, is_whole
from pedseg_ros.training.networks.furniture import post

SIDE = 320
"""A scene's size in pixels. The proposer is shown it at half of that."""

_SMALLEST = 17  # px; smaller people are neither to be found nor background
_LARGEST_ZOOM = 2.2
_FAINTEST = 3.0  # grey levels of spread in a box
_CANVAS = SIDE, SIDE


class Spot(NamedTuple):
    """A box in the picture with this index."""

    picture: int
    box: Box


@dataclass(eq=False)
class Figure:
    """A person in a scene. `pixels` (uint8) is their mask if `outlined`, else their filled box."""

    box: Box
    pixels: np.ndarray
    outlined: bool
    rides: bool | None
    area: float  # of the whole person, shown or not


@dataclass(eq=False)
class Scene:
    """`unsure` marks pixels that may be people. `layers` says which of `sources` each shows.

    A source is a picture's index and the matrix that takes it into the scene. `suspects` are
    places where an earlier scene had a false alarm.
    """

    image: np.ndarray = field(default_factory=lambda: np.full((*_CANVAS, 3), 110, np.uint8))
    unsure: np.ndarray = field(default_factory=lambda: np.zeros(_CANVAS, np.uint8))
    layers: np.ndarray = field(default_factory=lambda: np.zeros(_CANVAS, np.uint8))
    sources: list[tuple[int, np.ndarray]] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    suspects: list[Box] = field(default_factory=list)

    def origin(self, box: Box) -> Spot:
        """Where in which picture the middle of `box` came from."""
        x, y = (min(max(int(value), 0), SIDE - 1) for value in box.centre)
        picture, matrix = self.sources[self.layers[y, x]]
        return Spot(picture, _moved(box, cv2.invertAffineTransform(matrix)))

    def doubt(self, box: Box) -> float:
        """The share of `box` that is `unsure`."""
        part = self.unsure[_region(box)]
        return cv2.countNonZero(part) / part.size if part.size else 1.0


class Composer:
    """Draws scenes from `pictures`. Large sets, and those with masks, come up more often."""

    def __init__(self, pictures: Sequence[Picture]) -> None:
        self._pictures = pictures
        counts = Counter(picture.source for picture in pictures)
        masked = {p.source for p in pictures if any(label.runs for label in p.people)}
        weights = [
            counts[p.source] ** -0.2
            * (1.6 if p.source in masked else 1)
            * max((_interest(label.box) for label in p.people), default=0.75)
            for p in pictures
        ]
        self._odds = np.cumsum(weights) / sum(weights)
        self._upright, self._whole = Cutouts(pictures, is_upright), Cutouts(pictures, is_whole)

    def scene(
        self, random: np.random.Generator, alarm: Spot | None = None, plain: bool = False
    ) -> Scene:
        """A new scene, which shows the false `alarm` again if one is given.

        A `plain` one is more like a photograph: it keeps its own light, and has fewer layers.
        """
        scene, rate = Scene(), 0.4 if plain else 1.0
        self._paint(scene, random, Box(0, 0, SIDE, SIDE), None)
        for _ in range(random.choice([0, 0, 0, 1, 1] if plain else [0, 0, 1, 2, 3])):
            self._paint(scene, random, _piece(random), None)
        if alarm:
            self._paint(scene, random, _piece(random), alarm)
        if random.random() < 0.12:
            _furnish(scene, random)
        if self._upright and random.random() < 0.55 * rate:
            for _ in range(random.integers(1, 3)):
                self._paste(scene, random, None)
        if self._upright and random.random() < 0.5 * rate:
            for _ in range(random.integers(1, 4)):
                boxes = [figure.box for figure in scene.figures if figure.outlined]
                tall = [box for box in boxes if max(45, UPRIGHT * box.width) < box.height < 280]
                self._paste(scene, random, tall[random.integers(len(tall))] if tall else None)
        scene.figures = [figure for figure in scene.figures if _settle(scene, figure)]
        if not plain:
            for figure in scene.figures:
                if figure.outlined and max(figure.box[2:]) > 36 and random.random() < 0.2:
                    _dress_darkly(scene, figure, random)
            scene.image = photographed(scene.image, random)
        scene.figures = [figure for figure in scene.figures if _is_visible(scene, figure)]
        return scene

    def _paint(
        self, scene: Scene, random: np.random.Generator, area: Box, alarm: Spot | None
    ) -> None:
        index = alarm.picture if alarm else int(np.searchsorted(self._odds, random.random()))
        picture = self._pictures[index]
        image = picture.read()
        shape = image.shape[:2]
        people = [label for label in picture.people if max(label.box[2:]) >= 16]
        focus, legs = alarm.box if alarm else None, False
        if not focus and people and random.random() < 0.85:
            odds = np.array([_interest(p.box) * min(max(p.box[2:]), 80) for p in people])
            person = people[random.choice(len(people), p=odds / odds.sum())]
            focus = person.box
            # Only a mask says how wide the legs alone are.
            legs = bool(person.runs) and is_upright(person) and random.random() < 0.3
        linear = _slant(random, shape, bool(people) and all(label.runs for label in people))
        legs = legs and not area.top
        matrix = _placement(random, shape, linear, focus, area, not scene.sources, legs)
        covered = np.zeros(_CANVAS, np.uint8)
        covered[_region(area)] = 1
        covered &= _filled(Box(0, 0, *shape[::-1]), matrix, 0.0)
        cv2.copyTo(_warped(image, matrix), covered, scene.image)
        _cover(scene, covered, index, matrix, not picture.exhaustive)
        for crowd in picture.crowds:
            scene.unsure |= _filled(crowd, matrix, 0.0) & covered
        for label in picture.people:
            if min(_moved(label.box, matrix).clipped(_CANVAS)[2:]) > 0:
                figure = _figure(label, matrix)
                figure.pixels &= covered * np.uint8(255)
                scene.figures.append(figure)
        if alarm:
            scene.suspects.append(_moved(alarm.box, matrix))

    def _paste(self, scene: Scene, random: np.random.Generator, beside: Box | None) -> None:
        """Add someone standing, fallen or `beside` a box; or a decoy, so edges prove nothing."""
        cutouts = self._upright
        height, angle = _log_uniform(random, 24, 220), random.normal(0, 0.05)
        centre, squash = random.uniform(0.05, 0.95, 2) * SIDE, random.uniform(0.9, 1.15)
        if beside:
            height = beside.height * (random.uniform(0.9, 1.12) if random.random() < 0.85 else 0.65)
            aside = random.choice([-1, 1]) * random.uniform(0.08, 0.3) * beside.height
            feet = beside.bottom + random.uniform(0, 0.08) * beside.height
            centre = np.array([beside.centre[0] + aside, feet - height / 2])
        elif random.random() < 0.5:
            height, squash = _log_uniform(random, 60, 280), random.uniform(0.75, 1.4)
            centre = random.uniform(0.2, 0.8, 2) * SIDE
            if self._whole and random.random() < 0.6:
                cutouts, angle = self._whole, random.normal(0, random.choice([0.2, 2.0]))
            else:
                angle = random.choice([-1, 1]) * random.normal(math.pi / 2, 0.5)
        index, label = cutouts.draw(random)
        zoom = min(height / max(label.box[2:]), 1.8)
        linear = _turn(angle) @ np.diag([random.choice([-1, 1]) * zoom * squash, zoom])
        matrix = np.c_[linear, centre - linear @ label.box.centre]
        figure, decoy = _figure(label, matrix), random.random() < 0.1
        if decoy:  # the scene upside down, through a blot with a cut-out's sharp edge
            blot = cv2.resize(random.random((9, 9)).astype(np.float32), _CANVAS) > 0.4
            figure.pixels = _filled(label.box, matrix, 0.3) * blot * np.uint8(255)
            colours = cv2.flip(scene.image, 0)
            peopled = (
                cv2.flip(other, 0) for other in [scene.unsure, *(f.pixels for f in scene.figures)]
            )
            if any(cv2.countNonZero(pixels & figure.pixels) for pixels in peopled):
                return
        else:
            colours = _warped(self._pictures[index].read(), matrix)
        alpha = cv2.GaussianBlur(figure.pixels, (3, 3), 0.6).astype(np.float32) / 255
        scene.image = pasted(scene.image, colours, alpha)
        _cover(scene, (figure.pixels > 127).view(np.uint8), index, matrix, False)
        if not decoy:
            figure.rides = None
            scene.figures.append(figure)


def _interest(box: Box) -> float:
    """Whole bodies matter more to a vehicle than the faces and hands that fill photographs."""
    return 1.0 if box.height > 1.5 * box.width else 0.6 if box.width > 1.8 * box.height else 0.35


def _log_uniform(random: np.random.Generator, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def _turn(angle: float) -> np.ndarray:
    return np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])


def _piece(random: np.random.Generator) -> Box:
    """A rectangle in one of the scene's corners."""
    width, height = random.integers(100, 200, 2).tolist()
    left, top = (random.integers(0, 2, 2) * (SIDE - width, SIDE - height)).tolist()
    return Box(left, top, width, height)


def _slant(random: np.random.Generator, shape: tuple[int, ...], outlined: bool) -> np.ndarray:
    """A random stretch, mirroring and turn (2, 2). Only masks give true boxes at any angle."""
    squashed = shape[0] == shape[1]  # most square pictures were wide once
    stretch = math.exp(random.uniform(-0.15, 0.4) if squashed else random.normal(0, 0.08))
    stretch *= random.uniform(1.1, 1.45) if random.random() < 0.12 else 1  # as if from above
    angle = random.choice([0, 1, -1, 2], p=[0.92, 0.035, 0.035, 0.01]) * math.pi / 2
    angle += random.normal(0, 0.12) * (random.random() < 0.25)
    angle += random.normal(0, 1.2) * (outlined and random.random() < 0.12)
    return _turn(angle) @ np.diag([random.choice([-1, 1]) * stretch**0.5, stretch**-0.5])


def _placement(
    random: np.random.Generator,
    shape: tuple[int, ...],
    linear: np.ndarray,
    focus: Box | None,
    area: Box,
    fill: bool,
    legs: bool,
) -> np.ndarray:
    """The matrix (2, 3) that puts a picture's `focus` in `area`, `linear`ly and at any size.

    The picture covers the area if it is to `fill` it. With `legs`, the area's top cuts the focus.
    """
    extent = np.abs(linear) @ shape[::-1]
    least = max(area[2:] / extent) * (1.0 if fill else 0.35)
    if focus:
        sizes = (0.4 * area.height, 2.2 * area.height) if legs else (24, 1.1 * max(area[2:]))
        zoom = min(_log_uniform(random, *sizes) / max(focus[2:]), _LARGEST_ZOOM)
        anchor = np.array(focus.centre)
    else:
        zoom, anchor = _log_uniform(random, 0.4, 1.8), random.random(2) * shape[::-1]
    zoom = max(zoom, least)
    linear, extent = linear * zoom, extent * zoom
    target = area[:2] + random.uniform(0.1, 0.9, 2) * area[2:]
    if focus and legs:
        target[1] = random.uniform(-0.22, 0.12) * zoom * focus.height
    middle = target + linear @ (np.divide(shape[::-1], 2) - anchor)
    slack = np.abs(extent - area[2:]) / 2
    slack[1] += SIDE * legs  # feet near the picture's edge would never reach the area's top
    middle = np.clip(middle, area.centre - slack, area.centre + slack)
    return np.c_[linear, middle - linear @ np.divide(shape[::-1], 2)]


def _corners(box: Box, matrix: np.ndarray, cut: float) -> np.ndarray:
    """The outline of `box` in the scene, with this share of each side `cut` off at the corners."""
    x = np.array([cut, 1 - cut, 1, 1, 1 - cut, cut, 0, 0]) * box.width + box.left
    y = np.array([0, 0, cut, 1 - cut, 1, 1, 1 - cut, cut]) * box.height + box.top
    return (matrix @ [x, y, np.ones(8)]).T


def _moved(box: Box, matrix: np.ndarray) -> Box:
    """The box round a turned person, who seldom reaches into the corners of their own."""
    corners = _corners(box, matrix, 0.25)
    return Box(*corners.min(0).tolist(), *np.ptp(corners, axis=0).tolist())


def _filled(box: Box, matrix: np.ndarray, cut: float) -> np.ndarray:
    corners = np.round((_corners(box, matrix, cut) - 0.5) * 16).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(_CANVAS, np.uint8), corners, (1,), shift=4)


def _region(box: Box) -> tuple[slice, slice]:
    left, top, right, bottom = box.pixels(_CANVAS)
    return slice(top, bottom), slice(left, right)


def _warped(
    image: np.ndarray, matrix: np.ndarray, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    """`image` in the scene. `matrix` counts from a pixel's corner, OpenCV from its middle."""
    linear = matrix[:, :2]
    while abs(np.linalg.det(linear)) < 0.3 and min(image.shape[:2]) >= 2:  # against aliasing
        even = image[: image.shape[0] // 2 * 2, : image.shape[1] // 2 * 2]
        image = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        linear = 2 * linear
    shifted = np.c_[linear, matrix[:, 2] + linear.sum(1) / 2 - 0.5]
    return cv2.warpAffine(image, shifted, _CANVAS, borderMode=border)


def _figure(label: Label, matrix: np.ndarray) -> Figure:
    scale = abs(np.linalg.det(matrix[:, :2]))
    if label.runs:
        mask = label.mask()
        pixels = _warped(mask * np.uint8(255), matrix, cv2.BORDER_CONSTANT)
        area = cv2.countNonZero(mask) * scale
    else:
        pixels = _filled(label.box, matrix, 0.1) * np.uint8(255)
        area = label.box.width * label.box.height * scale
    return Figure(_moved(label.box, matrix), pixels, bool(label.runs), label.rides, area)


def _cover(scene: Scene, covered: np.ndarray, index: int, matrix: np.ndarray, unsure: bool) -> None:
    """Note that a new layer hides whatever was at the `covered` pixels."""
    hidden = covered.view(bool)
    np.putmask(scene.layers, hidden, len(scene.sources))
    np.putmask(scene.unsure, hidden, unsure)
    scene.sources.append((index, matrix))
    shown = covered - np.uint8(1)
    for figure in scene.figures:
        figure.pixels &= shown


def _furnish(scene: Scene, random: np.random.Generator) -> None:
    """Put up a post where it hides nobody."""
    colours, mask = post(random)
    zoom, size = _log_uniform(random, 40, 300) / len(mask), mask.shape[::-1]
    linear = _turn(random.normal(0, 0.04)) @ np.diag([random.uniform(0.6, 1.3) * zoom, zoom])
    matrix = np.c_[linear, random.uniform(0.1, 0.9, 2) * SIDE - linear @ size / 2]
    alpha = _warped(mask, matrix, cv2.BORDER_CONSTANT)
    if not any(cv2.countNonZero(figure.pixels & alpha) for figure in scene.figures):
        scene.image = pasted(scene.image, _warped(colours, matrix), alpha.astype(np.float32) / 255)


def _dress_darkly(scene: Scene, figure: Figure, random: np.random.Generator) -> None:
    """Draw someone's colours towards a darker shade of their surroundings, as on a night road."""
    region = _region(figure.box.window())
    colours = scene.image[region]
    dull = random.uniform(0.3, 0.9) * colours.mean((0, 1))
    kept = random.uniform(0.25, 0.6)
    dressed = (kept * colours + (1 - kept) * dull).astype(np.uint8)
    alpha = cv2.blur(figure.pixels[region], (3, 3)).astype(np.float32) / 255
    scene.image[region] = pasted(colours, dressed, alpha)


def _settle(scene: Scene, figure: Figure) -> bool:
    """Shrink the box to what shows. Too little to find is marked as unsure, and gives False."""
    shown = cv2.threshold(figure.pixels, 60, 1, cv2.THRESH_BINARY)[1]
    left, top, width, height = cv2.boundingRect(shown)
    box = figure.box
    near = max(box.left, left), max(box.top, top)
    far = min(box.right, left + width), min(box.bottom, top + height)
    figure.box = box = Box(*near, far[0] - near[0], far[1] - near[1])
    enough = cv2.countNonZero(shown) >= (0.25 if figure.outlined else 0.36) * figure.area
    if enough and max(box[2:]) >= _SMALLEST and min(box[2:]) >= 4:
        return True
    scene.unsure[top : top + height, left : left + width] = 1
    return False


def _is_visible(scene: Scene, figure: Figure) -> bool:
    """Someone whom the light has wiped out is marked as unsure: they would teach guessing."""
    region = _region(figure.box)
    pixels = scene.image[region]
    if clipped(pixels) < 0.75 and cv2.meanStdDev(pixels)[1].max() > _FAINTEST:
        return True
    scene.unsure[region] = 1
    return False

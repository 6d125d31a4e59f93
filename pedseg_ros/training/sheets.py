"""The forest's training examples: small pictures with a person, or nobody, at the centre."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pedseg_ros.detection.channels import CELL, CHANNELS, Pyramid
from pedseg_ros.detection.forest import MAP, PATCH, PERSON, REACH, SPAN, Forest, find_leaves
from pedseg_ros.geometry.window import Box, box_iou, crop
from pedseg_ros.training.augment import relight
from pedseg_ros.training.cutouts import Backgrounds, Cutout, Place

SHEET = (2 * REACH[0] + PATCH + 4, 2 * REACH[1] + PATCH + 4)
"""Rows and columns of cells: every patch that can vote for the centre, and a margin."""

_PIXELS = (SHEET[0] * CELL, SHEET[1] * CELL)
_FIRST = PATCH // 2 + 2  # the row and column of the first patch
_VOTERS = np.s_[:, _FIRST : _FIRST + SPAN[0], _FIRST : _FIRST + SPAN[1]]


@dataclass(frozen=True, eq=False)
class Sheets:
    """`channels` (n, *SHEET, CHANNELS), with the `masks` (n, *MAP) and `boxes` of the people.

    A box is its centre's offset to the right and down, its width and its height, in PERSON.
    """

    channels: np.ndarray
    masks: np.ndarray = field(default_factory=lambda: np.empty((0, *MAP), np.uint8))
    boxes: np.ndarray = field(default_factory=lambda: np.empty((0, 4)))

    def __len__(self) -> int:
        return len(self.channels)

    def patches(self, sheets: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The patches at these places of SPAN, laid out as the forest reads them."""
        windows = sliding_window_view(self.channels[:, 2:, 2:], (PATCH, PATCH), (1, 2))
        picked = windows.transpose(0, 1, 2, 5, 4, 3)[sheets, rows, columns]
        return np.ascontiguousarray(picked).reshape(len(sheets), -1)

    def leaves(self, tests: np.ndarray, purity: np.ndarray, floors: np.ndarray) -> np.ndarray:
        """The leaves (n, *SPAN, trees) of every patch that can vote for a sheet's centre."""
        parts = []
        for start in range(0, len(self), 1000):
            channels = self.channels[start : start + 1000]
            wanted = np.zeros(channels.shape[:3], bool)
            wanted[_VOTERS] = True
            leaves = np.empty((*wanted.shape, len(tests)), np.uint16)
            find_leaves(
                channels.reshape(-1, SHEET[1], CHANNELS), wanted.reshape(-1, SHEET[1]),
                tests, purity, floors, leaves.reshape(-1, SHEET[1], len(tests)),
            )  # fmt: skip
            parts.append(leaves[_VOTERS].copy())
        return np.concatenate(parts)

    def voters(self, forest: Forest) -> np.ndarray:
        """The `leaves` in a whole forest, with its cascade."""
        return self.leaves(forest.tests, forest.purity, forest.floors)


def _surroundings(box: Box) -> Box:
    cell = box.height / PERSON
    return Box.around(*box.centre, SHEET[1] * cell, SHEET[0] * cell)


def _channels(images: Sequence[np.ndarray]) -> np.ndarray:
    parts = []
    for start in range(0, len(images), 100):
        stack = images[start : start + 100]
        parts.append(Pyramid(np.vstack(stack)).channels(len(stack) * SHEET[0], SHEET[1]))
    return np.concatenate(parts).reshape(-1, *SHEET, CHANNELS)


def _varied(image: np.ndarray, random: np.random.Generator) -> np.ndarray:
    if random.random() < 0.3:
        image = cv2.GaussianBlur(image, (3, 3), random.uniform(0.4, 0.9))
    return relight(image, random, 0.7)


def people_sheets(
    cutouts: Sequence[Cutout],
    backgrounds: Backgrounds,
    count: int,
    random: np.random.Generator,
    missed: bool = False,
) -> Sheets:
    """Upright people, as far from the centre and the scale as a search can leave them.

    `missed` puts them at quite the wrong place or scale instead.
    """
    whole = [c for c in cutouts if c.upright and c.masked and not c.at_edge]
    whole = whole or [c for c in cutouts if c.upright and c.masked]
    images, masks, boxes = [], [], []
    for _ in range(count):
        cutout = whole[random.integers(len(whole))]
        box = cutout.box
        x, y = box.centre + random.uniform(-0.5, 0.5, 2) * box.height / PERSON
        tall = box.height * 2 ** random.uniform(-0.14, 0.14)
        while missed and box_iou(box, Box.around(x, y, tall * box.width / box.height, tall)) > 0.38:
            x, y = box.centre + random.normal(0, (0.08, 0.18)) * box.height
            tall = box.height * 2 ** random.uniform(-1.5, 0.9)
        around = _surroundings(Box.around(x, y, 1, tall))
        stretch, side = np.exp(random.normal(0, 0.08)), random.choice((-1, 1))
        window = Box.around(x, y, around.width / stretch, around.height)
        pixels = crop(cutout.pixels, window, _PIXELS)
        pixels = cv2.flip(pixels, 1) if side < 0 else pixels
        image, alpha = cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR), pixels[..., 3]
        # Tightly cropped photographs have streaks for surroundings, which would give them away.
        cropped = box_iou(window, window.clipped(cutout.pixels.shape)) < 0.85
        if random.random() < (0.85 if cropped else 0.15):
            index, place = backgrounds.draw(random)
            scenery = crop(backgrounds.images[index], _surroundings(place), _PIXELS)
            weight = alpha * np.float32(1 / 255)
            image = cv2.blendLinear(relight(image, random), scenery, weight, 1 - weight)
        images.append(_varied(image, random))
        masks.append(cv2.resize(alpha, None, fx=2 / CELL, fy=2 / CELL)[4:-4, 4:-4])
        right, down = side * stretch * (box.centre[0] - x), box.centre[1] - y
        boxes.append(np.array([right, down, stretch * box.width, box.height]) / tall)
    return Sheets(_channels(images), np.array(masks), np.array(boxes))


def background_sheets(
    backgrounds: Backgrounds, places: Sequence[Place], random: np.random.Generator
) -> np.ndarray:
    """The channels of sheets with nobody at the centre."""
    images = [crop(backgrounds.images[n], _surroundings(box), _PIXELS) for n, box in places]
    images = [_varied(image, random) if random.random() < 0.6 else image for image in images]
    return _channels([cv2.flip(image, 1) if random.random() < 0.5 else image for image in images])

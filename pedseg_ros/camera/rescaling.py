"""Takes images, masks and people from one resolution to another."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from pedseg_ros.geometry.window import Box
from pedseg_ros.records import Mask, Person

Shape = tuple[int, ...]


def shrink(image: np.ndarray, shape: Shape) -> np.ndarray:
    """The image at a smaller `shape`, without aliasing. Only exact halving averages quickly."""
    rows, columns = shape[:2]
    while len(image) >= 2 * rows and image.shape[1] >= 2 * columns:
        image = cv2.resize(image, (image.shape[1] // 2, len(image) // 2))
    if len(image) > 1.5 * rows:
        image = cv2.resize(image, (2 * columns, 2 * rows))
    return cv2.resize(image, (columns, rows))


def box_scale(source: Shape, target: Shape) -> np.ndarray:
    """The four factors that take a box in an image of shape `source` to one of `target`."""
    return np.tile(np.divide(target[1::-1], source[1::-1]), 2)


def scale_people(people: Sequence[Person], working: Shape, shape: Shape) -> list[Person]:
    """People found in an image of shape `working`, in the pixels of one of `shape`."""
    if working[:2] == shape[:2]:
        return list(people)
    scaled: list[Person] = []
    taken, factors = np.zeros(shape[:2], bool), box_scale(working, shape)
    for person in people:
        mask = person.mask and scale_mask(person.mask, working, shape)
        if mask:
            mask.pixels[taken[mask.region]] = False
            taken[mask.region] |= mask.pixels
        left, top, width, height = np.multiply(person.box, factors).astype("f4").tolist()
        moved = replace(person, box_left=left, box_top=top, box_width=width, box_height=height)
        scaled.append(replace(moved, mask=mask if mask and mask.pixels.any() else None))
    return scaled


def scale_mask(mask: Mask, working: Shape, shape: Shape) -> Mask:
    """A mask in an image of shape `working`, with a smooth outline in one of `shape`."""
    if working[:2] == shape[:2] or not mask.pixels.size:
        return mask
    x, y = shape[1] / working[1], shape[0] / working[0]
    rows, columns = mask.pixels.shape
    left, top, right, bottom = Box(mask.left * x, mask.top * y, columns * x, rows * y).pixels(shape)
    shift = (left + 0.5) / x - 0.5 - mask.left, (top + 0.5) / y - 0.5 - mask.top
    warp, size = np.column_stack([np.diag([1 / x, 1 / y]), shift]), (right - left, bottom - top)
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    smooth = cv2.warpAffine(mask.pixels * np.uint8(255), warp, size, None, flags)
    return Mask(left, top, smooth > 127)

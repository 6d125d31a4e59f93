"""Draws people over their image."""

import colorsys
import math
from collections.abc import Sequence

import cv2
import numpy as np

from pedseg_ros.records import Person

_FONT = cv2.FONT_HERSHEY_SIMPLEX
_GOLDEN = 0.6180339887


def colour_of(identity: int) -> tuple[float, float, float]:
    """An id's red, green and blue, 0 to 1. Consecutive ids are far apart in hue."""
    return colorsys.hsv_to_rgb(identity * _GOLDEN % 1, 0.75, 1.0)


def label_of(person: Person) -> str:
    """The id, and the distance if it is known."""
    distance = math.hypot(person.x, person.z)
    return f"{person.id}: {distance:.1f} m" if math.isfinite(distance) else str(person.id)


def draw_overlay(image: np.ndarray, people: Sequence[Person], warning: str = "") -> np.ndarray:
    """A copy of a BGR image with masks, ids and distances. Coasting people get a thin box."""
    canvas = image.copy()
    scale = max(math.sqrt(image.shape[0] * image.shape[1]) / 700, 0.7)
    line = max(round(scale), 1)
    colours = [tuple(round(255 * part) for part in colour_of(p.id)[::-1]) for p in people]
    for person, colour in zip(people, colours, strict=True):
        if person.mask is not None and person.mask.pixels.size:
            patch, inside = canvas[person.mask.region], person.mask.pixels.astype(np.uint8)
            blend = np.column_stack([0.55 * np.eye(3), 0.45 * np.array(colour)])
            cv2.copyTo(cv2.transform(patch, blend), inside, patch)
            outlines, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
            cv2.drawContours(patch, outlines, -1, colour, line)
    for person, colour in reversed(list(zip(people, colours, strict=True))):
        left, top, right, bottom = person.box.pixels(image.shape)
        if person.coasting or person.mask is None:
            cv2.rectangle(canvas, (left, top), (right, bottom), colour, line)
        _tag(canvas, label_of(person), left, top, colour, scale)
    if warning:
        _tag(canvas, warning, 0, 0, (80, 80, 255), 1.5 * scale)
    return canvas


def _tag(
    canvas: np.ndarray, text: str, x: int, y: int, colour: tuple[int, ...], scale: float
) -> None:
    size, line = 0.42 * scale, max(round(scale), 1)
    (width, height), _ = cv2.getTextSize(text, _FONT, size, line)
    x, y = max(min(x, canvas.shape[1] - width - 4), 0), max(y, height + 6)
    cv2.rectangle(canvas, (x, y - height - 6), (x + width + 4, y - 1), colour, cv2.FILLED)
    cv2.putText(canvas, text, (x + 2, y - 4), _FONT, size, (0, 0, 0), line, cv2.LINE_AA)

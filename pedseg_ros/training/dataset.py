"""Labelled people from COCO-format folders."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as rle

from pedseg_ros.errors import PedsegError
from pedseg_ros.geometry.window import Box
from pedseg_ros.io.stills import LABELS, PERSON_NAMES, locate_image

HELD_OUT_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Label:
    """One person: the box, and the mask as COCO run lengths if there is one."""

    box: Box
    runs: dict[str, Any] | None

    def mask(self) -> np.ndarray:
        """The mask over the whole image, uint8, 1 on the person."""
        return np.ascontiguousarray(rle.decode(self.runs))


@dataclass(frozen=True, eq=False)
class Picture:
    """An image with its people. `crowds` are neither people nor background.

    Unless it is `exhaustive`, it may show unlabelled people. `held_out` pictures are the last
    tenth of their folder, so that neighbouring video frames stay on one side; they are for
    fitting weights and thresholds.
    """

    path: Path
    source: str
    people: tuple[Label, ...]
    crowds: tuple[Box, ...]
    exhaustive: bool
    held_out: bool

    def read(self) -> np.ndarray:
        """The image, BGR uint8."""
        image = cv2.imread(str(self.path))
        if image is None:
            raise PedsegError(f"{self.path} is not a readable image")
        return image


def load_pictures(paths: Iterable[Path]) -> list[Picture]:
    """Read COCO files, folders with an `instances.json`, or folders of such folders."""
    pictures = []
    for path in paths:
        files = [path] if path.is_file() else sorted(path.glob(LABELS))
        files = files or sorted(path.glob(f"*/{LABELS}"))
        if not files:
            raise PedsegError(f"{path} has no {LABELS}" if path.exists() else f"{path} not found")
        for file in files:
            try:
                pictures += _read(file)
            except (json.JSONDecodeError, UnicodeError, LookupError, TypeError) as error:
                raise PedsegError(f"{file} is not in COCO format: {error!r}") from error
    return pictures


def _read(file: Path) -> list[Picture]:
    coco = json.loads(file.read_bytes())
    wanted = {c["id"] for c in coco["categories"] if c["name"].strip().lower() in PERSON_NAMES}
    if not wanted:
        raise PedsegError(f"{file} has no category named {' or '.join(sorted(PERSON_NAMES))}")
    notes = defaultdict(list)
    for note in coco["annotations"]:
        if note["category_id"] in wanted and min(note["bbox"][2:]) > 0:
            notes[note["image_id"]].append(note)
    first_held_out = len(coco["images"]) * (1 - HELD_OUT_SHARE)
    return [
        Picture(
            locate_image(file.parent, image["file_name"]),
            file.parent.name,
            tuple(_label(n, image) for n in notes[image["id"]] if not n.get("iscrowd")),
            tuple(Box(*n["bbox"]) for n in notes[image["id"]] if n.get("iscrowd")),
            image.get("exhaustive", True),
            index >= first_held_out,
        )
        for index, image in enumerate(coco["images"])
    ]


def _label(note: dict[str, Any], image: dict[str, Any]) -> Label:
    shape, size = note.get("segmentation"), (image["height"], image["width"])
    if isinstance(shape, list):
        polygons = [polygon for polygon in shape if len(polygon) >= 6]
        shape = rle.merge(rle.frPyObjects(polygons, *size)) if polygons else None
    elif shape and isinstance(shape["counts"], list):
        shape = rle.frPyObjects(shape, *size)
    return Label(Box(*map(float, note["bbox"])), shape or None)

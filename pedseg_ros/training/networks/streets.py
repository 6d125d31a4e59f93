"""Rendered streets as a COCO set: exact masks, and views from very low and very near."""

import math
from pathlib import Path

import cv2
import numpy as np

from pedseg_ros.io.formats.coco import LABELS
from pedseg_ros.io.formats.rle import encode_mask
from pedseg_ros.simulation import Street, Vehicle, Walker
from pedseg_ros.support.files import write_json

_FIRST_SEED = 1_000_000  # far from those on which the product is measured
_SIZE = 640, 400


def write_streets(folder: Path, count: int, unseen: bool = False) -> None:
    """Render `count` pictures into `folder`, unless it has them. `unseen` gives another series."""
    if (folder / LABELS).exists():
        return
    folder.mkdir(parents=True, exist_ok=True)
    images, notes = [], []
    for n in range(count):
        view = _street(_FIRST_SEED * (1 + unseen) + n)[0]
        cv2.imwrite(str(folder / f"{n}.jpg"), view.left)
        images.append({"id": n, "file_name": f"{n}.jpg", "width": _SIZE[0], "height": _SIZE[1]})
        for person in view.people:
            if person.mask:
                x, y, width, height = cv2.boundingRect(person.mask.pixels.astype(np.uint8))
                notes.append(
                    {
                        "image_id": n,
                        "category_id": 1,
                        "bbox": [person.mask.left + x, person.mask.top + y, width, height],
                        "segmentation": encode_mask(person.mask, view.left.shape),
                        "iscrowd": int(view.visible[person.id] < 0.25 and height < 150),
                    }
                )
    categories = [{"id": 1, "name": "person"}]
    write_json(folder / LABELS, {"images": images, "annotations": notes, "categories": categories})


def _street(seed: int) -> Street:
    random = np.random.default_rng(seed)
    ahead = math.exp(random.uniform(math.log(0.5), math.log(5)))
    aside, pace = ahead * random.uniform(-0.6, 0.6), random.normal(0, 0.8, 2).tolist()
    van = Vehicle(random.uniform(9, 25), random.uniform(-3, 3), 1.0, 3.0 * int(random.integers(2)))
    return Street(
        seed,
        frames=30,
        size=_SIZE,
        camera_height=random.choice([0.3, 0.6, 1.4]) * random.uniform(0.7, 1.3),
        pitch=random.normal(0.02, 0.05),
        people=int(random.integers(2, 8)),
        walkers=[Walker(ahead, aside, pace[0], pace[1], random.uniform(0.9, 1.95))],
        vehicles=[van] * (random.random() < 0.4),
    )

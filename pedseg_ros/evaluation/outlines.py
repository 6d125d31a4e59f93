"""What the level sets and the CRF add to the detector's figure maps, and what they cost."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from time import process_time

import numpy as np
from pycocotools import mask as rle

from pedseg_ros.camera.shot import Shot
from pedseg_ros.evaluation.matching import Figures, mask_overlap, match
from pedseg_ros.evaluation.tables import Table
from pedseg_ros.evaluation.variants import Rows, Variants
from pedseg_ros.geometry.window import box_iou
from pedseg_ros.io.formats.rle import Runs, encode_mask
from pedseg_ros.records import Detection
from pedseg_ros.settings import Settings
from pedseg_ros.tracking.association import assign

Masks = Mapping[int, Mapping[int, Runs]]
"""Masks by frame number and id."""

LOOK_EVERY = 3
_NO_CRF = {"refiner.video_rounds": 0, "refiner.fine_rounds": 0}
_NO_LEVEL_SETS = {"tracker.start_iterations": 0, "tracker.iterations": 0, "tracker.shape_memory": 0}
_MOVED = {**_NO_LEVEL_SETS, "tracker.register": False}
EVERY_FRAME: Rows = {
    "maps alone": {**_MOVED, **_NO_CRF},
    "level sets": _NO_CRF,
    "CRF": _MOVED,
    "level sets and CRF": {},
}
CARRIED: Rows = {
    "moved copies": {**_MOVED, **_NO_CRF},
    "registered copies": {**_NO_LEVEL_SETS, **_NO_CRF},
    "carried level sets": _NO_CRF,
    "carried level sets and CRF": {},
}


class Extrapolator:
    """Stands for a detector that looks at every `LOOK_EVERY`th frame only.

    In between, it moves the boxes that score `least` or more on at the speed between its looks.
    """

    def __init__(self, least: float) -> None:
        self._least, self._frames = least, 0
        self._last: list[tuple[Detection, float]] = []

    def update(self, found: list[Detection]) -> list[Detection]:
        """The detections that the next frame gets instead of those `found` in it."""
        age, self._frames = self._frames % LOOK_EVERY, self._frames + 1
        if age:
            return self._moved(age)
        sure = [detection for detection in found if detection.score >= self._least]
        # Widened, so that a walker's boxes overlap from look to look.
        now, expected = (
            [(d.box.centre[0] - d.box.height / 2, d.box.top, *[d.box.height] * 2) for d in some]
            for some in (sure, self._moved(LOOK_EVERY))
        )
        speeds = {
            new: (sure[new].box.centre[0] - self._last[old][0].box.centre[0]) / LOOK_EVERY
            for new, old in assign(box_iou(now, expected) - 0.35).items()
        }
        self._last = [(detection, speeds.get(n, 0.0)) for n, detection in enumerate(sure)]
        return found

    def _moved(self, age: int) -> list[Detection]:
        return [
            Detection(last.box._replace(left=last.box.left + age * speed), last.score, fresh=False)
            for last, speed in self._last
        ]


def flicker(truth: Masks, found: Masks) -> Figures:
    """How much a person's wrong and missing pixels change from one frame to the next, in percent
    of their area; nothing unless neighbouring frames have true masks with ids."""
    errors = {}
    for number, people in truth.items():
        ids, masks = list(people), list(found.get(number, {}).values())
        for row, column in match(mask_overlap(list(people.values()), masks)).items():
            pair = [people[ids[row]], masks[column]]
            areas = rle.area([*pair, rle.merge(pair, intersect=True)]).astype(float)
            errors[number, ids[row]] = (areas[:2] - areas[2]) / areas[0]
    changes = [
        np.abs(now - errors[number - 1, identity]).sum()
        for (number, identity), now in errors.items()
        if (number - 1, identity) in errors
    ]
    return {"flicker": 100 * float(np.mean(changes))} if changes else {}


def outline_tables(
    shots: Iterable[Shot], score: Callable[[Masks], Figures], settings: Settings
) -> list[Table]:
    """The parts' worth with a map in every frame, and with one in every third."""
    settings = settings.updated({"detector.look_time": 0})  # the table thins the looks itself
    variants = Variants(settings, {**EVERY_FRAME, **CARRIED})
    extrapolator = Extrapolator(settings.tracker.start_score)
    masks: dict[str, dict[int, dict[int, Runs]]] = defaultdict(dict)
    seconds, counts = dict.fromkeys(variants.rows, 0.0), Counter[str]()
    for pipeline in variants.rows.values():
        pipeline.warm_up()
    for shot in shots:
        frame, found = variants.look(shot)
        thinned = extrapolator.update(found)
        for name in variants.rows:
            start = process_time()
            people = variants.follow_row(name, frame, thinned if name in CARRIED else found)
            seconds[name] += process_time() - start
            counts[name] += len(people)
            shown = (p for p in people if p.mask and p.mask.pixels.any())
            masks[name][shot.number] = {p.id: encode_mask(p.mask, shot.left.shape) for p in shown}

    def table(name: str, title: str, rows: Sequence[str]) -> Table:
        cells = {
            row: score(masks[row]) | {"ms": 1000 * seconds[row] / max(counts[row], 1)}
            for row in rows
        }
        units = "%, and the CPU time a person of all tracking and refinement"
        return Table(name, f"{title} ({units})", cells, next(iter(cells[rows[0]])))

    return [
        table("outlines", "Outlines from a figure map in every frame", list(EVERY_FRAME)),
        table("outlines-carried", "Outlines from a figure map in every third frame", list(CARRIED)),
    ]

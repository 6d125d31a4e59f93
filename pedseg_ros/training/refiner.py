"""Trains the refiner: shapes and trees on the training pictures, weights on the held-out ones."""

from collections.abc import Sequence

import cv2
import numpy as np
from tqdm import tqdm

from pedseg_ros.errors import PedsegError
from pedseg_ros.geometry.window import Box, crop
from pedseg_ros.refinement.crf import log_aspect
from pedseg_ros.refinement.model import RefinerModel
from pedseg_ros.training.dataset import Label, Picture
from pedseg_ros.training.refiner_trees import Example, learn_textons, learn_trees
from pedseg_ros.training.shapes import learn_shapes

SHORTEST = 50
WIDEST = 0.75
FEWEST_PEOPLE = 4


def usable(picture: Picture) -> list[Label]:
    """The upright people with a mask who are tall enough to learn from."""
    return [
        person
        for person in picture.people
        if person.runs and person.box.height >= max(SHORTEST, person.box.width / WIDEST)
    ]


def jitter(box: Box, random: np.random.Generator) -> Box:
    """The box as a detector might place it."""
    x, y, width, height = random.normal(0, (0.05, 0.015, 0.1, 0.03))
    centre = box.centre[0] + x * box.width, box.centre[1] + y * box.height
    return Box.around(*centre, box.width * np.exp(width), box.height * np.exp(height))


def _examples(pictures: Sequence[Picture], seed: int) -> tuple[list[Example], list[Example]]:
    """Each person and their mirror image in the true box, and once in a displaced box."""
    random = np.random.default_rng(seed)
    exact: list[Example] = []
    displaced: list[Example] = []
    for picture in tqdm(pictures, "refiner: crops", leave=False, disable=None):
        image = picture.read()
        for person in usable(picture):
            mask = person.mask() * np.uint8(255)
            moved, flip = jitter(person.box, random), random.choice((1, -1))
            for box, step, examples in (
                (person.box, 1, exact),
                (person.box, -1, exact),
                (moved, flip, displaced),
            ):
                lab = cv2.cvtColor(crop(image, box.window())[:, ::step], cv2.COLOR_BGR2Lab)
                soft = crop(mask, box.window())[:, ::step] / np.float32(255)
                examples.append(Example(lab, soft, log_aspect(box.window())))
    return exact, displaced


def learn_terms(pictures: Sequence[Picture], seed: int) -> RefinerModel:
    """A model with everything but fitted weights."""
    exact, displaced = _examples([picture for picture in pictures if usable(picture)], seed)
    masks = np.array([example.mask for example in exact])
    shapes = learn_shapes(masks, np.array([example.aspect for example in exact]), seed)
    if shapes is None or len(displaced) < FEWEST_PEOPLE:
        raise PedsegError(
            f"the refiner needs at least {FEWEST_PEOPLE} upright people, {SHORTEST} px or taller"
            f" and with a mask in one piece, outside the held-out tenth; found {len(displaced)}"
        )
    silhouette, textons = masks.mean(0), learn_textons(exact, seed)
    trees = learn_trees(exact + displaced, textons, silhouette, seed)
    weights = np.array(
        [
            [1, 0.2, 0.3, 0.7, 0, 0, 0.5, 0.3],
            [0.8, 0.2, 0.3, 0.7, 0.4, 0, 0.5, 0.3],
            [0.15, 0.05, 0.2, 0.5, 1, 0, 0.3, 0.1],
        ]
    )
    return RefinerModel(textons, silhouette, *trees, *shapes, weights)

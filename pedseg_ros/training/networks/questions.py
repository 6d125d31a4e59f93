"""Chooses the boxes from which the verifier learns: the proposer's own, and others near people."""

from collections.abc import Sequence

import numpy as np

from pedseg_ros.detection.proposer import decode
from pedseg_ros.geometry.window import Box
from pedseg_ros.training.augment import jitter
from pedseg_ros.training.networks.lessons import Question
from pedseg_ros.training.networks.scenes import SIDE, Scene

_SPREADS = 0.04, 0.12, 0.25  # of the boxes near people


def proposals(answer: np.ndarray, floor: float = -4.5) -> np.ndarray:
    """The boxes and logits (n, 5) in the proposer's `answer` for one scene, best first."""
    return decode(answer, floor, 12) * (2, 2, 2, 2, 1)


def choose(
    scenes: Sequence[Scene], answers: np.ndarray, count: int, random: np.random.Generator
) -> list[Question]:
    """`count` questions, about half of them on people. Those with a mask come first."""
    people: list[tuple[float, Question]] = []
    alarms: list[tuple[float, Question]] = []

    def add(scene: Scene, box: Box, logit: float) -> None:
        if question := Question.about(scene, box):
            if question.overlap >= 0.4:
                crowded = 0.5 * np.log(len(scene.figures))
                worth = question.outlined * (0.4 + 0.8 * question.in_company) - crowded
                worth += 0.5 * (box.width > 0.7 * box.height)  # such postures are the harder
                people.append((random.gumbel() + worth, question))
            else:
                alarms.append((random.gumbel() + 1.5 * logit, question))

    for scene, answer in zip(scenes, answers, strict=True):
        for *box, logit in proposals(answer).tolist():
            add(scene, Box(*box), logit)
        for figure in scene.figures:
            add(scene, _near(figure.box, _SPREADS[random.integers(3)], random), -2.0)
        for box in scene.suspects:
            add(scene, _near(box, 0.05, random), 3.0)
        height = SIDE * 0.1 ** random.random()
        x, y = random.random(2) * SIDE
        add(scene, Box.around(x, y, 0.4 * height, height), -2.0)
    people.sort(key=lambda entry: -entry[0])
    alarms.sort(key=lambda entry: -entry[0])
    share = max(round(0.58 * count), count - len(alarms))
    chosen = [question for _, question in [*people[:share], *alarms] * count][:count]
    return sorted(chosen, key=lambda question: not question.outlined)


def _near(box: Box, spread: float, random: np.random.Generator) -> Box:
    shift = spread * (box.width / box.height) ** 0.75
    return jitter(box, (min(shift, spread), 0.8 * spread, spread), random)

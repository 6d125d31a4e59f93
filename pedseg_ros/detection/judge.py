"""The slow network that gives a second opinion on whoever the others are unsure of."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pedseg_ros.detection.framing import Framing
from pedseg_ros.detection.inference import Graph
from pedseg_ros.detection.suppression import suppress, winners
from pedseg_ros.detection.verifier import visible
from pedseg_ros.geometry.window import Box
from pedseg_ros.records import Detection, log_odds, probability

FRAMING = Framing(98, 70)
HOPELESS, _CERTAIN = 0.04, 0.95  # scores that the judge hardly ever overturns
_SHARED = 0.45  # of the smaller of two boxes


@dataclass(frozen=True, eq=False)
class JudgeModel:
    """The bytes of an ONNX file (uint8).

    `calibration` makes a judged score's logit: the slope on the judge's own, an offset, and the
    slope on the verified score's.
    """

    onnx: np.ndarray
    calibration: np.ndarray = field(default_factory=lambda: np.array([0.5, 0.0, 0.5]))

    def __post_init__(self) -> None:
        if self.calibration.shape != (3,):
            raise ValueError("the judge's calibration has the wrong length")


def is_doubtful(found: Detection) -> bool:
    return HOPELESS < found.score < _CERTAIN


def cases(found: Sequence[Detection]) -> list[int]:
    """The indices of those in `found`, which come best first, whom the judge should decide on.

    It would take a box that is largely on somebody better for them.
    """
    boxes = np.reshape([one.box for one in found], (-1, 4))
    apart = winners(suppress(boxes, 1.0, _SHARED, len(boxes))).tolist()
    return [n for n in apart if found[n].fresh and is_doubtful(found[n])]


def score_logit(found: Detection) -> float:
    return float(log_odds(np.array(found.score), 1e-6))


class Judge:
    """It knows what things are far better than the verifier does, and takes four times as long."""

    def __init__(self, model: JudgeModel, threads: int = 1) -> None:
        self._graph = Graph(model.onnx, "judge", (1, 3, *FRAMING.grid), threads)
        self._slope, self._offset, self._say = model.calibration.tolist()

    def opinion(self, image: np.ndarray, box: Box) -> float:
        """The logit that `box` shows a person, however well it fits them."""
        return self._graph(FRAMING.crop(image, visible(box, image.shape))[None])[0].item()

    def weighed(self, found: Detection, opinion: float) -> Detection:
        """A verified detection, with the judge's `opinion` of it in its score."""
        logit = self._slope * opinion + self._offset + self._say * score_logit(found)
        score = float(probability(np.array(logit)))
        # It stays below those of whom the verifier is certain, who also stand and fit their boxes.
        return replace(found, score=min(score, _CERTAIN - 0.05 * (1 - score)))

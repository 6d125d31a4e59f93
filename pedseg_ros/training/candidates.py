"""The boxes in a picture on which a score has to decide."""

import numpy as np

from pedseg_ros.detection.proposals import merged, novel, support
from pedseg_ros.detection.proposer import Proposer, ProposerModel, plan
from pedseg_ros.detection.settings import DetectorSettings
from pedseg_ros.detection.suppression import compete
from pedseg_ros.detection.verifier import Verifier, VerifierModel
from pedseg_ros.records import Detection
from pedseg_ros.support.workers import Workers

_COUNT, _FLOOR = 8, -2.0  # doubtful proposals in a picture, and their least logit


class Candidates:
    """The proposer's boxes at a video's scales, as the verifier answers them."""

    def __init__(self, proposer: ProposerModel, verifier: VerifierModel, workers: Workers) -> None:
        self._proposer = Proposer(proposer.onnx, workers.threads)
        self._verifier = Verifier(verifier, workers)
        self._settings = DetectorSettings()

    def __call__(self, image: np.ndarray) -> tuple[list[Detection], np.ndarray]:
        """The detections, and the proposals (n, 5)."""
        levels = plan(*image.shape[:2], self._settings.network_min_height)
        proposals = merged([self._proposer(image, tile) for level in levels for tile in level])
        boxes = novel(proposals, [], _COUNT, _FLOOR)
        found = self._verifier(image, list(zip(boxes, support(boxes, proposals), strict=True)))
        return compete(found, self._settings.shared_pixels), proposals

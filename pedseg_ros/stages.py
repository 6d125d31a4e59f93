"""Builds each stage from the settings and the model files.

A stage is imported only when it is built, so that a node loads no other stage's libraries.
"""

from typing import TYPE_CHECKING, Any

from pedseg_ros.detection.protocol import PersonDetector
from pedseg_ros.settings import Settings
from pedseg_ros.support.model_files import load_model
from pedseg_ros.support.workers import Workers

if TYPE_CHECKING:
    from pedseg_ros.camera.prepare import Preparer
    from pedseg_ros.refinement.refiner import Refiner
    from pedseg_ros.stereo.stage import DepthStage
    from pedseg_ros.tracking.tracker import Tracker


def make_preparer(settings: Settings, _: Workers) -> "Preparer":
    from pedseg_ros.camera.prepare import Preparer

    return Preparer(settings.input)


def make_depth_stage(settings: Settings, workers: Workers) -> "DepthStage":
    from pedseg_ros.stereo.stage import DepthStage

    return DepthStage(settings.stereo, settings.ground, workers, settings.tracker.ground_slope)


def make_detector(settings: Settings, workers: Workers) -> PersonDetector:
    from pedseg_ros.detection.forest import Forest
    from pedseg_ros.detection.forest_detector import ForestDetector
    from pedseg_ros.detection.judge import JudgeModel
    from pedseg_ros.detection.network_detector import NetworkDetector
    from pedseg_ros.detection.proposer import ProposerModel
    from pedseg_ros.detection.verifier import VerifierModel

    folder = settings.runtime.models
    if not settings.detector.verify:
        return ForestDetector(settings.detector, load_model(folder, "forest", Forest), workers)
    kinds: dict[str, Any] = {
        "forest": Forest,
        "judge": JudgeModel,
        "verifier": VerifierModel,
        "proposer": ProposerModel,
    }
    forest, judge, verifier, proposer = workers.map(
        lambda name: load_model(folder, name, kinds[name]), kinds
    )
    return NetworkDetector(settings.detector, proposer, verifier, judge, forest, workers)


def make_tracker(settings: Settings, workers: Workers) -> "Tracker":
    from pedseg_ros.tracking.tracker import Tracker

    return Tracker(settings.tracker)


def make_refiner(settings: Settings, workers: Workers) -> "Refiner":
    from pedseg_ros.refinement.model import RefinerModel
    from pedseg_ros.refinement.refiner import Refiner

    model = load_model(settings.runtime.models, "refiner", RefinerModel)
    return Refiner(settings.refiner, model, workers)

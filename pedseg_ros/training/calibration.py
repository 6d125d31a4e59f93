"""Makes each model's scores the probability of a person on unseen pictures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit
from tqdm import tqdm

from pedseg_ros.detection.forest import Forest
from pedseg_ros.detection.judge import Judge, JudgeModel, cases, score_logit
from pedseg_ros.detection.proposals import support
from pedseg_ros.detection.proposer import ProposerModel
from pedseg_ros.detection.verifier import VerifierModel
from pedseg_ros.geometry.window import box_iou
from pedseg_ros.support.workers import Workers
from pedseg_ros.tracking.settings import TrackerSettings
from pedseg_ros.training.candidates import Candidates
from pedseg_ros.training.dataset import Picture
from pedseg_ros.training.forest.train import separate_peaks

Find = Callable[[np.ndarray], np.ndarray]

_FEWEST = 20  # people, and false alarms, below which the scores stay as they are
_MOST_PICTURES = 600
# The share of pictures without people in which someone may be reported. There are few of them, so
# the scores at several shares are averaged.
_FALSE_ALARMS = np.linspace(0.02, 0.07, 11)


def calibrated_forest(forest: Forest, held_out: Sequence[Picture], workers: Workers) -> Forest:
    """A peak's height counts too: a picture has far more places for small false alarms."""

    def find(image: np.ndarray) -> np.ndarray:
        peaks = separate_peaks(forest, image, 50, workers)
        return np.c_[peaks, np.log(np.minimum(peaks[:, 3], len(image)) / 100)]

    slope, offset, prior = _fit(find, held_out)
    return replace(forest, calibration=forest.calibration * slope + (0, offset, prior))


def calibrated_verifier(
    model: VerifierModel, proposing: ProposerModel, held_out: Sequence[Picture], workers: Workers
) -> VerifierModel:
    """Weighs the two networks' logits. Height does not count, so a child scores like an adult."""
    plain = replace(model, calibration=np.array([1.0, 0.0, 0.0]))
    candidates = Candidates(proposing, plain, workers)

    def find(image: np.ndarray) -> np.ndarray:
        found, proposals = candidates(image)
        rows = [(*d.box, score_logit(d)) for d in found]
        return np.c_[np.reshape(rows, (-1, 5)), support([d.box for d in found], proposals)]

    return replace(model, calibration=_fit_for_roads(find, held_out))


def calibrated_judge(
    model: JudgeModel, candidates: Candidates, held_out: Sequence[Picture], workers: Workers
) -> JudgeModel:
    """Weighs the judge's logit against that of the verified score, where that is in doubt."""
    judge = Judge(model, workers.threads)

    def find(image: np.ndarray) -> np.ndarray:
        found, _ = candidates(image)
        doubtful = [found[n] for n in cases(found)]
        rows = [(*d.box, judge.opinion(image, d.box), score_logit(d)) for d in doubtful]
        return np.reshape(rows, (-1, 6))

    return replace(model, calibration=_fit_for_roads(find, held_out))


def _fit_for_roads(find: Find, held_out: Sequence[Picture]) -> np.ndarray:
    """Photographs are mostly of people, and roads mostly of none: empty pictures set the prior."""
    slope, offset, say = _fit(find, held_out)
    empty = [picture for picture in held_out if not (picture.people or picture.crowds)]
    if len(empty) * _FALSE_ALARMS.mean() >= 3:
        highest = [(find(p.read())[:, 4:] @ (slope, say)).max(initial=-99) for p in _few(empty)]
        rare = np.quantile(highest, 1 - _FALSE_ALARMS).mean()
        offset = min(offset, logit(TrackerSettings().start_score) - rare)
    return np.array([slope, offset, say])


def _few(pictures: Sequence[Picture]) -> Iterable[Picture]:
    spread = pictures[:: len(pictures) // _MOST_PICTURES + 1]
    return tqdm(spread, "scores", leave=False, disable=None)


def _fit(find: Find, held_out: Sequence[Picture]) -> np.ndarray:
    """Logistic regression on `find`'s (n, 6) boxes, logits and one more cue.

    Returns the logit's slope, the offset and the cue's slope.
    """
    on, off = [], []
    for picture in _few(held_out):
        found = find(picture.read())
        inputs = np.column_stack([found[:, 4], np.ones(len(found)), found[:, 5]])
        overlaps = box_iou(found[:, :4], [person.box for person in picture.people])
        on.append(inputs[overlaps.max(1, initial=0) > 0.45])
        off.append(-inputs[picture.empty(found[:, :4])])
    if min(sum(map(len, on)), sum(map(len, off))) < _FEWEST:
        return np.array([1.0, 0.0, 0.0])
    signed = np.concatenate(on + off)
    bounds = [(0.1, 10), (-20, 20), (0, 4)]
    return minimize(lambda line: np.logaddexp(0, -signed @ line).sum(), (1, 0, 0), bounds=bounds).x

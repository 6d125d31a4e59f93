"""The default detector: networks, the forest and depth propose, and two more networks decide."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from pedseg_ros.detection.close_up import sharpened
from pedseg_ros.detection.finishing import STILL_FLOOR, finished
from pedseg_ros.detection.forest import Forest
from pedseg_ros.detection.judge import HOPELESS, Judge, JudgeModel, cases
from pedseg_ros.detection.memory import Memory
from pedseg_ros.detection.proposals import discounted, merged, novel, support
from pedseg_ros.detection.proposer import ProposerModel
from pedseg_ros.detection.rejections import Rejections
from pedseg_ros.detection.review import reviewed
from pedseg_ros.detection.search import warm_up_search
from pedseg_ros.detection.settings import DetectorSettings
from pedseg_ros.detection.sources import Sources
from pedseg_ros.detection.suppression import compete
from pedseg_ros.detection.sweep import Clock
from pedseg_ros.detection.verifier import Verifier, VerifierModel
from pedseg_ros.geometry.window import Box, box_iou
from pedseg_ros.records import Detection, Frame
from pedseg_ros.support.workers import Workers

_VIDEO_FLOOR, _FAINT_FLOOR = -1.3, -2.4  # logits, below which a proposal is not verified
_SECOND_LOOK, _MOVED = 0.1, 0.6  # the score and the IoU of a box that is only half on someone
_SOMEONE = 0.5  # the score of a newcomer who earns a further look
_FIRST_EFFORT, _STILL_EFFORT = 5, 12  # how many video frames' worth of doubtful proposals
_CROWD = 3  # people, whose parts would take all the looks at doubtful proposals
_FIRST_LIFT = 0.5  # the judge lifts no score higher in a first frame, as good ones count at once
_GLANCE_HEIGHT, _GLANCE_FLOOR = 24, -0.5  # px, and a logit


class NetworkDetector:
    """Finds people of any posture. In video it remembers where it found them, and where not."""

    def __init__(
        self,
        settings: DetectorSettings,
        proposer: ProposerModel,
        verifier: VerifierModel,
        judge: JudgeModel,
        forest: Forest,
        workers: Workers,
    ) -> None:
        self.settings = settings
        self._sources = Sources(proposer, forest, workers.threads)
        self._verifier = Verifier(verifier, workers)
        self._judge = Judge(judge, workers.threads)
        self._forest, self._workers = forest, workers
        self.reset()

    @property
    def shortest(self) -> float:
        return self.settings.network_min_height

    def reset(self) -> None:
        """Forget earlier frames."""
        self._clock, self._memory, self._rejections = Clock(), Memory(), Rejections()

    def warm_up(self) -> None:
        """Compile or load every kernel."""
        self.detect(warm_up_search(self._forest))

    def update(self, frame: Frame) -> list[Detection]:
        """The detections in the next frame of a video, best first.

        Those of settled people are not `fresh` in the frames between the verifier's looks.
        """
        settings, clock, image = self.settings, self._clock, frame.image
        clock.advance(frame)
        if clock.first:
            self._memory, self._rejections = Memory(), Rejections()
        memory, frame = self._memory, replace(frame, stamp=clock.now)
        workers, scans = self._workers, self._sources.due(frame, clock, memory.crowd, settings)
        scanning = workers.start(lambda scan: scan.run(), scans)
        asked = memory.advance(frame, settings.looks, settings.look_time)
        # These looks fill whatever time the threads would spend waiting for each other.
        looking = workers.start(lambda s: self._verifier.look(image, s.question, s.support), asked)
        results = workers.finish(scanning)

        seen = [sighting.box for sighting in memory.sightings] + self._rejections.recent(clock.now)
        boxes, news = self._explore(frame, merged(results), seen)
        answers = workers.finish(looking)
        carried = [s.carried() for s in memory.sightings if s not in asked]
        floor = min(settings.min_score, HOPELESS)
        likely = [d for d in [*carried, *answers, *news] if d.score >= floor]
        likely = compete(likely, settings.shared_pixels)
        most = settings.judgements * (_STILL_EFFORT if clock.first else 1)
        reviews = reviewed(self._judge, frame, likely, memory.opinions(likely), most)
        if clock.first:
            reviews = [
                (replace(new, score=min(new.score, max(old.score, _FIRST_LIFT))), said)
                for old, (new, said) in zip(likely, reviews, strict=True)
            ]
        judged = {before: after for before, (after, _) in zip(likely, reviews, strict=True)}
        reviews.sort(key=lambda review: -review[0].score)
        found = {d: opinion for d, opinion in reviews if d.score >= settings.min_score}
        memory.record(frame, found, list(zip(scans, results, strict=True)))
        news = [judged.get(answer, answer) for answer in news]
        self._rejections.record(frame, boxes, news, [s.box for s in memory.sightings])
        return finished([d if d.fresh else replace(d, figure=None) for d in found], frame)

    def detect(self, frame: Frame) -> list[Detection]:
        """The detections in a still image, best first, down to very low scores."""
        settings, scans = self.settings, self._sources.all(frame, self.settings)
        proposals = merged(self._workers.map(lambda scan: scan.run(), scans))
        boxes = novel(proposals, [], _STILL_EFFORT * settings.proposals, _FAINT_FLOOR)
        found: list[Detection] = []
        # A still has no later frames to settle its boxes, so the survivors get a closer look.
        for twice in False, True:
            pairs = list(zip(boxes, support(boxes, proposals), strict=True))
            found = [d for d in self._verifier(frame.image, pairs, twice) if d.score >= STILL_FLOOR]
            found = compete(found, settings.shared_pixels if twice else 1.0)
            boxes = [detection.box for detection in found]
        for n in cases(found) if settings.judgements else ():
            found[n] = self._judge.weighed(found[n], self._judge.opinion(frame.image, found[n].box))
        return finished(sorted(found, key=lambda detection: -detection.score), frame)

    def glance(self, image: np.ndarray) -> list[Detection]:
        """The plainest upright person in a small image, if anyone is likely."""
        found = merged([scan.run() for scan in self._sources.finest(image, _GLANCE_HEIGHT)])
        best = found[(found[:, 2] < found[:, 3]) & (found[:, 4] > _GLANCE_FLOOR)][:1]
        return [self._verifier.look(image, Box(*box), logit) for *box, logit in best.tolist()]

    def sharpen(self, frame: Frame, found: list[Detection]) -> list[Detection]:
        """`found` with finer figure maps, which only a still has the time for."""
        return self._workers.map(partial(sharpened, self._verifier, frame.image), found)

    def describe(self, frame: Frame, boxes: ArrayLike, scores: ArrayLike) -> list[Detection]:
        """Another detector's `boxes` (n, 4), in order, with the verifier's figure maps."""
        return self._verifier.describe(frame.image, boxes, scores)

    def _explore(
        self, frame: Frame, proposals: np.ndarray, seen: list[Box]
    ) -> tuple[list[Box], list[Detection]]:
        """The best proposals that are not `seen`, and their answers.

        Each person who turns up earns a look at one more, even a faint one: it may be a crowd.
        """
        boxes: list[Box] = []
        answers: list[Detection] = []
        count = self.settings.proposals * (_FIRST_EFFORT if self._clock.first else 1)
        count += self._memory.crowd >= _CROWD
        floor, stale = _VIDEO_FLOOR, partial(self._rejections.recognise, frame)
        ranked = discounted(
            proposals, [s.box for s in self._memory.sightings if s.last.score > _SOMEONE]
        )
        while count and (batch := novel(ranked, [*seen, *boxes], count, floor, stale)):
            news = self._workers.map(partial(self._verify, frame.image, proposals), batch)
            found = [a.box for a in news if a.score > _SOMEONE]
            count = int(np.sum(box_iou(found, seen).max(1, initial=0) < 0.4))
            boxes, answers, seen = boxes + batch, answers + news, seen + found
            floor = _FAINT_FLOOR
        return boxes, answers

    def _verify(self, image: np.ndarray, proposals: np.ndarray, box: Box) -> Detection:
        """The verifier's answer; asked again if it moved a likely box far."""
        answer = self._verifier.look(image, box, support([box], proposals)[0])
        if answer.score > _SECOND_LOOK and box_iou(box, answer.box).item() < _MOVED:
            answer = self._verifier.look(image, answer.box, support([answer.box], proposals)[0])
        return answer

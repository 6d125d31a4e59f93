"""The refinement stage: a mask at image resolution for each track or box."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pedseg_ros.geometry.camera import Camera
from pedseg_ros.geometry.window import GRID, Box, Patch
from pedseg_ros.records import Detection, Frame, Mask, Person, Track
from pedseg_ros.refinement.crf import alternate
from pedseg_ros.refinement.evidence import gather
from pedseg_ros.refinement.fine import enlarge, finish, gather_detail
from pedseg_ros.refinement.model import FineWeights, Guide, RefinerModel, Weights
from pedseg_ros.refinement.outlines import Claim, share_out, soften
from pedseg_ros.refinement.settings import RefinerSettings
from pedseg_ros.refinement.tightness import stretched
from pedseg_ros.support.workers import Workers

SLIVER = 0.25
"""A track that keeps less of its claim than this has outlined a nearer person, and is hidden."""
SMALLEST_SIDE = 1e-3


class Refiner:
    """Segments people with Flohr and Gavrila's CRF and shape models.

    It has no memory of its own: a track's level set carries its shape from frame to frame.
    """

    def __init__(self, settings: RefinerSettings, model: RefinerModel, workers: Workers) -> None:
        self.settings = settings
        self._model = model
        self._workers = workers

    def warm_up(self) -> None:
        """Compile or load the kernels that `update` needs. Those of the cuts take most time."""
        window, image = Box(0.0, 0.0, 48.0, 96.0), np.zeros((96, 48, 3), np.uint8)
        frame = Frame(0.0, image, Camera(96, 96, 24, 48, 0.1), np.ones(GRID, np.float32))
        figure = Patch(window, np.ones(GRID, np.float32))
        model, weights = self._model, Weights(*[1.0] * len(Weights._fields))
        for guide in (None, figure) if self.settings.video_rounds else ():
            soften(*alternate(gather(frame, window, model, guide), model, weights, 1))
        if detail := gather_detail(frame, figure, None, window, use_disparity=True):
            finish(detail, FineWeights(), 1)

    def reset(self) -> None:
        """There is nothing to forget."""

    def update(self, frame: Frame, tracks: Sequence[Track]) -> list[Person]:
        """The people of `tracks`, which come nearest first, with masks. The nearer wins a pixel."""
        settings = self.settings
        visible = [(track, track.level_set) for track in tracks if track.level_set is not None]

        def claim(rank: int) -> Claim:
            track, level_set = visible[rank]
            window = level_set.window
            if rank >= settings.max_people:
                return enlarge(level_set, window, frame.image.shape)
            figure, rounds = track.figure, settings.video_rounds
            if figure and rounds:
                usual = track.person.box.window()
                return self._refine(frame, usual, window, figure, level_set, rounds)
            return self._finish(frame, level_set, figure, window, tracked=True)

        # Without cuts, a person takes less time than waking a thread does.
        share = self._workers.map if settings.video_rounds else map
        claims = list(share(claim, range(len(visible))))
        masks = share_out(claims, surest_wins=False)
        found = {
            track: mask
            for (track, _), wanted, mask in zip(visible, claims, masks, strict=True)
            if np.count_nonzero(mask.pixels) > SLIVER * np.count_nonzero(wanted.chance > 0.5)
        }
        return [replace(track.person, mask=found.get(track)) for track in tracks]

    def segment(
        self, frame: Frame, detections: Sequence[Detection], exact_boxes: bool = False
    ) -> list[Mask]:
        """A mask, possibly empty, for each detection in a still. No two overlap.

        With `exact_boxes` each mask stays within its box and a shared pixel goes to the surer
        person. Otherwise it goes to the higher score.
        """
        rounds = self.settings.rounds

        def claim(index: int) -> Claim:
            box, figure = detections[index].box, detections[index].figure
            window = Box(*box[:2], *(max(side, SMALLEST_SIDE) for side in box[2:])).window()
            limit = box if exact_boxes else window
            if figure and exact_boxes:
                figure = stretched(figure, box)
            if figure is not None and self.settings.figure and not rounds:
                return enlarge(figure, limit, frame.image.shape)
            return self._refine(frame, window, limit, figure, None, rounds)

        order = sorted(range(len(detections)), key=lambda index: -detections[index].score)
        masks = share_out(self._workers.map(claim, order), surest_wins=exact_boxes)
        return [masks[place] for place in np.argsort(order)]

    def _refine(
        self,
        frame: Frame,
        window: Box,
        limit: Box,
        figure: Patch | None,
        start: Patch | None,
        rounds: int,
    ) -> Claim:
        settings, model = self.settings, self._model
        evidence = gather(
            frame,
            window,
            model,
            figure if settings.figure else None,
            start,
            limit=limit,
            upright=settings.upright_maps,
            use_trees=settings.trees and rounds > 0,
            use_disparity=settings.disparity,
        )
        fitted = zip(Weights._fields, model.weights[evidence.guide].tolist(), strict=True)
        weights = Weights(*(weight * getattr(settings, name, True) for name, weight in fitted))
        patch = Patch(window, soften(*alternate(evidence, model, weights, rounds)))
        if not rounds:
            return enlarge(patch, limit, frame.image.shape)
        sharp = figure if evidence.guide == Guide.SHARP else None
        return self._finish(frame, patch, sharp, limit, tracked=False)

    def _finish(
        self, frame: Frame, outline: Patch, figure: Patch | None, limit: Box, tracked: bool
    ) -> Claim:
        settings = self.settings
        figure = figure if settings.figure else None
        use_disparity = tracked and settings.disparity  # a cut has had it already
        rounds = settings.fine_rounds
        if not rounds or not (
            detail := gather_detail(frame, outline, figure, limit, use_disparity)
        ):
            return enlarge(outline, limit, frame.image.shape)
        weights = FineWeights(*self._model.fine[int(tracked), int(figure is not None)].tolist())
        return finish(detail, weights, rounds if settings.colour_edges else 0)

"""Accuracy floors of the published method, from true boxes and with no figure map."""

import numpy as np
import pytest

from pedseg_ros.records import Detection, Frame
from pedseg_ros.training.dataset import load_pictures


@pytest.fixture(scope="module")
def mask_iou(shared_data, make_refiner):
    pictures = load_pictures([shared_data / "eval" / "penn-fudan"])

    def measure(**settings):
        refiner, overlaps = make_refiner(**settings), []
        for picture in pictures:
            boxes = [Detection(person.box, 1) for person in picture.people]
            masks = refiner.segment(Frame(0, picture.read()), boxes, exact_boxes=True)
            for person, mask in zip(picture.people, masks, strict=True):
                truth = person.mask() > 0
                found = mask.full(truth.shape)
                overlaps.append(np.count_nonzero(found & truth) / np.count_nonzero(found | truth))
        return 100 * np.mean(overlaps)

    return measure


def test_penn_fudan_and_each_cue_earns_its_place(mask_iou):
    whole = mask_iou()
    assert whole > 82.5
    for cue in "trees", "shape", "colour":
        assert mask_iou(**{cue: False}) < whole - 0.5

"""Whom the judge is asked about, how often, and what it knows."""

import numpy as np
import pytest

from pedseg_ros.detection.judge import Judge, JudgeModel, cases
from pedseg_ros.detection.proposals import discounted
from pedseg_ros.detection.review import reviewed
from pedseg_ros.geometry.window import Box
from pedseg_ros.records import Detection, Frame
from pedseg_ros.support.model_files import load_model

IMAGE = np.zeros((120, 400, 3), np.uint8)


def at(left, score, **options):
    return Detection(Box(left, 10, 40, 100), score, **options)


@pytest.fixture(scope="module")
def judge():
    return Judge(load_model("", "judge", JudgeModel))


@pytest.fixture
def asked(judge, monkeypatch):
    boxes, opinion = [], judge.opinion
    monkeypatch.setattr(judge, "opinion", lambda image, b: boxes.append(b) or opinion(image, b))
    return boxes


def test_it_overturns_doubtful_scores_both_ways(judge, two_walkers):
    view = two_walkers[0]
    for person in view.people:
        road = person.box._replace(left=view.camera.cx, top=len(view.left) - person.box.height)
        found = [Detection(road, 0.6), Detection(person.box, 0.25)]
        (phantom, _), (real, _) = reviewed(judge, view.frame, found, [None, None], 2)
        assert phantom.score < 0.2 and real.score > 0.5


def test_the_sure_the_hopeless_the_carried_and_parts_of_others_are_not_cases():
    found = [at(0, 0.99), at(100, 0.7, fresh=False), at(10, 0.6), at(200, 0.5), at(300, 0.01)]
    assert cases(found) == [3]


def test_the_likeliest_newcomer_comes_first_and_the_others_keep_their_scores(judge, asked):
    ((_, old),) = reviewed(judge, Frame(0.0, IMAGE), [at(0, 0.8)], [None], 1)
    found = [at(0, 0.8), at(100, 0.6), at(200, 0.5)]
    reviews = reviewed(judge, Frame(1.0, IMAGE), found, [old, None, None], 1)
    assert asked[1:] == [found[1].box]
    assert reviews[0][0].score < 0.4 and reviews[0][1] == old
    assert reviews[2] == (found[2], None)


def test_an_opinion_lasts_ever_longer_unless_the_verifier_changes_its_mind(judge, asked):
    opinion = None
    for frame in range(60):
        ((_, opinion),) = reviewed(judge, Frame(frame / 25, IMAGE), [at(0, 0.8)], [opinion], 1)
    assert len(asked) == 4
    reviewed(judge, Frame(60 / 25, IMAGE), [at(0, 0.1)], [opinion], 1)
    assert len(asked) == 5


def test_a_doubtful_proposal_in_plain_view_comes_before_a_better_one_on_someone_known():
    part, beside, likely = (10, 20, 20, 40, -0.2), (200, 20, 20, 40, -0.8), (15, 10, 30, 90, 1)
    ranked = discounted(np.array([likely, part, beside], float), [at(0, 1).box])
    assert ranked[:2].tolist() == [list(likely), list(beside)]

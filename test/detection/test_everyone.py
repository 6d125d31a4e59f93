"""People whom a detector of whole upright bodies would miss, and the economy of looks."""

import math

import cv2
import numpy as np
import pytest

from pedseg_ros import Settings
from pedseg_ros.geometry.window import Box, box_iou
from pedseg_ros.records import Frame
from pedseg_ros.simulation import Street, Walker
from pedseg_ros.stages import make_detector
from pedseg_ros.support.workers import Workers


@pytest.fixture(scope="module")
def detector():
    return make_detector(Settings(), Workers())


def view_of(walker, **options):
    view = Street(4, frames=1, size=(640, 360), speed=0, people=0, walkers=[walker], **options)[0]
    return view.left, view.people[0].box.clipped(view.left.shape)


def lying():
    image, box = view_of(Walker(6, 0.5, vy=1.0))
    turned = Box(box.top, image.shape[1] - box.right, box.height, box.width)
    return cv2.rotate(image, cv2.ROTATE_90_COUNTERCLOCKWISE), turned


def at_night():
    image, box = view_of(Walker(8, -1, vy=1.0))
    noise = np.random.default_rng(0).normal(0, 1.5, image.shape)
    return (0.12 * image + noise).clip(0).astype(np.uint8), box


@pytest.mark.parametrize(
    "scene",
    [
        pytest.param(lambda: view_of(Walker(25, 1, vy=1.0)), id="32 px tall"),
        pytest.param(lambda: view_of(Walker(0.8, 0.1, vy=0.5), camera_height=0.3), id="legs"),
        pytest.param(lambda: view_of(Walker(1.0, 0.0, vx=-0.5)), id="larger than the frame"),
        lying,
        at_night,
    ],
)
def test_found_in_a_video_and_in_a_still(detector, scene):
    image, box = scene()
    detector.reset()
    for found in detector.update(Frame(0.0, image)), detector.detect(Frame(0.0, image)):
        sure = [d.box for d in found if d.score > Settings().tracker.start_score]
        assert len(sure) == 1
        assert box_iou(box, sure).item() > 0.5


def test_a_settled_person_is_carried_between_looks_and_missed_at_once():
    detector = make_detector(Settings().updated({"detector.looks": 0}), Workers())
    options = {"frames": 20, "fps": 25, "size": (480, 240), "speed": 0, "people": 0}
    street = Street(4, walkers=[Walker(7, 1, vy=-1.4)], **options)
    looks = []
    for view in street:
        (found,) = [d for d in detector.update(view.frame) if d.score > 0.5]
        (person,) = view.people
        true, axis = person.box, view.camera.cx + view.camera.fx * person.x / person.z
        # A carried box follows the body, while the true box swings with each stride.
        assert math.dist(found.box.centre, (axis, true.centre[1])) < 0.1 * true.height
        assert not found.fresh or box_iou(found.box, true).item() > 0.6
        assert found.fresh == (found.figure is not None)
        looks += [view.stamp] * found.fresh
    assert len(looks) < 0.7 * len(street)
    assert np.diff(looks).max() <= Settings().detector.look_time + 1 / 25
    empty = Frame(20 / 25, Street(4, **options)[19].left)
    assert not [d for d in detector.update(empty) if d.score > 0.5]


def test_a_faster_camera_does_not_multiply_the_looks(detector):
    street = Street(4, frames=40, fps=50, size=(640, 360), people=0, walkers=[Walker(9, 0, vy=1.0)])
    detector.reset()
    found = [detector.update(Frame(view.stamp, view.left))[0] for view in street]
    assert all(person.score > 0.5 for person in found)
    assert 4 <= sum(person.fresh for person in found[10:]) <= 12


def test_any_number_of_threads_gives_the_same(two_walkers):
    runs = []
    for threads in 1, 3:
        stage = make_detector(Settings(), Workers(threads))
        runs.append([(d.box, d.score) for view in two_walkers for d in stage.update(view.frame)])
    assert runs[0] == runs[1] != []


def test_a_near_person_in_a_still_gets_a_truer_map(detector):
    walkers = [Walker(3.5, 0.2, vy=1.2)]
    street = Street(4, frames=9, size=(640, 480), speed=0, people=0, walkers=walkers)
    overlaps = []
    for view in street[0], street[4], street[8]:
        shape, true = view.ids.shape, view.ids == view.people[0].id
        coarse = detector.describe(view.frame, [view.people[0].box], [1.0])
        for found in coarse[0], detector.sharpen(view.frame, coarse)[0]:
            mask = found.figure.over(Box(0, 0, *shape[::-1]), shape) > 0.5
            overlaps.append((mask & true).sum() / (mask | true).sum())
    assert np.mean(overlaps[1::2]) > np.mean(overlaps[::2]) + 0.01

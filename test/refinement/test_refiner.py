"""The refinement stage as its callers see it."""

import subprocess
import sys
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
from hypothesis import given, strategies
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from pedseg_ros.geometry.camera import Camera
from pedseg_ros.geometry.window import GRID, Box, Patch, crop
from pedseg_ros.records import Detection, Frame, Person, Track
from pedseg_ros.refinement.evidence import FIGURE_FLOOR, figure_odds
from pedseg_ros.refinement.model import FineWeights, RefinerModel
from pedseg_ros.support.model_files import load_model

CUES = "trees", "shape", "colour", "disparity", "figure", "colour_edges", "contour_edges"


def iou(mask, truth):
    found = mask.full(truth.shape)
    return (found & truth).sum() / (found | truth).sum()


def patch(box, mask, shift=0, blur=1):
    values = ndimage.gaussian_filter(np.roll(mask, shift, 1).astype(np.float32), blur)
    return Patch(box.window(), crop(values, box.window()))


def track(identity, box, level_set, figure=None):
    return Track(Person(identity, figure is None, *box, 0.9), level_set, figure)


@pytest.mark.parametrize("exact", [True, False])
def test_a_box_alone_gives_the_person(make_refiner, wall, draw_person, exact):
    box, truth = draw_person(wall, 150)
    (mask,) = make_refiner().segment(Frame(0, wall), [Detection(box, 1)], exact)
    (exemplar,) = make_refiner(rounds=0).segment(Frame(0, wall), [Detection(box, 1)], exact)
    assert iou(mask, truth) > 0.93 > iou(exemplar, truth) > 0.5


@pytest.mark.parametrize(("blur", "upright"), [(1, False), (12, True)])
def test_a_displaced_figure_map_is_improved(make_refiner, wall, draw_person, blur, upright):
    box, truth = draw_person(wall, 150)
    frame, detection = Frame(0, wall), Detection(box, 1, patch(box, truth, 2, blur))
    refiners = (make_refiner(rounds=n, upright_maps=upright) for n in (0, 2))
    (plain,), (refined,) = (refiner.segment(frame, [detection]) for refiner in refiners)
    assert iou(refined, truth) > iou(plain, truth) + 0.03


def test_disparity_finds_a_camouflaged_person(make_refiner, wall, draw_person):
    box, truth = draw_person(wall, 150, colour=None)
    frame = Frame(0, wall, Camera(400, 400, 160, 120, 0.5), np.where(truth, 40, 10).astype("f4"))
    (blind,), (seeing,) = (
        make_refiner(disparity=used).segment(frame, [Detection(box, 1)]) for used in (False, True)
    )
    assert iou(seeing, truth) > iou(blind, truth) + 0.03


@pytest.mark.parametrize("kept", [None, *CUES])
def test_any_one_cue_gives_a_mask(make_refiner, wall, draw_person, kept):
    box, truth = draw_person(wall, 150)
    refiner = make_refiner(**{cue: cue == kept for cue in CUES})
    (mask,) = refiner.segment(Frame(0, wall), [Detection(box, 1, patch(box, truth))], True)
    assert iou(mask, truth) > 0.4


def test_someone_cut_off_by_the_border(make_refiner, wall, draw_person):
    box, truth = draw_person(wall, 8, top=100)
    whole = Box(-24, 100, 64, 180)
    for given_box in box, whole:
        (mask,) = make_refiner().segment(Frame(0, wall), [Detection(given_box, 1)], True)
        assert iou(mask, truth) > 0.85


def test_the_nearer_track_wins_and_nobody_is_dropped(make_refiner, wall, draw_person):
    far_box, far = draw_person(wall, 170, colour=(150, 60, 20))
    near_box, near = draw_person(wall, 150, top=45)
    tracks = [
        track(7, near_box, patch(near_box, near, 3), patch(near_box, near)),
        track(5, far_box, None),
        track(3, far_box, patch(far_box, far, 3)),
    ]
    refined, crowded, plain = (
        make_refiner(**settings).update(Frame(0, wall), tracks)
        for settings in ({}, {"max_people": 1}, {"fine_rounds": 0})
    )
    for people in refined, crowded, plain:
        assert people == [each.person for each in tracks]
        assert people[1].mask is None
        assert not (people[0].mask.full(wall.shape) & people[2].mask.full(wall.shape)).any()
    assert (
        iou(crowded[0].mask, near) == iou(refined[0].mask, near) > 0.93 > iou(plain[0].mask, near)
    )
    assert iou(refined[2].mask, far & ~near) > iou(crowded[2].mask, far & ~near) > 0.6


def test_a_track_that_only_outlines_a_nearer_person_has_no_mask(make_refiner, wall, draw_person):
    box, truth = draw_person(wall, 150)
    tracks = [track(n, box, patch(box, truth, 2 * n), patch(box, truth, 2 * n)) for n in (0, 1)]
    near, far = make_refiner().update(Frame(0, wall), tracks)
    assert iou(near.mask, truth) > 0.93
    assert far.id == 1
    assert far.mask is None


def test_a_near_person_is_finished_finer_than_the_map(make_refiner):
    image, truth = np.full((900, 500, 3), 150, np.uint8), np.zeros((900, 500), bool)
    truth[50:850, 100:400] = True
    for top in range(60, 840, 16):  # a fringe that is finer than the map's cells
        truth[top : top + 8, 396:400] = truth[top : top + 8, 100:104] = False
    image[truth], box = (40, 40, 170), Box(100, 50, 300, 800)
    tracks = [track(1, box, patch(box, truth, blur=5))]
    (plain,), (fine,) = (
        make_refiner(fine_rounds=n).update(Frame(0, image), tracks) for n in (0, 2)
    )
    wrong = [np.count_nonzero(p.mask.full(truth.shape) != truth) for p in (plain, fine)]
    assert wrong[1] < 0.75 * wrong[0]


def test_disparity_trims_a_track(make_refiner, wall, draw_person):
    box, truth = draw_person(wall, 150, colour=None)
    frame = Frame(0, wall, Camera(400, 400, 160, 120, 0.5), np.where(truth, 40, 10).astype("f4"))
    tracks = [track(1, box, patch(box, ndimage.binary_dilation(truth, iterations=2), blur=3))]
    (blind,), (seeing,) = (make_refiner(disparity=on).update(frame, tracks) for on in (False, True))
    assert iou(seeing.mask, truth) > iou(blind.mask, truth) + 0.02


POSTURES = {
    "lying": [(40, 150), (120, 155), (190, 140), (270, 160)],
    "seated": [(120, 50), (115, 140), (190, 140), (190, 210)],
    "crouching": [(170, 110), (110, 160), (175, 170), (125, 215)],
    "legs": [(110, 220), (150, 10), (200, 220)],
}


@pytest.mark.parametrize("blur", [2, 8])
@pytest.mark.parametrize("grid", [(96, 64), (150, 150)])
@pytest.mark.parametrize("posture", POSTURES)
def test_no_posture_is_trimmed_to_an_upright_shape(make_refiner, wall, posture, grid, blur):
    """Nothing but the map shows them."""
    drawn = cv2.polylines(np.zeros(wall.shape[:2], "u1"), [np.int32(POSTURES[posture])], 0, 1, 30)
    box, truth = Box(*cv2.boundingRect(drawn)), drawn > 0
    window = Box.around(*box.centre, 1.5 * box.width, 1.5 * box.height + 20)
    figure = Patch(window, crop(ndimage.gaussian_filter(np.float32(drawn), blur), window, grid))
    refiner, frame = make_refiner(video_rounds=1), Frame(0, wall)
    (person,) = refiner.update(frame, [track(1, box, figure, figure)])
    for mask in person.mask, *refiner.segment(frame, [Detection(box, 1, figure)]):
        assert iou(mask, truth) > 0.85


def test_a_model_file_without_fine_weights_loads(model, tmp_path):
    arrays = {name: array for name, array in asdict(model).items() if name != "fine"}
    np.savez(tmp_path / "refiner.npz", format_version=1, **arrays)
    loaded = load_model(tmp_path, "refiner", RefinerModel)
    assert_array_equal(loaded.weights, model.weights)
    assert_allclose(loaded.fine[1, 1], FineWeights())


def test_figure_odds():
    maps = np.random.default_rng(0).random((2, *GRID), np.float32)
    expected = np.log((maps + FIGURE_FLOOR) / (1 + FIGURE_FLOOR - maps)).mean(0)
    assert_allclose(figure_odds(*maps), expected, atol=1e-3)


def test_results_do_not_depend_on_threads_order_or_memory_layout(make_refiner, wall, draw_person):
    detections = [Detection(draw_person(wall, x)[0], x / 300) for x in range(60, 280, 35)]
    awkward = np.asfortranarray(wall)
    awkward.flags.writeable = False
    first = make_refiner().segment(Frame(0, wall), detections)
    second = make_refiner(threads=3).segment(Frame(0, awkward), detections[::-1])[::-1]
    for a, b in zip(first, second, strict=True):
        assert_array_equal(a.full(wall.shape), b.full(wall.shape))


def test_nobody(make_refiner, wall):
    refiner = make_refiner()
    refiner.warm_up()
    assert refiner.update(Frame(0, wall), []) == refiner.segment(Frame(0, wall), []) == []


NO_LATE_KERNEL = """
import sys
from numba.core import dispatcher
from pedseg_ros import Pipeline, Settings
from pedseg_ros.simulation import Street
views = list(Street(4, frames=4, size=(640, 360)))
pipeline = Pipeline(views[0].camera, Settings().updated({"refiner.video_rounds": sys.argv[1]}))
pipeline.warm_up()
dispatcher.Dispatcher.compile = lambda kernel, _: sys.exit(f"{kernel} was not loaded")
people = [pipeline.update(view.stamp, view.left, view.right) for view in views]
assert any(person.mask for person in people[-1])
"""


@pytest.mark.parametrize("rounds", ["0", "1"])
def test_after_the_warm_up_no_frame_waits_for_a_kernel(rounds):
    subprocess.run([sys.executable, "-c", NO_LATE_KERNEL, rounds], check=True)


CORNERS, SIDES = strategies.floats(-80, 80), strategies.floats(0, 4) | strategies.floats(0, 5000)


@given(
    strategies.lists(strategies.builds(Box, CORNERS, CORNERS, SIDES, SIDES), max_size=3),
    strategies.sampled_from([None, 0.0, 0.5, 1.0]),
)
def test_any_boxes_give_disjoint_masks_within_them(make_refiner, boxes, level):
    image = np.random.default_rng(0).integers(256, size=(48, 64, 3), dtype=np.uint8)
    figure = None if level is None else Patch(Box(0, 0, 64, 48), np.full(GRID, level, np.float32))
    masks = make_refiner().segment(Frame(0, image), [Detection(b, 1, figure) for b in boxes], True)
    assert np.max(sum(mask.full(image.shape) for mask in masks)) <= 1
    for box, mask in zip(boxes, masks, strict=True):
        left, top, right, bottom = box.pixels(image.shape)
        assert mask.full(image.shape)[top:bottom, left:right].sum() == mask.pixels.sum()


@pytest.mark.parametrize("size", [(1, 1), (2, 5), (4, 10), (120, 30)])
def test_tiny_and_wide_boxes_are_not_empty(make_refiner, wall, size):
    wall[50 : 50 + size[1], 50 : 50 + size[0]] = 30
    (mask,) = make_refiner().segment(Frame(0, wall), [Detection(Box(50, 50, *size), 1)], True)
    assert mask.pixels.sum() > 0.4 * size[0] * size[1]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("tested", lambda a: a.astype(int) + 200),
        ("poses", lambda a: a + 100),
        ("modes", lambda a: a[:, 1:]),
        ("leaves", lambda a: a * np.nan),
        ("weights", np.negative),
        ("fine", np.negative),
    ],
)
def test_a_damaged_model_is_refused(model, name, damage):
    with pytest.raises(ValueError, match=name):
        replace(model, **{name: damage(getattr(model, name))})

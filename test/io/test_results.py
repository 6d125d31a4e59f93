"""Messages, markers, the overlay and result files."""

import json
import math
import resource
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from dataclasses import replace

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pycocotools import mask as rle
from rosbags.highlevel import AnyReader

from pedseg_ros.camera.decoding import pixels
from pedseg_ros.camera.odometry import transform_of
from pedseg_ros.camera.shot import Shot
from pedseg_ros.errors import PedsegError
from pedseg_ros.geometry.plane import GroundPlane
from pedseg_ros.io.formats.kitti import read_mots
from pedseg_ros.io.formats.mot import read_mot
from pedseg_ros.io.formats.rle import encode_mask
from pedseg_ros.io.messages.clouds import read_cloud, read_people
from pedseg_ros.io.messages.markers import Markers
from pedseg_ros.io.messages.topics import TOPICS
from pedseg_ros.io.overlay import draw_overlay
from pedseg_ros.io.recordings import open_recording
from pedseg_ros.io.results.bag import ResultBag
from pedseg_ros.io.results.writer import ResultWriter
from pedseg_ros.policy import outputs
from pedseg_ros.records import Frame, Mask, Person
from pedseg_ros.verdicts import Input, State, Verdict, Verdicts, faulty

PLANE = GroundPlane(1.5)
CHILD = Person(
    70_000,
    False,
    10,
    20,
    8,
    30,
    0.75,
    1,
    1.5,
    6,
    1,
    0,
    0,
    0.25,
    0.5,
    0.875,
    Mask(10, 20, np.ones((30, 8), bool)),
    *(4.75, 0.5, math.inf, 16, -1, 0),
)
UNPLACED = Person(2, True, -5, 5, 20, 70, 0.5)


def sent(kit, message):
    kind = message.__msgtype__
    return kit.store.deserialize_cdr(kit.store.serialize_cdr(message, kind), kind)


@contextmanager
def disk_of(size):
    """No file can grow past `size`."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@given(st.integers(1, 2**32 - 1), st.floats(width=32, allow_nan=False))
def test_people_survive_their_messages(kit, identity, x):
    person, header = replace(CHILD, id=identity, x=x), kit.header()
    result = kit.outputs([person])
    cloud, mask = kit.build.people(header, result), kit.build.mask(header, result)
    (back,) = read_people(sent(kit, cloud), sent(kit, mask))
    assert back == person
    assert np.array_equal(back.mask.full(kit.shape), person.mask.full(kit.shape))


def test_an_empty_frame_and_unknown_values(kit):
    assert read_people(sent(kit, kit.build.people(kit.header(), kit.outputs()))) == []
    (back,) = read_people(kit.build.people(kit.header(), kit.outputs([UNPLACED])))
    assert back.coasting
    assert math.isnan(back.z)
    assert not len(
        read_cloud(sent(kit, kit.build.obstacles(kit.header(), kit.outputs([UNPLACED]))))
    )


@given(st.floats(0.1, 10), st.floats(-1.5, 1.5), st.floats(-3, 3))
def test_the_plane_survives_its_message(kit, height, pitch, roll):
    result = kit.outputs(plane=GroundPlane(height, pitch, roll))
    pose = sent(kit, kit.build.ground(kit.header(), result)).pose
    _, _, up, origin = transform_of(pose.position, pose.orientation)[:3].T
    back = GroundPlane.from_normal(up, -up @ origin)
    assert (back.height, back.pitch, back.roll) == pytest.approx((height, pitch, roll), abs=1e-9)


def test_a_coasting_child_satisfies_the_collision_monitor(kit):
    cloud = read_cloud(
        kit.build.obstacles(kit.header(), kit.outputs([replace(CHILD, coasting=True)], PLANE))
    )
    above = np.column_stack([cloud[axis] for axis in "xyz"]) @ PLANE.normal + PLANE.height
    assert ((above > 0.05) & (above < 0.5)).sum() >= 4
    assert above.max() == pytest.approx(CHILD.height)
    assert np.hypot(cloud["x"] - 1, cloud["z"] - 6).max() < 0.3


def test_unknown_disparity_and_depth_follow_ros_conventions(kit):
    frame = Frame(0, kit.picture(), kit.camera, np.array([[5, np.nan]], np.float32))
    message = sent(kit, kit.build.disparity(kit.header(), outputs(frame)))
    assert pixels(message.image)[0, 1] < message.min_disparity
    assert message.f * message.t / pixels(message.image)[0, 0] == 5
    np.testing.assert_array_equal(
        pixels(kit.build.depth(kit.header(), kit.outputs(disparity=frame.disparity))), [[5, np.nan]]
    )


def test_markers_are_valid_for_rviz_and_go_away(kit):
    markers = Markers(kit.build)
    for n in range(11):
        people = [
            replace(CHILD, z=20 - n),
            replace(CHILD, id=3, vx=math.nan, height=math.nan),
            UNPLACED,
        ]
        shown = sent(kit, markers.update(kit.header(n), people, PLANE)).markers
    assert shown[0].action == shown[0].DELETEALL
    assert len({(marker.ns, marker.id) for marker in shown}) == len(shown)
    assert "=nan" not in repr(shown)
    (trail,) = (marker.points for marker in shown if (marker.ns, marker.id) == ("trail", CHILD.id))
    assert (trail[0].x, trail[0].z, trail[-1].x) == pytest.approx((0, 10, 1), abs=1e-5)
    assert [marker.ns for marker in markers.update(kit.header(11), [], None).markers] == [""]


def test_the_overlay_tints_masks_on_a_copy():
    image = np.full((200, 200, 3), 50, np.uint8)
    overlay = draw_overlay(image, [CHILD, UNPLACED])
    assert (image == 50).all()
    assert overlay[35, 12].max() > 100
    assert (overlay[100:, 100:] == 50).all()


@given(
    arrays(bool, st.tuples(st.integers(0, 5), st.integers(0, 5))),
    st.tuples(*[st.integers(0, 2)] * 4),
)
def test_run_lengths_equal_pycocotools(values, margins):
    mask = Mask(margins[0], margins[1], values)
    shape = (
        max(len(values) + margins[1] + margins[2], 1),
        max(values.shape[1] + margins[0] + margins[3], 1),
    )
    wanted = rle.encode(np.asfortranarray(mask.full(shape), np.uint8))["counts"].decode()
    assert encode_mask(mask, shape)["counts"] == wanted


def test_result_files(kit, tmp_path):
    with ResultWriter(tmp_path, 10) as writer:
        writer.write(0, 1.5, kit.picture(), [CHILD, UNPLACED])
        writer.write(1, 0.1, kit.picture(), [], "the image is black")
        writer.write(2, 1.7, kit.picture(), [])
    assert read_mot(tmp_path / "mot.txt").tolist() == [
        [1, 70_000, 11, 21, 8, 30, 0.75, 1, 1.5, 6],
        [1, 2, -4, 6, 20, 70, 0.5, -1, -1, -1],
    ]
    assert {n: list(masks) for n, masks in read_mots(tmp_path / "mots.txt").items()} == {
        0: [70_000]
    }
    first, last = map(json.loads, (tmp_path / "people.jsonl").read_text().splitlines())
    assert (first["people"][0]["height"], first["people"][1]["z"]) == (0.875, None)
    assert (last["frame"], last["stamp"], last["people"]) == (2, 1.7, [])
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["frames"], summary["people"], summary["complete"]) == (2, 2, True)
    assert len(list(open_recording(tmp_path / "overlay.mp4"))) == 3
    with av.open(str(tmp_path / "overlay.mp4")) as video:
        codec = video.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt) == ("h264", "yuv420p")


def test_every_result_tells_of_blind_and_degraded_frames(kit, tmp_path):
    dirt = [Verdict(Input.IMAGE, State.DEGRADED, "covered", "dirt", s) for s in (0.2, 0.4)]
    black = faulty(Input.IMAGE, "black", "the image is black")
    grey = np.full((240, 320, 3), 90, np.uint8)
    with ResultWriter(tmp_path, 10) as writer:
        for n, verdict in enumerate([Verdict(Input.IMAGE), *dirt, black, black, dirt[0]]):
            frame = Frame(n, grey, verdicts=Verdicts([verdict]))
            writer.write(n, n / 10, grey, [], outputs(frame).fault, frame)
    lines = list(map(json.loads, (tmp_path / "people.jsonl").read_text().splitlines()))
    assert [[p["share"] for p in line["problems"]] for line in lines] == [[], [0.2], [0.4], [0.2]]
    assert [line["degraded"] for line in lines] == [False, True, True, True]
    assert lines[-1]["blind_before"].items() >= {"frames": 2, "cause": "black"}.items()
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["blind_frames"], summary["degraded_frames"]) == (2, 3)
    keys = "blind", "cause", "share", "first_frame", "last_frame"
    assert [tuple(map(span.get, keys)) for span in summary["spans"]] == [
        (False, "covered", 0.4, 1, 2),
        (True, "black", 1, 3, 4),
        (False, "covered", 0.2, 5, 5),
    ]
    corners = [shot.left[-3, -3] for shot in open_recording(tmp_path / "overlay.mp4")]
    assert [(red > 200, green > 150) for _, green, red in corners[:4]] == [
        (False, False),
        (True, True),
        (True, True),
        (True, False),
    ]


def test_a_run_that_never_closes_is_marked_incomplete(kit, tmp_path):
    with ResultWriter(tmp_path, 10, overlay=False) as writer:
        writer.write(0, 0, kit.picture(), [CHILD])
        assert json.loads((tmp_path / "summary.json").read_text())["complete"] is False


def test_a_really_full_disk_still_gets_its_summary(tmp_path):
    mount = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        'mount -t tmpfs -o size=400k none "$0" && "$@"',
        tmp_path,
    ]
    if not shutil.which("unshare") or subprocess.run([*mount, "true"]).returncode:
        pytest.skip("a small file system cannot be mounted here")
    script = """if True:
        import sys, numpy, pathlib
        from pedseg_ros.io.results.writer import ResultWriter
        folder, random = pathlib.Path(sys.argv[1]), numpy.random.default_rng(0)
        try:
            with ResultWriter(folder, 10) as writer:
                for n in range(999):
                    writer.write(n, n, random.integers(256, size=(96, 128, 3), dtype="u1"), [])
        finally:
            print((folder / "summary.json").read_text())
    """
    run = subprocess.run([*mount, sys.executable, "-c", script, tmp_path], capture_output=True)
    summary = json.loads(run.stdout)
    assert summary["complete"] is False and 0 < summary["frames"] < 999
    assert b"No space left" in run.stderr.splitlines()[-1]


def test_earlier_results_go_only_when_asked_and_when_there_are_new_ones(kit, tmp_path):
    with ResultWriter(tmp_path, 10) as writer:
        writer.write(0, 0, kit.picture(), [CHILD])
    with pytest.raises(PedsegError, match="exists already"):
        ResultWriter(tmp_path, 10)
    with (
        pytest.raises(PedsegError, match="would replace"),
        ResultWriter(tmp_path, 10, overwrite=True) as writer,
    ):
        writer.spare(tmp_path / "overlay.mp4")
    assert len(read_mot(tmp_path / "mot.txt")) == 1
    with ResultWriter(tmp_path, 10, overlay=False, overwrite=True) as writer:
        writer.write(0, 0, kit.picture(), [])
    assert not len(read_mot(tmp_path / "mot.txt"))
    assert not (tmp_path / "overlay.mp4").exists()


def test_a_full_disk_leaves_whole_frames(kit, tmp_path):
    with (
        pytest.raises(PedsegError, match="could not be written"),
        disk_of(3000),
        ResultWriter(tmp_path, 10, overlay=False) as writer,
    ):
        for number in range(100):
            writer.write(number, number, kit.picture(), [CHILD])
    lines = list(map(json.loads, (tmp_path / "people.jsonl").read_text().splitlines()))
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert 0 < len(lines) == len(read_mot(tmp_path / "mot.txt")) == summary["frames"]
    assert not summary["complete"]


def test_a_video_that_did_not_fit_is_an_error(kit, tmp_path):
    with (
        pytest.raises(PedsegError, match=r"overlay\.mp4"),
        disk_of(5000),
        ResultWriter(tmp_path, 10) as writer,
    ):
        for number in range(9):
            writer.write(number, number, kit.picture(number), [])


def test_the_result_bag_keeps_its_order_through_a_loop(kit, tmp_path):
    stamps = [0, 10**8, 0, 10**8]
    disparity = np.ones(kit.shape[:2], np.float32)
    with closing(ResultBag(tmp_path / "bag")) as bag:
        for number, stamp in enumerate(stamps):
            result = kit.outputs([replace(CHILD, id=number + 1)], PLANE, disparity)
            bag.write(Shot(number, stamp, kit.picture()), result)
    with AnyReader([tmp_path / "bag"]) as reader:
        messages = [
            (c.topic, reader.deserialize(data, c.msgtype)) for c, _, data in reader.messages()
        ]
        (static,) = (each for each in reader.connections if each.topic == "/tf_static")
    assert [read_people(m)[0].id for topic, m in messages if topic == "/pedseg/people"] == [
        1,
        2,
        3,
        4,
    ]
    internal = ("context", "skipped", "tracks", "frame/disparity", "/tf")
    ours = [name for name, topic in TOPICS.items() if topic.nodes and name != "detections"]
    results = {f"/pedseg/{name}" for name in ours if not any(part in name for part in internal)}
    assert {topic for topic, _ in messages} == results | {"/tf_static"}
    assert [topic for topic, _ in messages].count("/tf_static") == 1
    assert static.ext.offered_qos_profiles[0].durability.name == "TRANSIENT_LOCAL"


def test_a_blind_frame_in_the_result_bag_has_an_alarm_and_no_people(kit, tmp_path):
    with closing(ResultBag(tmp_path / "bag")) as bag:
        bag.write_fault(Shot(0, 0, kit.picture()), "the image is black")
    with AnyReader([tmp_path / "bag"]) as reader:
        got = {c.topic: reader.deserialize(data, c.msgtype) for c, _, data in reader.messages()}
    assert "/pedseg/people" not in got and "/pedseg/people/overlay" in got
    assert got["/pedseg/people/markers"].markers[1].text == "BLIND"


def test_a_bag_that_did_not_fit_is_named(kit, tmp_path):
    with (
        pytest.raises(PedsegError, match="bag could not"),
        disk_of(5000),
        closing(ResultBag(tmp_path / "bag")) as bag,
    ):
        bag.write(Shot(0, 0, kit.picture()), kit.outputs())

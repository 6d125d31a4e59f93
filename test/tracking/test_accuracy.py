"""Accuracy floors on public sequences, with another detector's boxes so that tracking decides."""

import pytest

from pedseg_ros.evaluation.data_sets import Trial, open_data_set
from pedseg_ros.settings import Settings

pytest.importorskip("trackeval")


def figures(folder, **ground):
    settings = Settings().updated({f"ground.{name}": value for name, value in ground.items()})
    return open_data_set(folder, Trial(settings, detections=folder / "peer-det.txt")).figures()


def test_masks_and_positions_on_kitti(shared_data):
    found = figures(shared_data / "eval/kitti-0017", camera_height=1.72, pitch=0.0525)
    assert found["mask_hota"] > 64
    assert found["position_error"] < 3.2 and found["located"] > 82


def test_identities_on_tud_campus(shared_data):
    assert figures(shared_data / "eval/tud-campus")["box_hota"] > 55

import subprocess

import numpy as np
import pytest

from pedseg_ros import PedsegError, Pipeline, Settings
from pedseg_ros.detection.forest import Forest
from pedseg_ros.simulation import Street, Walker
from pedseg_ros.support.model_files import SHIPPED, find_model, load_model, save_model

NAMES = ["forest", "proposer", "verifier", "judge", "refiner"]
FORMAT_1 = "275142b"  # the commit whose own models are in that format


def test_the_shipped_models_are_small():
    assert {path.stem for path in SHIPPED.glob("*.npz")} == set(NAMES)
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*.npz")) < 25e6


def test_a_user_s_folder_replaces_only_what_it_holds(tmp_path):
    forest = load_model("", "forest", Forest)
    save_model(tmp_path, "forest", forest)
    np.testing.assert_array_equal(load_model(tmp_path, "forest", Forest).weights, forest.weights)
    assert find_model(tmp_path, "forest").parent == tmp_path
    assert find_model(tmp_path, "refiner").parent == SHIPPED


def test_a_folder_without_models_is_refused(tmp_path):
    with pytest.raises(PedsegError, match="holds no models"):
        Pipeline(settings=Settings().updated({"runtime.models": str(tmp_path / "misspelt")}))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: b"not a model",
        lambda data: data[: len(data) // 2],
        lambda data: data[:50_000] + bytes(100) + data[50_100:],
    ],
)
def test_a_corrupt_file_is_named(tmp_path, name, damage):
    (tmp_path / f"{name}.npz").write_bytes(damage((SHIPPED / f"{name}.npz").read_bytes()))
    with pytest.raises(PedsegError, match=rf"{name}\.npz is not a usable model file"):
        Pipeline(settings=Settings().updated({"runtime.models": str(tmp_path)}))


def test_another_format_version_is_named(tmp_path):
    np.savez(tmp_path / "forest.npz", format_version=99)
    with pytest.raises(PedsegError, match="model format 99"):
        load_model(tmp_path, "forest", Forest)


def test_a_model_with_nan_is_refused(tmp_path):
    forest = dict(np.load(SHIPPED / "forest.npz"))
    forest["calibration"][0] = np.nan
    np.savez(tmp_path / "forest.npz", **forest)
    with pytest.raises(PedsegError, match="calibration holds NaN"):
        load_model(tmp_path, "forest", Forest)


@pytest.mark.parametrize("verify", [True, False])
def test_models_of_format_1_still_find_and_outline_people(tmp_path, verify):
    for name in "forest", "verifier", "refiner":
        command = ["git", "-C", SHIPPED, "show", f"{FORMAT_1}:pedseg_ros/models/{name}.npz"]
        stored = subprocess.run(command, capture_output=True)
        if stored.returncode:
            pytest.skip("this checkout lacks the history that holds the older models")
        (tmp_path / f"{name}.npz").write_bytes(stored.stdout)
    changes = {"runtime.models": tmp_path, "detector.verify": verify, "tracker.start_score": 0.2}
    pipeline = Pipeline(settings=Settings().updated(changes))
    walker = Walker(6, 0.5, vy=-1.0)
    for view in Street(3, frames=5, size=(480, 240), speed=0, people=0, walkers=[walker]):
        people = pipeline.update(view.stamp, view.left)
    masks = (person.mask.full(view.left.shape) for person in (view.people[0], people[0]))
    truth, found = masks
    assert (truth & found).sum() / (truth | found).sum() > (0.75 if verify else 0.55)

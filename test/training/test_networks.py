"""Training, exporting and fine-tuning the networks. They need the train extra."""

import json
import shutil

import numpy as np
import pytest

from pedseg_ros import Settings
from pedseg_ros.cli.main import main
from pedseg_ros.detection.inference import Graph
from pedseg_ros.detection.judge import FRAMING, Judge, JudgeModel
from pedseg_ros.detection.proposer import ProposerModel
from pedseg_ros.detection.verifier import VerifierModel
from pedseg_ros.geometry.window import box_iou
from pedseg_ros.still_pipeline import StillPipeline
from pedseg_ros.support.model_files import load_model
from pedseg_ros.support.workers import Workers
from pedseg_ros.training.candidates import Candidates

torch = pytest.importorskip("torch", reason="training the networks needs the train extra")

from pedseg_ros.training import finetuning  # noqa: E402
from pedseg_ros.training.judge import train as judging  # noqa: E402
from pedseg_ros.training.judge.export import imported_judge  # noqa: E402
from pedseg_ros.training.networks import export, lessons, modules, pruning, train, trainer  # noqa: E402
from pedseg_ros.training.networks.scenes import Composer  # noqa: E402


@pytest.fixture(autouse=True)
def small_steps(monkeypatch):
    for name, count in ("_SCENES", 2), ("_CROPS", 6), ("_MASKS", 2):
        monkeypatch.setattr(trainer, name, count)
    monkeypatch.setattr(judging, "_CROPS", 4)
    monkeypatch.setattr(finetuning, "_STREETS", 4)
    monkeypatch.setattr(finetuning, "sample_scenes", lambda p: train.sample_scenes(p, 8))


def shipped():
    return load_model("", "proposer", ProposerModel), load_model("", "verifier", VerifierModel)


def test_the_imported_networks_answer_as_the_shipped_ones(pictures):
    models = shipped()
    networks, (scene,) = export.imported(*models), train.sample_scenes(pictures, 1)
    image = lessons.halved(scene)[None]
    crop = np.ascontiguousarray(image[..., :96, :64])
    with torch.no_grad():
        ours = networks.proposer(torch.tensor(image)), networks.verifier(torch.tensor(crop))[1]
    for model, given, own in zip(models, (image, crop), ours, strict=True):
        stored = Graph(model.onnx, "", given.shape)(given)[-1]
        assert np.abs(stored - own.numpy()).mean() < 0.1 * stored.std()


def test_an_interrupted_run_resumes_to_the_same_weights(pictures, tmp_path):
    def start():
        return trainer.Trainer(export.imported(*shipped()), [Composer(pictures)], 1e-3, 0, True)

    straight, resumed = start(), start()
    straight.step(2)
    straight.save(tmp_path / "half.pt")
    halfway = straight.networks.verifier.answer.weight.clone()
    resumed.restore(tmp_path / "half.pt")
    assert straight.step(2) == resumed.step(2)
    assert not torch.equal(straight.networks.verifier.answer.weight, halfway)
    for name, weight in straight.average.state_dict().items():
        assert torch.equal(weight, resumed.average.state_dict()[name]), name


def test_the_imported_judge_answers_as_the_shipped_one(pictures):
    model, image = load_model("", "judge", JudgeModel), pictures[0].read()
    judge, network = Judge(model), imported_judge(model)
    for person in pictures[0].people:
        own = network(torch.tensor(FRAMING.crop(image, person.box.clipped(image.shape))[None]))
        assert own.item() == pytest.approx(judge.opinion(image, person.box), abs=1.0)


def test_an_interrupted_judge_resumes_to_the_same_weights(pictures, tmp_path, monkeypatch):
    monkeypatch.setattr(judging, "_SAVE_EVERY", 2)
    straight, resumed, old = (imported_judge(load_model("", "judge", JudgeModel)) for _ in range(3))
    sources = [Composer(pictures)], Candidates(*shipped(), Workers())
    for network in straight, resumed:  # the second finds the first's checkpoint of step 2
        judging.train_judge(network, *sources, 3, 0, tmp_path / "judge.pt")
    assert not torch.equal(straight.answer.weight, old.answer.weight)
    for name, weight in straight.state_dict().items():
        assert torch.equal(weight, resumed.state_dict()[name]), name


def test_pruning_keeps_the_channels_that_matter(pictures):
    torch.manual_seed(0)
    wide = modules.Networks(pruned=False).shared().eval()
    with torch.no_grad():
        for block in wide.verifier.trunk.modules():
            if isinstance(block, modules.Block):
                block.second.conv.weight[:, :-100] = 0
        scenes = train.sample_scenes(pictures, 8)
        pruned = pruning.pruned(wide, scenes).eval()
        image = torch.tensor(lessons.halved(scenes[0])[None])
        for name in "proposer", "verifier":
            old, new = (getattr(each, name).trunk(image)[-1] for each in (wide, pruned))
            assert (new - old).abs().max() < 0.01 * old.std()
    weights = [sum(p.numel() for p in each.parameters()) for each in (pruned, wide)]
    assert weights[0] < 0.5 * weights[1]


def test_the_long_run_is_pruned_on_its_way_and_can_be_trained_on(pictures, tmp_path, monkeypatch):
    def at_random(trunk):
        for weight in trunk.parameters():
            weight.data += 0.01 * torch.randn_like(weight)

    monkeypatch.setattr(modules.Trunk, "load_pretrained", at_random)
    monkeypatch.setattr(train, "_PRUNING_SAMPLES", 8)
    files = tmp_path / "networks.pt", tmp_path / "curve.jsonl"
    first, again = (train.train_networks(pictures, 3, 0, *files) for _ in range(2))
    assert np.array_equal(first[1].onnx, again[1].onnx)
    assert export.imported(*first).verifier.trunk.stages[3][0].inner == 128


@pytest.fixture
def boxes_only(streets, tmp_path):
    data = shutil.copytree(streets, tmp_path / "data")
    coco = json.loads((data / "instances.json").read_text())
    for note in coco["annotations"]:
        note["segmentation"] = []
    (data / "instances.json").write_text(json.dumps(coco))
    return data


def test_fine_tuning_on_boxes_gives_models_that_run(boxes_only, pictures, tmp_path, capsys):
    out = tmp_path / "models"
    assert not main(["finetune", str(boxes_only), "--out", str(out), "--steps=2"])
    assert "your held-out images" in capsys.readouterr().out
    found = StillPipeline(Settings().updated({"runtime.models": out})).detect(pictures[0].read())
    assert box_iou(found[0][0], [person.box for person in pictures[0].people]).max() > 0.6


def test_a_worse_model_is_set_aside_and_said_to_be(boxes_only, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(finetuning, "_RATE", 3.0)
    out = tmp_path / "models"
    assert main(["finetune", str(boxes_only), "--out", str(out), "--steps=2"]) == 1
    assert "the new models are worse" in capsys.readouterr().err
    assert [path.name for path in out.iterdir()] == ["rejected"]

"""Builds all the model files, in the order in which they depend on each other."""

import hashlib
import json
import math
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pedseg_ros.detection.proposer import ProposerModel
from pedseg_ros.detection.verifier import VerifierModel
from pedseg_ros.errors import PedsegError
from pedseg_ros.settings import Settings
from pedseg_ros.support.model_files import load_model, save_model
from pedseg_ros.support.workers import Workers
from pedseg_ros.training.calibration import calibrated_forest, calibrated_judge, calibrated_verifier
from pedseg_ros.training.candidates import Candidates
from pedseg_ros.training.cutouts import Backgrounds, cut_out
from pedseg_ros.training.dataset import Picture, load_pictures
from pedseg_ros.training.forest.train import train_forest
from pedseg_ros.training.networks.scenes import Composer
from pedseg_ros.training.networks.streets import write_streets
from pedseg_ros.training.resources import NETWORK_PACKAGES, require

NETWORK_STEPS, JUDGE_STEPS = 29_000, 3_400
_STREETS = 400
_NEEDS = {"verifier": NETWORK_PACKAGES, "judge": NETWORK_PACKAGES, "refiner": ("sklearn",)}


@dataclass(frozen=True)
class Recipe:
    """What decides the result, besides the data."""

    seed: int = 0
    effort: float = 1.0


def build_models(
    data: Sequence[Path],
    more: Sequence[Path],
    out: Path,
    models: Sequence[str],
    recipe: Recipe,
    workers: Workers,
) -> list[str]:
    """Train those of `models` that `out` lacks, and return their names.

    The verifier stands for the proposer too. The networks alone also learn from `more`. An
    interrupted run carries on when it is started again with the same data and recipe.
    """
    require([package for model in models for package in _NEEDS.get(model, ())], "train")
    pictures, others = load_pictures(data), load_pictures(more)
    _claim(out, pictures + others, recipe)
    wanted = [name for name in models if not (out / f"{name}.npz").exists()]
    checkpoints = out / "checkpoints"
    checkpoints.mkdir(exist_ok=True)

    if "forest" in wanted:
        seen = [picture for picture in pictures if not picture.held_out]
        forest = train_forest(
            cut_out(seen), Backgrounds(seen), recipe.seed, recipe.effort, checkpoints, workers
        )
        save_model(out, "forest", calibrated_forest(forest, _held_out(pictures), workers))
    if "verifier" in wanted:
        _build_networks(pictures + others, out, recipe, workers)
    if "judge" in wanted:
        _build_judge(pictures + others, out, recipe, workers)
    if "refiner" in wanted:
        from pedseg_ros.training.refiner.train import train_refiner
        from pedseg_ros.training.refiner.weights import map_makers

        detectors = map_makers(Settings().updated({"runtime.models": _so_far(out)}), workers)
        save_model(out, "refiner", train_refiner(pictures, recipe.seed, detectors))
    for name in models:
        for finished in checkpoints.glob(f"{name}*"):
            shutil.rmtree(finished) if finished.is_dir() else finished.unlink()
    return wanted


def _build_networks(pictures: list[Picture], out: Path, recipe: Recipe, workers: Workers) -> None:
    from pedseg_ros.training.networks.train import train_networks

    steps, checkpoint = math.ceil(NETWORK_STEPS * recipe.effort), out / "checkpoints/verifier.pt"
    streets = _streets(out / "checkpoints/verifier-streets", recipe)
    proposer, verifier = train_networks(
        pictures + streets, steps, recipe.seed, checkpoint, out / "curve.jsonl"
    )
    verifier = calibrated_verifier(verifier, proposer, _held_out(pictures), workers)
    save_model(out, "proposer", proposer)
    save_model(out, "verifier", verifier)


def _build_judge(pictures: list[Picture], out: Path, recipe: Recipe, workers: Workers) -> None:
    from pedseg_ros.training.judge.export import exported_judge
    from pedseg_ros.training.judge.module import Transformer
    from pedseg_ros.training.judge.train import train_judge

    steps, checkpoint = math.ceil(JUDGE_STEPS * recipe.effort), out / "checkpoints/judge.pt"
    streets = _streets(out / "checkpoints/judge-streets", recipe)
    composer = Composer([picture for picture in pictures + streets if not picture.held_out])
    candidates = Candidates(
        load_model(_so_far(out), "proposer", ProposerModel),
        load_model(_so_far(out), "verifier", VerifierModel),
        workers,
    )
    network = Transformer.pretrained()
    train_judge(network, [composer], candidates, steps, recipe.seed, checkpoint)
    judge = calibrated_judge(exported_judge(network), candidates, _held_out(pictures), workers)
    save_model(out, "judge", judge)


def _streets(folder: Path, recipe: Recipe) -> list[Picture]:
    write_streets(folder, math.ceil(_STREETS * min(recipe.effort, 1)))
    return load_pictures([folder])


def _so_far(out: Path) -> Path | str:
    """Where the models are that a later one is fitted to: those that `out` lacks are shipped."""
    return out if any(out.glob("*.npz")) else ""


def _held_out(pictures: Sequence[Picture]) -> list[Picture]:
    return [picture for picture in pictures if picture.held_out and picture.exhaustive]


def _claim(out: Path, pictures: Sequence[Picture], recipe: Recipe) -> None:
    """Record the data and recipe in `out`, unless it holds the work of others."""
    digest = hashlib.sha256()
    for picture in pictures:
        labels = [vars(person) for person in picture.people], picture.crowds, picture.exhaustive
        digest.update(repr(labels).encode() + picture.path.read_bytes())
    record = asdict(recipe) | {
        "images": Counter(picture.source for picture in pictures),
        "data_sha256": digest.hexdigest(),
    }
    file, text = out / "recipe.json", json.dumps(record, indent=2) + "\n"
    if any(out.rglob("*.npz")) or any(out.rglob("*.pt")):
        if not file.exists() or file.read_text() != text:
            raise PedsegError(
                f"{out} holds models of other images, labels, seed or effort: choose another --out"
            )
    else:
        out.mkdir(parents=True, exist_ok=True)
        file.write_text(text)

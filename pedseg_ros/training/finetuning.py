"""Carries the networks' training on with a user's pictures, and measures what that changed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from tqdm import trange

from pedseg_ros.detection.forest import Forest
from pedseg_ros.detection.judge import JudgeModel
from pedseg_ros.detection.network_detector import NetworkDetector
from pedseg_ros.detection.proposer import ProposerModel
from pedseg_ros.detection.settings import DetectorSettings
from pedseg_ros.detection.verifier import VerifierModel
from pedseg_ros.errors import PedsegError
from pedseg_ros.support.model_files import load_model, save_model
from pedseg_ros.support.workers import Workers
from pedseg_ros.training.candidates import Candidates
from pedseg_ros.training.dataset import load_pictures
from pedseg_ros.training.judge.export import exported_judge, imported_judge
from pedseg_ros.training.judge.train import train_judge
from pedseg_ros.training.networks.export import exported, imported
from pedseg_ros.training.networks.scenes import Composer
from pedseg_ros.training.networks.streets import write_streets
from pedseg_ros.training.networks.train import sample_scenes
from pedseg_ros.training.networks.trainer import Trainer
from pedseg_ros.training.scoring import Scores, score_pictures

_HELD_OUT, _FEWEST = 0.2, 5  # a share of each set, and images
_STREETS = 60  # half to rehearse on, and half to be scored on
_RATE = 6e-4
_JUDGE_STEPS = 0.3  # for each of the others'
_KEPT = 0.4  # of the starting weights, in the mean with the new ones: it is what keeps old skills
_NOISE = {"your held-out images": 1.0, "rendered streets": 4.0}  # points that may be lost


class Models(NamedTuple):
    """Each under the name of its file."""

    proposer: ProposerModel
    verifier: VerifierModel
    judge: JudgeModel


@dataclass(frozen=True)
class Result:
    """The new models, and the scores before and after on each group of pictures."""

    models: Models
    scores: dict[str, tuple[Scores, Scores]]

    def table(self) -> str:
        lines = [f"{'before -> after':34}{'box AP50':>16}{'recall':>16}{'false alarms':>16}"]
        for name, (old, new) in self.scores.items():
            cells = (f"{old[n]:.{n < 2:d}f} -> {new[n]:.{n < 2:d}f}".rjust(16) for n in range(3))
            lines.append(f"{f'{name}, {old.people} people':34}{''.join(cells)}")
        return "\n".join(lines)

    def losses(self) -> list[str]:
        """What got worse by more than chance would explain."""
        return [
            f"{figure} on {name} fell from {before:.1f} to {after:.1f}"
            for name, (old, new) in self.scores.items()
            for figure, before, after, slack in (
                ("box AP50", old.ap50, new.ap50, _NOISE[name]),
                ("recall", old.recall, new.recall, 2 * _NOISE[name] + 100 / max(old.people, 1)),
            )
            if after < before - slack
        ]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for name, model in self.models._asdict().items():
            save_model(folder, name, model)


def finetune(
    data: Sequence[Path], start: str | Path, steps: int | None, seed: int, workers: Workers
) -> Result:
    """Train the networks in the folder `start` on the sets `data`."""
    pictures = load_pictures(data, _HELD_OUT)
    seen, held_out = ([p for p in pictures if p.held_out == side] for side in (False, True))
    if len(pictures) < _FEWEST or not all(any(p.people for p in s) for s in (seen, held_out)):
        raise PedsegError(
            f"fine-tuning needs {_FEWEST} images or more, with people both in the last fifth, "
            "which is held out, and before it"
        )
    old = Models(*(load_model(start, name, kind) for name, kind in Models.__annotations__.items()))
    networks, forest = imported(old.proposer, old.verifier), load_model(start, "forest", Forest)
    steps = steps or min(max(4 * len(seen), 100), 2000)
    with TemporaryDirectory() as folder:
        write_streets(Path(folder), _STREETS, unseen=True)
        streets = load_pictures([Path(folder)], 0.5)
        rehearsed, exam = ([p for p in streets if p.held_out == side] for side in (False, True))
        composers = [*[Composer(seen)] * 4, Composer(rehearsed)]
        with _remembering(networks):
            trainer = Trainer(networks, composers, _RATE, seed, fixed_norms=True)
            for _ in trange(steps, desc="networks", leave=False, disable=None):
                trainer.step(steps)
        proposer, verifier = exported(networks, sample_scenes(seen + rehearsed))
        verifier = replace(verifier, calibration=old.verifier.calibration)
        with _remembering(judge := imported_judge(old.judge)):
            candidates = Candidates(proposer, verifier, workers)
            train_judge(judge, composers, candidates, math.ceil(_JUDGE_STEPS * steps), seed)
        new = Models(proposer, verifier, replace(old.judge, onnx=exported_judge(judge).onnx))
        before, after = (
            NetworkDetector(DetectorSettings(), *models, forest, workers) for models in (old, new)
        )
        scores = {
            name: (score_pictures(before, group), score_pictures(after, group))
            for name, group in zip(_NOISE, (held_out, exam), strict=True)
        }
    return Result(new, scores)


@contextmanager
def _remembering(network: torch.nn.Module) -> Iterator[None]:
    """Afterwards, move the weights part of the way back."""
    original = [weight.detach().clone() for weight in network.parameters()]
    yield
    for weight, kept in zip(network.parameters(), original, strict=True):
        weight.detach().lerp_(kept, _KEPT)

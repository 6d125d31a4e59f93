"""Teaches the judge the boxes that the other networks are unsure of."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional
from tqdm import tqdm

from pedseg_ros.detection.judge import FRAMING, HOPELESS, is_doubtful
from pedseg_ros.detection.verifier import visible
from pedseg_ros.geometry.window import Box
from pedseg_ros.records import Detection
from pedseg_ros.training.candidates import Candidates
from pedseg_ros.training.judge.module import Transformer
from pedseg_ros.training.networks.lessons import Question, batch
from pedseg_ros.training.networks.precision import half_precision
from pedseg_ros.training.networks.scenes import Composer, Scene

_CROPS, _MOST_FROM_ONE = 32, 4  # a step, and a scene: crowds must not fill the step
_PLAIN = 0.6  # the share of the scenes
_ON_SOMEONE, _CLEAR = 0.4, 0.15  # IoUs with a person
_FIXED = 3  # blocks, with the patches before them
_RATE, _SLOWER, _ANSWER_RATE = 4e-5, 0.85, 5e-4  # the last block's, and each earlier one's share
_WARM_UP, _SAVE_EVERY = 0.04, 100  # a share of the steps, and steps


def train_judge(
    network: Transformer,
    composers: Sequence[Composer],
    candidates: Candidates,
    steps: int,
    seed: int,
    checkpoint: Path | None = None,
) -> None:
    """Train `network` on scenes of `composers`, or carry on from `checkpoint`."""
    optimiser, start = _optimiser(network), 0
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        start = state["steps"]
    for done in tqdm(range(start + 1, steps + 1), "judge", steps, initial=start, disable=None):
        random = np.random.default_rng([seed, done, 1])
        crops, truths = zip(*islice(_examples(composers, candidates, random), _CROPS), strict=True)
        with half_precision():
            logits = network(batch(crops))
        wanted = torch.tensor(truths, dtype=torch.float32)[:, None]
        optimiser.zero_grad()
        functional.binary_cross_entropy_with_logits(logits.float(), wanted).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0, foreach=True)
        for group in optimiser.param_groups:
            group["lr"] = group["peak"] * min(done / (_WARM_UP * steps), 1 - (done - 1) / steps)
        optimiser.step()
        if checkpoint and done % _SAVE_EVERY == 0:
            state = {"network": network.state_dict(), "optimiser": optimiser.state_dict()}
            torch.save(state | {"steps": done}, checkpoint.with_suffix(".partial"))
            checkpoint.with_suffix(".partial").replace(checkpoint)


def _optimiser(network: Transformer) -> torch.optim.Optimizer:
    for fixed in network.patches, network.places, network.blocks[:_FIXED]:
        fixed.requires_grad_(False)
    last = [network.pools, *network.norm.parameters(), *network.answer.parameters()]
    groups = [{"params": last, "peak": _ANSWER_RATE}] + [
        {"params": list(block.parameters()), "peak": _RATE * _SLOWER**n}
        for n, block in enumerate(reversed(network.blocks[_FIXED:]))
    ]
    return torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)


def _examples(
    composers: Sequence[Composer], candidates: Candidates, random: np.random.Generator
) -> Iterator[tuple[np.ndarray, bool]]:
    """Crops, and whether each shows someone."""
    while True:
        composer = composers[int(random.integers(len(composers)))]
        scene = composer.scene(random, plain=random.random() < _PLAIN)
        # Networks that have hardly been trained may find nobody at all.
        found = candidates(scene.image)[0] or [Detection(f.box, 0.5) for f in scene.figures]
        chosen = []
        for n in random.permutation(len(found)):
            truth = _is_someone(scene, found[n].box)
            if truth is not None and random.random() < _worth(found[n], truth):
                chosen.append((found[n].box, truth))
        for box, truth in chosen[:_MOST_FROM_ONE]:
            yield FRAMING.crop(scene.image, visible(box, scene.image.shape)), truth


def _is_someone(scene: Scene, box: Box) -> bool | None:
    """None for a part of someone. How well a box fits is the verifier's to say."""
    question = Question.about(scene, box)
    if question is None or question.overlap >= _ON_SOMEONE:
        return None if question is None else True
    left, top, right, bottom = question.box.pixels(scene.image.shape)
    shares = [float(np.mean(f.pixels[top:bottom, left:right] > 0)) for f in scene.figures]
    return None if max([question.overlap, *shares]) > _CLEAR else False


def _worth(found: Detection, is_someone: bool) -> float:
    """The chance that a box is used. Most boxes in doubt are people, and half should not be."""
    if is_someone:
        return 0.6 if is_doubtful(found) else 0.12
    return 1.0 if found.score > HOPELESS / 4 else 0.1

"""Trains the networks together, a step at a time, from checkpoints."""

from collections import deque
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch

from pedseg_ros.geometry.window import Box
from pedseg_ros.training.networks import lessons, questions
from pedseg_ros.training.networks.modules import Networks
from pedseg_ros.training.networks.muon import Muon
from pedseg_ros.training.networks.precision import half_precision
from pedseg_ros.training.networks.scenes import Composer, Scene, Spot

_SCENES, _CROPS, _MASKS = 10, 48, 20  # a step
_WARM_UP = 60  # steps
_HASTE, _CALM = 0.06, 0.55  # after this share of the steps, the share of the rate that is left:
# more would wash out what the trunk knows of other things than people
_COOL_DOWN = 0.42  # the share of the steps in which the rate falls to nothing
_PLAIN = 0.5  # the share of plain scenes in those steps: the networks underfit the others
_AVERAGE_EVERY, _AVERAGE_OVER = 5, 0.08  # steps, and the share of those so far
_RETRIES = 3  # times that a false alarm is shown again
_HUGE = 512  # outputs, from which Muon would take longer than the step


class Trainer:
    """`average` holds the recent mean of the weights, which is what should be kept.

    Scenes are drawn from each of `composers` in turn. With `fixed_norms` the batch normalisations
    keep their statistics, as those of an exported network must.
    """

    def __init__(
        self,
        networks: Networks,
        composers: Sequence[Composer],
        rate: float,
        seed: int,
        fixed_norms: bool = False,
    ) -> None:
        self.networks, self.average = networks.train(not fixed_norms), deepcopy(networks).eval()
        self.steps = 0
        self._composers, self._seed = composers, seed
        self._alarms: list[deque[Spot]] = [deque(maxlen=3000) for _ in composers]
        groups: dict[tuple[bool, float, float], list[torch.Tensor]] = {}
        for name, weight in networks.named_parameters():
            if weight.requires_grad:
                matrix = weight.dim() == 4 and "answer" not in name
                pace = 4.0 if "student" in name else 0.4 if "trunk" in name and matrix else 1.0
                key = matrix and len(weight) < _HUGE, rate * pace, 0.05 * matrix
                groups.setdefault(key, []).append(weight)
        options = {
            muon: [
                {"params": weights, "lr": lr, "peak": lr, "weight_decay": decay}
                for (kind, lr, decay), weights in groups.items()
                if kind == muon
            ]
            for muon in (False, True)
        }
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(options[False], betas=(0.9, 0.99), fused=True),
            Muon(options[True], rate),
        ]

    def step(self, of: int) -> list[float]:
        """Take the next step `of` this many. Returns the loss of proposer, verifier and student."""
        proposer, student = self.networks.proposer, self.networks.student
        random = np.random.default_rng([self._seed, self.steps])
        turns = [n % len(self._composers) for n in range(_SCENES)]
        plain = _PLAIN * (self.steps > (1 - _COOL_DOWN) * of)
        scenes = [self._scene(turn, random, random.random() < plain) for turn in turns]
        with half_precision():
            images = lessons.batch([lessons.halved(scene) for scene in scenes])
            features, copies = proposer.features(images), student.features(images)
            answers, guesses = proposer.answer(features), student.answer(copies)
            asked = questions.choose(scenes, answers.detach().float().numpy(), _CROPS, random)
            crops = lessons.batch([question.crop() for question in asked])
            verdicts, masks = self.networks.verifier(crops, _MASKS)
        targets = lessons.cell_targets(scenes)
        losses = (
            lessons.proposer_loss(answers.float(), targets),
            lessons.verifier_loss(verdicts.float(), masks.float(), asked),
            lessons.student_loss(
                guesses.float(), copies.float(), features.detach().float(), targets
            ),
        )
        self.networks.zero_grad()
        torch.autograd.backward(losses)
        torch.nn.utils.clip_grad_norm_(self.networks.parameters(), 20.0, foreach=True)
        self.steps += 1
        pace = min(self.steps / _WARM_UP, (of - self.steps + 1) / (_COOL_DOWN * of), 1.0)
        pace *= 1.0 if self.steps < _HASTE * of else _CALM
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = pace * group["peak"]
            optimiser.step()
        for question, logit in zip(asked, verdicts[:, 0].tolist(), strict=True):
            if logit > -0.8 and question.overlap < 0.1 and not question.scene.suspects:
                alarms = self._alarms[turns[scenes.index(question.scene)]]
                alarms.extend([question.scene.origin(question.box)] * _RETRIES)
        if self.steps % _AVERAGE_EVERY == 0 or self.steps == of:
            self._update_average()
        return [loss.item() for loss in losses]

    def _scene(self, turn: int, random: np.random.Generator, plain: bool) -> Scene:
        alarms, alarm = self._alarms[turn], None
        if alarms and random.random() < min(len(alarms) / 600, 0.3):
            alarms.rotate(int(random.integers(len(alarms))))
            alarm = alarms.pop()
        return self._composers[turn].scene(random, alarm, plain)

    @torch.no_grad()
    def _update_average(self) -> None:
        share = min(_AVERAGE_EVERY / (_AVERAGE_OVER * self.steps), 1.0)
        for kind in "parameters", "buffers":
            pairs = zip(getattr(self.average, kind)(), getattr(self.networks, kind)(), strict=True)
            for mean, value in pairs:
                if mean.is_floating_point():
                    mean.lerp_(value, share)

    def save(self, file: Path) -> None:
        """Write a checkpoint, whole or not at all."""
        state = {
            "steps": self.steps,
            "parts": [p.state_dict() for p in (self.networks, self.average, *self._optimisers)],
            "alarms": [[(n, *map(float, box)) for n, box in spots] for spots in self._alarms],
        }
        torch.save(state, file.with_suffix(".partial"))
        file.with_suffix(".partial").replace(file)

    def restore(self, file: Path) -> None:
        state = torch.load(file, weights_only=True)
        self.steps = state["steps"]
        parts = self.networks, self.average, *self._optimisers
        for part, values in zip(parts, state["parts"], strict=True):
            part.load_state_dict(values)
        for alarms, rows in zip(self._alarms, state["alarms"], strict=True):
            alarms.extend(Spot(n, Box(*box)) for n, *box in rows)

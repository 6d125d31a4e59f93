"""From PyTorch to the model files' int8 graphs, and back."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array

from pedseg_ros.detection.framing import Framing
from pedseg_ros.detection.proposer import ProposerModel
from pedseg_ros.detection.verifier import VerifierModel
from pedseg_ros.errors import PedsegError
from pedseg_ros.training.networks import lessons, questions
from pedseg_ros.training.networks.modules import Networks, Unit
from pedseg_ros.training.networks.precision import quantised, restored
from pedseg_ros.training.networks.scenes import Scene

_GROUP = 8  # scenes over which one range of activations is taken


@torch.no_grad()
def sample_inputs(
    networks: Networks, scenes: Sequence[Scene]
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Batches of what the proposer and the verifier would be shown of `scenes`."""
    images, crops, random = [], [], np.random.default_rng(0)
    for start in range(0, len(scenes), _GROUP):
        group = scenes[start : start + _GROUP]
        images.append(np.stack([lessons.halved(scene) for scene in group]))
        answers = networks.proposer(torch.from_numpy(images[-1])).numpy()
        asked = questions.choose(group, answers, 4 * _GROUP, random)
        crops.append(np.stack([question.crop() for question in asked]))
    return images, crops


@torch.no_grad()
def exported(networks: Networks, scenes: Sequence[Scene]) -> tuple[ProposerModel, VerifierModel]:
    """The networks in int8, with ranges that suit `scenes`. The scores are not yet calibrated."""
    networks = deepcopy(networks).eval()
    images, crops = sample_inputs(networks, scenes)
    proposer, verifier, student = (
        np.frombuffer(quantised(module, batches, ["answer"]), np.uint8)
        for module, batches in zip(networks.children(), (images, crops, images), strict=True)
    )
    return ProposerModel(proposer, student), VerifierModel(verifier)


@torch.no_grad()
def imported(proposer: ProposerModel, verifier: VerifierModel) -> Networks:
    """The networks that were `exported`, to be trained further with their norms fixed."""
    if tuple(verifier.framing) != Framing():
        raise PedsegError("a verifier of model format 1 can be run, but not trained further")
    networks = Networks().eval()
    files = proposer.onnx, verifier.onnx, proposer.student
    for module, file in zip(networks.children(), files, strict=True):
        stored = _convolutions(onnx.load_from_string(file.tobytes()).graph)
        for name, part in module.named_modules():
            if isinstance(part, Unit):
                weight, bias = stored[_path(f"{name}.conv")]
                # The norm takes the scale, so that all weights are alike in size, as in training.
                scale = weight.flatten(1).norm(dim=1).clamp(min=1e-6)
                part.conv.weight.copy_(weight / scale[:, None, None, None])
                part.norm.weight.copy_(scale)
                part.norm.bias.copy_(bias)
            elif isinstance(part, torch.nn.Conv2d) and part.bias is not None:
                weight, bias = stored[_path(name)]
                part.weight.copy_(weight)
                part.bias.copy_(bias)
    return networks


def _path(name: str) -> tuple[str, ...]:
    """A module's place, alike for PyTorch's `a.b.0.c` and the exporter's `/a/b.0/b.0.1/c`."""
    parts: list[str] = []
    for scope in name.strip("/").split("/"):
        words = scope.split(".")
        repeated = len(words) - 1
        parts += words[-1:] if repeated and parts[-repeated:] == words[:-1] else words
    return tuple(parts)


def _convolutions(graph: onnx.GraphProto) -> dict[tuple[str, ...], list[torch.Tensor]]:
    """Each convolution's weight and bias in float."""
    values = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            steps, scale = values[node.input[0]], values[node.input[1]]
            values[node.output[0]] = restored(steps.T, scale).T
    return {
        _path(node.name.rpartition("/")[0]): [
            torch.tensor(values[name], dtype=torch.float32) for name in node.input[1:]
        ]
        for node in graph.node
        if node.op_type == "Conv"
    }

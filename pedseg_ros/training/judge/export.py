"""From PyTorch to the judge's int8 graph, and back."""

import numpy as np
import onnx
import torch
from onnx.numpy_helper import to_array

from pedseg_ros.detection.judge import FRAMING, JudgeModel
from pedseg_ros.training.judge.module import Transformer
from pedseg_ros.training.networks.precision import quantised_products, restored


def exported_judge(network: Transformer) -> JudgeModel:
    """Its score is not yet calibrated."""
    sample = np.zeros((1, 3, *FRAMING.grid), np.float32)
    return JudgeModel(np.frombuffer(quantised_products(network, sample), np.uint8))


def imported_judge(model: JudgeModel) -> Transformer:
    """The network that was exported, to be trained further with its norm fixed."""
    graph = onnx.load_from_string(model.onnx.tobytes()).graph
    values = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "Identity":  # parameters that were equal are stored once
            values[node.output[0]] = values[node.input[0]]
        elif node.op_type == "MatMulInteger":
            steps, scope = node.input[1], node.name.split("/")[1:-1]
            scale = values[steps.replace("_quantized", "_scale")]
            values[".".join([*scope, "weight"])] = restored(values[steps], scale).T
    values["answer.weight"] = values["answer.weight_Transposed"].T
    values["norm.num_batches_tracked"] = np.array(0)
    network = Transformer().eval()
    network.load_state_dict({name: torch.tensor(values[name]) for name in network.state_dict()})
    return network

"""Cheaper arithmetic for PyTorch modules: bfloat16 to train in, and int8 to ship."""

import logging
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from onnxruntime import quantization

INPUT = "images"
HALF = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
"""bfloat16 is twice as fast where the processor has it, and far slower elsewhere."""

# Seven bits: without VNNI, x86 adds pairs of products in 16 bits, which eight would overflow.
_WEIGHTS = {"per_channel": True, "reduce_range": True}


def half_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.bfloat16 == HALF)


class _Samples(quantization.CalibrationDataReader):
    def __init__(self, batches: Sequence[np.ndarray]) -> None:
        self._batches = iter(batches)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(({INPUT: batch} for batch in self._batches), None)


def quantised(
    module: torch.nn.Module, batches: Sequence[np.ndarray], in_float: Sequence[str] = ()
) -> bytes:
    """The ONNX file of `module`, for images of any size, with ranges fitted to `batches`.

    Nodes whose names hold one of `in_float` keep their precision.
    """

    def quantise(exact: Path, rounded: Path) -> None:
        names = [node.name for node in onnx.load(exact).graph.node]
        quantization.quantize_static(
            exact,
            rounded,
            _Samples(batches),
            op_types_to_quantize=["Conv", "Relu", "Add", "MaxPool", "Resize"],
            nodes_to_exclude=[name for name in names if any(n in name for n in in_float)],
            activation_type=quantization.QuantType.QUInt8,
            extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            **_WEIGHTS,
        )

    return _converted(module, batches[0], {0: "count", 2: "rows", 3: "columns"}, quantise)


def quantised_products(module: torch.nn.Module, sample: np.ndarray) -> bytes:
    """The ONNX file of a transformer, for inputs shaped like `sample`. Ranges follow each input."""

    def quantise(exact: Path, rounded: Path) -> None:
        names = [node.name for node in onnx.load(exact).graph.node if node.op_type == "MatMul"]
        quantization.quantize_dynamic(exact, rounded, nodes_to_quantize=names, **_WEIGHTS)

    return _converted(module, sample, {}, quantise)


def restored(steps: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Stored values in float. `scale` runs along the last axis, and there is no zero point.

    Weights are spread over their steps: from its middle, a small change would be rounded away.
    """
    spread = np.random.default_rng(0).uniform(-0.45, 0.45, steps.shape) * (steps.dtype == np.int8)
    return ((steps + spread) * scale).astype(np.float32)


def _converted(
    module: torch.nn.Module,
    sample: np.ndarray,
    free_axes: dict[int, str],
    quantise: Callable[[Path, Path], None],
) -> bytes:
    with TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        exact, rounded = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        torch.onnx.export(
            module.eval(),
            (torch.from_numpy(sample),),
            exact,
            input_names=[INPUT],
            dynamic_axes={INPUT: free_axes},
            opset_version=17,
            dynamo=False,
        )
        logging.disable(logging.WARNING)  # advice on steps that the export has already taken
        try:
            quantise(exact, rounded)
        finally:
            logging.disable(logging.NOTSET)
        return rounded.read_bytes()

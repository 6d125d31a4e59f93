"""Runs an ONNX graph."""

import numpy as np

from pedseg_ros.errors import PedsegError


class Graph:
    """A network with one input. Several threads may call it at once."""

    def __init__(
        self, onnx: np.ndarray, name: str, sample: tuple[int, ...], threads: int = 1
    ) -> None:
        """`onnx` holds the file's bytes. It is tried on a `sample` input of this shape.

        More `threads` pay only if a call takes far longer than the workers' other jobs.
        """
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False  # it would keep 16 MB, and is no faster
        options.enable_mem_pattern = False  # it would be planned anew for each shape
        try:
            self._session = onnxruntime.InferenceSession(
                onnx.tobytes(), options, ["CPUExecutionProvider"]
            )
            self._session._model_bytes = None  # a copy, for changing providers
            self._input = self._session.get_inputs()[0].name
            answers = self(np.ones(sample, np.float32))
        except Exception as error:  # the runtime's errors share no narrower base
            raise PedsegError(f"the {name}'s model file is damaged: {error}") from error
        if not all(np.isfinite(answer).all() for answer in answers):
            raise PedsegError(f"the {name}'s model file is damaged: it answers with NaN")

    def __call__(self, batch: np.ndarray) -> list[np.ndarray]:
        return self._session.run(None, {self._input: batch})

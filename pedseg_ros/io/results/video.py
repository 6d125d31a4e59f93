"""Writes the overlay video."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np

from pedseg_ros.camera.rescaling import shrink
from pedseg_ros.errors import PedsegError

_MOST_PIXELS = 1920 * 1080
_MOST_WAITING = 3
_KEY_FRAME_TIME = 2.0  # s
# A fixed quantiser saves the third of the time that choosing one would take.
# OpenCV converts by BT.601, which a browser does not assume of an HD video.
_ENCODER = {"preset": "ultrafast", "qp": "26", "threads": "1", "colorspace": "smpte170m"}


def video_rate(fps: float) -> float:
    """The frames a second of the overlay of a recording with this rate."""
    return round(min(max(fps, 0.1), 240), 2)


class VideoFile:
    """An H.264 file at the first image's size, or at full HD's area if that is less.

    A thread of its own encodes it. A file that cannot be finished would not play, and is removed.
    """

    def __init__(self, path: Path, fps: float) -> None:
        self.path = path
        self._rate = Fraction(video_rate(fps)).limit_denominator(100)
        self._thread = ThreadPoolExecutor(1, "pedseg-video")
        self._waiting: deque[Future[None]] = deque()
        self._closers = ExitStack()
        self._stream: Any = None

    def write(
        self, image: np.ndarray, draw: Callable[[np.ndarray], np.ndarray] = np.asarray
    ) -> None:
        """Add `draw(image)`. The image must not change afterwards."""
        with self._removing_on_failure():
            self._waiting.append(self._thread.submit(lambda: self._encode(draw(image))))
            while len(self._waiting) > _MOST_WAITING:
                self._waiting.popleft().result()

    def close(self) -> None:
        with self._removing_on_failure():
            self._thread.shutdown()
            while self._waiting:
                self._waiting.popleft().result()
            if self._stream is not None:
                stream, self._stream = self._stream, None
                self._container.mux(stream.encode())
                self._closers.close()

    @contextmanager
    def _removing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            self._thread.shutdown(cancel_futures=True)
            self._waiting.clear()
            self._stream = None
            with suppress(OSError, av.FFmpegError):
                self._closers.close()
            self.path.unlink(missing_ok=True)
            raise PedsegError(f"{self.path} could not be written: {error.strerror}") from None

    def _encode(self, image: np.ndarray) -> None:
        if self._stream is None:
            self._open(image.shape)
        rows, columns = self._shape
        if image.shape[:2] != self._shape:
            image = shrink(image, self._shape)
        if rows % 2 or columns % 2:  # the codec needs even sides
            image = cv2.copyMakeBorder(image, 0, rows % 2, 0, columns % 2, cv2.BORDER_REPLICATE)
        planes: Any = cv2.cvtColor(image, cv2.COLOR_BGR2YUV_I420)
        frame = av.VideoFrame.from_numpy_buffer(planes, "yuv420p")
        self._container.mux(self._stream.encode(frame))

    def _open(self, shape: tuple[int, ...]) -> None:
        scale = min(math.sqrt(_MOST_PIXELS / (shape[0] * shape[1])), 1)
        self._shape = rows, columns = round(shape[0] * scale), round(shape[1] * scale)
        file = self._closers.enter_context(self.path.open("wb"))
        self._container = self._closers.enter_context(av.open(file, "w", "mp4"))
        options = _ENCODER | {"g": str(math.ceil(_KEY_FRAME_TIME * self._rate))}
        self._stream = self._container.add_stream("libx264", self._rate, options)
        codec = self._stream.codec_context
        codec.width, codec.height = columns + columns % 2, rows + rows % 2

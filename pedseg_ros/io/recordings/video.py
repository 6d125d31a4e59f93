"""A video as a recording."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2

from pedseg_ros.camera.settings import InputSettings
from pedseg_ros.camera.shot import Shot
from pedseg_ros.camera.stamps import SECOND
from pedseg_ros.errors import PedsegError
from pedseg_ros.io.formats.calibration import read_calibration
from pedseg_ros.io.recordings.base import FileRecording, Source


class VideoRecording(FileRecording):
    """A video. Its own time stamps are used unless a rate is given."""

    def __init__(self, path: Path, settings: InputSettings, source: Source) -> None:
        sides = read_calibration(source.calibration) if source.calibration else {}
        super().__init__(path, settings.rectify, None, sides)
        self._look_for_pair()
        video = self._open()
        rate, count = video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)
        video.release()
        self.choose_rate(source.fps, rate if 0 < rate <= 1000 else None)
        self.length = int(count) if 0 < count < math.inf else None
        self._timed = not source.fps

    def __iter__(self) -> Iterator[Shot]:
        video, number, stamp = self._open(), 0, 0
        decoder = ThreadPoolExecutor(1, "pedseg-decoder")  # it keeps a frame ahead
        try:
            coming = decoder.submit(video.read)
            while (frame := coming.result())[0]:
                own = round(video.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                coming = decoder.submit(video.read)
                if not self._timed:
                    stamp = round(number * SECOND / self.fps)
                elif number:
                    stamp = own if own > stamp else stamp + round(SECOND / self.fps)
                yield self._rectified(Shot(number, stamp, frame[1]))
                number += 1
        finally:
            decoder.shutdown()
            video.release()
        if not number:
            raise PedsegError(f"{self.path} holds no frame that can be decoded")
        if self.length and number < self.length - 1:
            self.note(f"{self.path} ends after {number} of its {self.length} frames: cut off?")

    def _first_shape(self) -> tuple[int, ...]:
        video = self._open()
        found, frame = video.read()
        video.release()
        return frame.shape if found else (1, 1)

    def _open(self) -> cv2.VideoCapture:
        # OpenCV crashes on a name that is not UTF-8, so it gets a link with a plain one.
        with TemporaryDirectory(prefix="pedseg-") as folder:
            link = self.path.absolute()
            if not str(link).isascii():
                link = Path(folder, "video" + link.suffix * link.suffix.isascii())
                link.symlink_to(self.path.absolute())
            video = cv2.VideoCapture(str(link), cv2.CAP_FFMPEG)
        fourcc = int(video.get(cv2.CAP_PROP_FOURCC))
        if not video.isOpened() or fourcc == int.from_bytes(b"ansi", "little"):  # FFmpeg plays text
            raise PedsegError(f"{self.path} is not a readable video, image or bag")
        return video

"""Folders of images, and videos."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from pedseg_ros.errors import PedsegError
from pedseg_ros.io.calibration_files import read_calibration
from pedseg_ros.io.images import BitDepth, read_depth, read_image
from pedseg_ros.io.layouts import read_layout
from pedseg_ros.io.recording import Recording, Source
from pedseg_ros.io.rectification import Rig
from pedseg_ros.io.settings import InputSettings
from pedseg_ros.io.shot import Shot
from pedseg_ros.io.stamps import SECOND
from pedseg_ros.io.working_size import check_size


class _FileRecording(Recording):
    """Images whose calibration, if they have one, is in files."""

    def __init__(
        self,
        path: Path,
        settings: InputSettings,
        second: str | None,
        calibration: Sequence[Path],
        kitti_camera: int = 2,
    ) -> None:
        super().__init__()
        self.path, self.second = path, second
        sides = read_calibration(calibration, kitti_camera) if calibration else {}
        if second and not sides.keys() >= ({"left", "right"} if second == "right" else {"left"}):
            raise PedsegError(
                f"{path} has {second} images but no calibration for them: add calib.txt (P2 and "
                "P3) or left.yaml and right.yaml, or give --calibration"
            )
        self._rig = Rig(settings.rectify, path.resolve().name) if sides else None
        for side in ("left", "right") if second == "right" else ("left",):
            if self._rig:
                self._rig.calibrate(side, sides[side])

    def _shot(
        self,
        number: int,
        stamp: int,
        left: np.ndarray,
        right: np.ndarray | None = None,
        depth: np.ndarray | None = None,
    ) -> Shot:
        check_size(left.shape)
        if self._rig is None:
            return Shot(number, stamp, left)
        views = self._rig.rectify(left, right, depth)
        self.note(self._rig.fault)
        return Shot(number, stamp, *views, rectifying_ms=self._rig.milliseconds)


class FolderRecording(_FileRecording):
    """Image files. An unreadable one stops the reading; one without its partner is skipped."""

    def __init__(self, path: Path, settings: InputSettings, source: Source) -> None:
        self.layout = layout = read_layout(path)
        calibration = source.calibration or layout.calibration
        super().__init__(path, settings, layout.second, calibration, layout.kitti_camera)
        self.choose_rate(source.fps, layout.fps)
        self._stamps = None if source.fps else layout.stamps
        lone = layout.partners.count(None) if layout.second else 0
        self.length = len(layout.lefts) - lone
        if lone:
            self.note(f"{lone} left images have no {layout.second} image, and are skipped")

    def __iter__(self) -> Iterator[Shot]:
        bits = BitDepth()
        for number, file in enumerate(self.layout.lefts):
            other = self.layout.partners[number]
            if self.second and other is None:
                continue
            yield self._shot(
                number,
                self._stamps[number] if self._stamps else round(number * SECOND / self.fps),
                read_image(file, bits),
                read_image(other, bits) if other and self.second == "right" else None,
                read_depth(other) if other and self.second == "depth" else None,
            )


class VideoRecording(_FileRecording):
    """One camera's video. Its own time stamps are used unless a rate is given."""

    def __init__(self, path: Path, settings: InputSettings, source: Source) -> None:
        super().__init__(path, settings, None, source.calibration)
        video = self._open()
        rate, count = video.get(cv2.CAP_PROP_FPS), video.get(cv2.CAP_PROP_FRAME_COUNT)
        video.release()
        self.choose_rate(source.fps, rate if 0 < rate <= 1000 else None)
        self.length = int(count) if 0 < count < math.inf else None
        self._timed = not source.fps

    def __iter__(self) -> Iterator[Shot]:
        video, number, stamp = self._open(), 0, 0
        try:
            while (frame := video.read())[0]:
                own = round(video.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                if not self._timed:
                    stamp = round(number * SECOND / self.fps)
                elif number:
                    stamp = own if own > stamp else stamp + round(SECOND / self.fps)
                yield self._shot(number, stamp, frame[1])
                number += 1
        finally:
            video.release()
        if not number:
            raise PedsegError(f"{self.path} holds no frame that can be decoded")
        if self.length and number < self.length - 1:
            self.note(f"{self.path} ends after {number} of its {self.length} frames: cut off?")

    def _open(self) -> cv2.VideoCapture:
        video = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        fourcc = int(video.get(cv2.CAP_PROP_FOURCC))
        if not video.isOpened() or fourcc == int.from_bytes(b"ansi", "little"):  # FFmpeg plays text
            raise PedsegError(f"{self.path} is not a readable video, image or bag")
        return video

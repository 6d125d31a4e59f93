"""Tells a blind camera from an empty road."""

import zlib

import numpy as np

from pedseg_ros.io.settings import InputSettings

_DARK, _BRIGHT = 12, 247
_SEEING_SHARE = 0.002  # a lit figure on a night road is about this much of the image


class FrameHealth:
    """Notices black, saturated, blank and frozen images."""

    def __init__(self, settings: InputSettings) -> None:
        self.settings = settings
        self.reset()

    def reset(self) -> None:
        self._checksum: int | None = None
        self._since = 0.0

    def check(self, stamp: float, image: np.ndarray) -> str:
        """What is wrong with this BGR image, taken at `stamp` seconds; empty if nothing is."""
        checksum = zlib.crc32(np.ascontiguousarray(image[::4]).data)
        if checksum != self._checksum or stamp < self._since:
            self._checksum, self._since = checksum, stamp
        step = max(min(image.shape[:2]) // 64, 1)
        sample = image[::step, ::step]
        if (sample > _DARK).mean() < _SEEING_SHARE:
            return "the image is black"
        if (sample < _BRIGHT).mean() < _SEEING_SHARE:
            return "the image is saturated"
        if (sample == sample[0, 0]).all():
            return "the image is one flat colour"
        if 0 < self.settings.frozen_time <= stamp - self._since + 1e-6:
            return "the image is frozen"
        return ""

"""How the verifier is shown a box, and what its answer means. Training uses the same."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from pedseg_ros.detection.contrast import levelled
from pedseg_ros.geometry.window import Box, Patch, crop

_SHIFT_UNIT = 0.2  # of the window
_SIZE_UNIT = 0.4  # of the size's logarithm


class Framing(NamedTuple):
    """The crop has `rows` and `columns`, and is `level`led or else plain RGB from 0 to 255.

    Its window is `wide` times the box's width plus `wider` times its height across, and `tall`
    times its height plus `taller` times its width down. The crop of a box that is over `lying`
    times as wide as tall is transposed, so that whoever lies in it stands, perhaps on their head.
    """

    rows: float = 96
    columns: float = 64
    wide: float = 1.25
    wider: float = 0.25
    tall: float = 1.2
    taller: float = 0.2
    level: float = True
    lying: float = 1.3

    @property
    def grid(self) -> tuple[int, int]:
        return int(self.rows), int(self.columns)

    def turns(self, box: Box) -> bool:
        return bool(self.lying) and box.width > self.lying * box.height

    def sample(self, image: np.ndarray, box: Box) -> np.ndarray:
        """The window's pixels (rows, columns, ...), as the crop has them."""
        turns = self.turns(box)
        pixels = crop(image, self.window(box), self.grid[::-1] if turns else self.grid)
        return cv2.transpose(pixels) if turns else pixels

    def figure(self, box: Box, values: np.ndarray) -> Patch:
        """A map on the crop's grid, put back into the image."""
        if self.turns(box):
            values = cv2.resize(cv2.transpose(values), self.grid[::-1])
        return Patch(self.window(box), values)

    def window(self, box: Box) -> Box:
        width = self.wide * box.width + self.wider * box.height
        return Box.around(*box.centre, width, self.tall * box.height + self.taller * box.width)

    def crop(self, image: np.ndarray, box: Box) -> np.ndarray:
        """The network's input (3, rows, columns). If levelled, it is zero beyond the image."""
        window, pixels = self.window(box), self.sample(image, box)
        if not self.level:
            return pixels[..., ::-1].transpose(2, 0, 1).astype(np.float32)
        planes = levelled(pixels)
        view = planes.swapaxes(1, 2) if self.turns(box) else planes
        x, y = view.shape[2] / window.width, view.shape[1] / window.height
        left, right = (max(round((edge - window.left) * x), 0) for edge in (0, image.shape[1]))
        top, bottom = (max(round((edge - window.top) * y), 0) for edge in (0, image.shape[0]))
        view[:, :top] = view[:, bottom:] = view[..., :left] = view[..., right:] = 0
        return planes

    def correction(self, box: Box, truth: Box) -> list[float]:
        """What the network should answer to move `box` onto `truth`."""
        window = self.window(box)
        answer = [
            (truth.centre[0] - box.centre[0]) / (window.width * _SHIFT_UNIT),
            (truth.centre[1] - box.centre[1]) / (window.height * _SHIFT_UNIT),
            np.log(truth.width / box.width) / _SIZE_UNIT,
            np.log(truth.height / box.height) / _SIZE_UNIT,
        ]
        return self._ordered(box, answer)

    def correct(self, box: Box, answer: Sequence[float]) -> Box:
        """Apply a `correction`."""
        window, (x, y) = self.window(box), box.centre
        across, down, wider, taller = self._ordered(box, answer)
        return Box.around(
            x + across * window.width * _SHIFT_UNIT,
            y + down * window.height * _SHIFT_UNIT,
            box.width * float(np.exp(wider * _SIZE_UNIT)),
            box.height * float(np.exp(taller * _SIZE_UNIT)),
        )

    def _ordered(self, box: Box, answer: Sequence[float]) -> list[float]:
        """A correction along the image's axes as one along the crop's, or the reverse."""
        return [answer[n] for n in ((1, 0, 3, 2) if self.turns(box) else range(4))]


def believed(answer: Sequence[float]) -> list[float]:
    """The correction with which a verdict's `answer` starts, within what training taught."""
    return [min(max(value, -3.0), 3.0) for value in answer[:4]]

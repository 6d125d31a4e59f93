"""Small grey templates, with which the detector knows a place again without the verifier."""

from typing import NamedTuple

import cv2

from pedseg_ros.geometry.window import Box, crop
from pedseg_ros.records import Frame


class Match(NamedTuple):
    """A correlation, and the shift (px) at which it was found."""

    likeness: float
    x: float
    y: float


class Template:
    """How `box` looks in `frame`, on a `grid` of (rows, columns) cells."""

    def __init__(self, frame: Frame, box: Box, grid: tuple[int, int]) -> None:
        self.box = box
        self._cells = cv2.cvtColor(crop(frame.image, box, grid), cv2.COLOR_BGR2GRAY)

    def find(self, frame: Frame, centre: tuple[float, float], reach: tuple[int, int]) -> Match:
        """The best match within `reach` (rows, columns) cells of `centre`."""
        (rows, columns), (up, aside) = self._cells.shape, reach
        width, height = self.box.width / columns, self.box.height / rows
        grid = rows + 2 * up, columns + 2 * aside
        around = Template(frame, Box.around(*centre, width * grid[1], height * grid[0]), grid)
        fits = cv2.matchTemplate(around._cells, self._cells, cv2.TM_CCOEFF_NORMED)
        _, likeness, _, (column, row) = cv2.minMaxLoc(fits)
        return Match(likeness, (column - aside) * width, (row - up) * height)

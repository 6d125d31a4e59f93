"""Opens any kind of recorded input."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from pedseg_ros.errors import PedsegError
from pedseg_ros.io.bags import is_bag
from pedseg_ros.io.images import IMAGE_SUFFIXES
from pedseg_ros.io.recording import Recording, Source
from pedseg_ros.io.settings import InputSettings
from pedseg_ros.io.shot import Shot
from pedseg_ros.io.stamps import SECOND

if TYPE_CHECKING:
    from pedseg_ros.evaluation.street import Street, View

__all__ = [
    "Recording",
    "Source",
    "StreetRecording",
    "open_recording",
    "parse_street",
    "street_shot",
]


def open_recording(
    name: str | Path, settings: InputSettings | None = None, source: Source | None = None
) -> Recording:
    """A bag, a video, an image, a folder of images, or the rendered `street[:SEED[:FRAMES]]`."""
    from pedseg_ros.io.bag_recording import BagRecording
    from pedseg_ros.io.file_recordings import FolderRecording, VideoRecording

    settings, source, path = (
        settings or InputSettings(),
        source or Source(),
        Path(name).expanduser(),
    )
    if not path.exists():
        seed, frames = parse_street(str(name))
        from pedseg_ros.evaluation.street import Street

        return StreetRecording(Street(seed, frames=frames, fps=source.fps or 10.0))
    if is_bag(path):
        return BagRecording(path, settings, source)
    if source.topics:
        raise PedsegError(f"topics were given, but {path} is not a bag")
    if path.is_dir() or path.suffix.lower() in IMAGE_SUFFIXES:
        return FolderRecording(path, settings, source)
    if path.suffix.lower() in (".svo", ".svo2"):
        raise PedsegError(f"{path}: SVO files are not supported; record a bag from the ZED driver")
    return VideoRecording(path, settings, source)


class StreetRecording(Recording):
    """The rendered street as a stereo camera with odometry would record it."""

    def __init__(self, street: "Street") -> None:
        super().__init__()
        self.street = street
        self.fps, self.length, self.second = street.fps, len(street), "right"

    def __iter__(self) -> Iterator[Shot]:
        return (street_shot(number, view) for number, view in enumerate(self.street))


def street_shot(number: int, view: "View") -> Shot:
    stamp = round(view.stamp * SECOND)
    return Shot(number, stamp, view.left, view.right, camera=view.camera, pose=view.pose)


def parse_street(name: str) -> tuple[int, int]:
    """The seed and length in `street[:SEED[:FRAMES]]`. Any other name is a missing path."""
    street = re.fullmatch(r"street(?::([0-9]+))?(?::([1-9][0-9]*))?", name)
    if not street:
        raise PedsegError(f"{name} does not exist")
    return int(street[1] or 0), int(street[2] or 100)

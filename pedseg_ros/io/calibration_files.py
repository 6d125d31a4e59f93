"""Reads KITTI calibration files and camera_info YAML."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pedseg_ros.errors import PedsegError
from pedseg_ros.io.calibration import Calibration
from pedseg_ros.io.text import read_text, read_yaml

Sides = dict[str, Calibration]

_YAML = (".yaml", ".yml")
_LEFT_NAMES = ("left", "camera_info", "camera", "ost")
# A matrix's name in a calibration file and in an echoed message, and its length.
_MATRICES = (
    ("projection_matrix", "p", 12),
    ("camera_matrix", "k", 9),
    ("distortion_coefficients", "d", None),
    ("rectification_matrix", "r", 9),
)


def read_calibration(paths: Sequence[Path], kitti_camera: int = 2) -> Sides:
    """The `left` and perhaps `right` calibration in a KITTI file, a folder, or one or two YAMLs.

    `kitti_camera` is the left camera's number: 2 for colour and 0 for grey.
    """
    if len(paths) == 1 and paths[0].is_dir():
        folder, paths = paths[0], find_calibration(paths[0])
        if not paths:
            raise PedsegError(f"{folder} holds neither calib.txt nor left.yaml")
    if len(paths) == 1 and paths[0].suffix.lower() not in _YAML:
        return _read_kitti(paths[0], kitti_camera)
    if len(paths) > 2:
        raise PedsegError("a calibration is one KITTI file, or a left and a right YAML file")
    return dict(zip(("left", "right"), map(_read_camera_info, paths), strict=False))


def find_calibration(folder: Path) -> list[Path]:
    """The calibration files that lie in a sequence's folder under their usual names."""
    kitti = [folder / "calib.txt", folder / "calib_cam_to_cam.txt"]
    kitti.append(folder.absolute().parent / "calib_cam_to_cam.txt")
    lefts = [folder / f"{name}{suffix}" for name in _LEFT_NAMES for suffix in _YAML]
    left = [path for path in kitti[:2] + lefts + kitti[2:] if path.is_file()][:1]
    if not left or left[0] in kitti:
        return left
    return left + [path for s in _YAML if (path := folder / f"right{s}").is_file()][:1]


def _read_kitti(path: Path, camera: int) -> Sides:
    found: dict[int, tuple[float, ...]] = {}
    text = read_text(path)
    for number, line in enumerate(text.splitlines(), 1):
        entry = re.match(r"\s*P(?:_rect_0)?([0-3])(?:\s*[:=]|\s)([^#]*)", line, re.IGNORECASE)
        if not entry or int(entry[1]) not in (camera, camera + 1):
            continue
        words = re.sub(r",(\s|$)|[\[\];]", " ", entry[2]).split()
        words = words[0].split(",") if len(words) == 1 else words
        p = _numbers(words, 12, f"{path}, line {number}: P{entry[1]}")
        if found.setdefault(int(entry[1]), p) != p:
            raise PedsegError(f"{path}, line {number}: P{entry[1]} is given twice")
    if camera not in found:
        raise PedsegError(
            f"{path} has no line `P{camera}:` or `P_rect_0{camera}:`, as a KITTI calibration has; "
            "a camera_info file's name ends in .yaml"
        )
    sides = {"left": camera, "right": camera + 1}
    # A raw recording's size tells its rectified images from its unrectified ones.
    stated = re.search(rf"S_rect_0{camera}:(.*)", text)
    width, height = _numbers(stated[1].split(), 2, f"{path}: S_rect") if stated else (0, 0)
    size = int(width), int(height)
    return {
        side: Calibration(found[index], size) for side, index in sides.items() if index in found
    }


def _read_camera_info(path: Path) -> Calibration:
    content = read_yaml(path)
    info = {str(k).lower(): v for k, v in content.items()} if isinstance(content, dict) else {}
    matrices: list[tuple[float, ...]] = []
    for name, letter, length in _MATRICES:
        entry = info.get(name, info.get(letter))
        if entry is None:
            matrices.append(())
            continue
        values = entry.get("data") if isinstance(entry, dict) else entry
        matrices.append(_numbers(values, length, f"{path}: {name}"))
    if not matrices[0] and not matrices[1]:
        raise PedsegError(f"{path} has neither a projection_matrix nor a camera_matrix")

    def whole(where: Any, *names: str) -> int:
        value = next((where[name] for name in names if name in where), 0)
        (number,) = _numbers([value], 1, f"{path}: {names[0]}")
        if number < 0 or not number.is_integer():
            raise PedsegError(f"{path}: {names[0]} must be a whole number, not {value!r}")
        return int(number)

    roi = info["roi"] if isinstance(info.get("roi"), dict) else {}
    return Calibration.of(
        *matrices,
        size=(whole(info, "image_width", "width"), whole(info, "image_height", "height")),
        model=str(info.get("distortion_model") or "plumb_bob").strip().lower(),
        binning=(whole(info, "binning_x") or 1, whole(info, "binning_y") or 1),
        roi=tuple(whole(roi, name) for name in ("x_offset", "y_offset", "width", "height")),
    )


def _numbers(values: Any, length: int | None, where: str) -> tuple[float, ...]:
    try:
        numbers = np.array(values, float).ravel()
    except (TypeError, ValueError, OverflowError) as error:
        raise PedsegError(f"{where} must be numbers with a decimal point: {error}") from None
    if not np.isfinite(numbers).all():
        raise PedsegError(f"{where} has a missing or infinite number")
    if length not in (None, len(numbers)):
        raise PedsegError(f"{where} has {len(numbers)} numbers, not {length}")
    return tuple(numbers.tolist())

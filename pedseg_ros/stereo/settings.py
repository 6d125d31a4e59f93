"""Settings of disparity and the ground plane."""

from dataclasses import dataclass

from pedseg_ros.options import Section


@dataclass(frozen=True)
class StereoSettings(Section):
    pass


@dataclass(frozen=True)
class GroundSettings(Section):
    pass

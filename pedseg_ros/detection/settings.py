"""Settings of the detector."""

from dataclasses import dataclass

from pedseg_ros.options import Section


@dataclass(frozen=True)
class DetectorSettings(Section):
    pass

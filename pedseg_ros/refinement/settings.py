"""Settings of the refiner."""

from dataclasses import dataclass

from pedseg_ros.options import Section


@dataclass(frozen=True)
class RefinerSettings(Section):
    pass

"""Settings of the tracker."""

from dataclasses import dataclass

from pedseg_ros.options import Section


@dataclass(frozen=True)
class TrackerSettings(Section):
    pass

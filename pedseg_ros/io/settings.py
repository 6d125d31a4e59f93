"""Settings of the input."""

from dataclasses import dataclass

from pedseg_ros.options import Section


@dataclass(frozen=True)
class InputSettings(Section):
    pass

"""Settings of the detector."""

from dataclasses import dataclass

from pedseg_ros.support.options import Section, setting


@dataclass(frozen=True)
class DetectorSettings(Section):
    network_min_height: float = setting(
        24.0,
        "Shortest person that the networks look for, at working resolution. Doubling it "
        "halves the range and quarters the search.",
        "px",
        (12, 1000),
    )
    min_height: float = setting(
        52.0,
        "Shortest person that the forest looks for, at working resolution. Beside the "
        "networks it stops at twice this.",
        "px",
        (24, 1000),
    )
    scales_per_octave: int = setting(
        4, "Scales that the forest searches each time a person's height doubles.", "", (1, 12)
    )
    sweep_time: float = setting(
        0.2,
        "Video frames take turns at the search, so that all of it is done in this time. "
        "0 searches everything in every frame.",
        "s",
        (0, 1),
    )
    looks: int = setting(
        4,
        "Known people who are verified in a video frame, the most urgent first. Their tracked "
        "contours carry the others, and settled people for 0.07 s after each look.",
        "",
        (0, 500),
    )
    look_time: float = setting(
        0.3,
        "Longest that anyone is left to their contour, whatever `looks` says. "
        "0 verifies everyone in every frame.",
        "s",
        (0, 1),
    )
    narrow: bool = setting(
        True, "The forest searches only where the ground plane and known disparity allow a person."
    )
    min_score: float = setting(
        0.1, "Weakest detection that is handed to the tracker.", "", (0.001, 1)
    )
    verify: bool = setting(
        True,
        "Let the networks propose, verify and outline people. "
        "Without them, scores, boxes and maps come from the forest's votes.",
    )
    proposals: int = setting(
        2,
        "Doubtful proposals that are verified in a video frame, besides all likely ones and one "
        "more in a crowd. More find faint people sooner, and take longer.",
        "",
        (1, 500),
    )
    judgements: int = setting(
        1,
        "People in doubt whom the judge sees in a video frame. 0 switches it off, in stills too.",
        "",
        (0, 500),
    )
    forest_proposals: bool = setting(
        True, "The forest proposes upright people beside the networks."
    )
    depth_proposals: bool = setting(
        True, "Depth proposes whatever is within 4 m and of a person's size."
    )
    shared_pixels: float = setting(
        0.5,
        "A verified detection is dropped when better ones explain more than this share of its "
        "figure. Raise it to keep more people in a crowd, and more doubles.",
        "",
        (0.05, 1),
    )

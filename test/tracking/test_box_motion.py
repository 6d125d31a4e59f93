"""The filter on a person's box."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from pedseg_ros.tracking.box_motion import BoxMotion, edges, errors


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.sampled_from([180, 190, 300]), min_size=2, max_size=8))
def test_stray_heights_never_make_a_coasting_box_collapse(heights):
    boxes = np.array([[440.0, 10, 120, height] for height in heights])
    first, *rest = zip(edges(boxes), errors(boxes, np.ones(len(boxes))), strict=True)
    motion = BoxMotion(*first)
    for seen, error in rest:
        motion.predict(0.04, 1, 0, 0, 1)
        motion.correct(seen, error)
    last = motion.box.height
    motion.predict(0.3, 1, 0, 0, 1)
    assert 0.65 * last < motion.box.height < 1.35 * last

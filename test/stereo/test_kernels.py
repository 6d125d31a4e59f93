"""The vector kernels against plain NumPy."""

import cv2
import numpy as np
import pytest
from llvmlite import binding
from numba import njit

from pedseg_ros.stereo import aggregation, census, lanes
from pedseg_ros.stereo.lanes import LANES

WIDTH = 171


@pytest.fixture(scope="module")
def pair():
    random = np.random.default_rng(0)
    left = random.integers(0, 256, (21, WIDTH), np.uint8)
    right = np.hstack([np.roll(left, -9, 1)[:, :80], np.roll(left, -30, 1)[:, 80:]])
    right = cv2.add(right, random.integers(0, 60, left.shape, np.uint8))
    return census.prepare(left), census.prepare(right)


def plain_census(image):
    """Bits (rows, 4, width, 8) of the cells at every column."""
    rows, columns = 2 + 2 * np.arange(11)[:, None], 2 + np.arange(WIDTH)
    around = [(dy, dx) for dy in (-2, 0, 2) for dx in (-2, 0, 2) if dy or dx]
    planes = [
        [image[rows + y, columns + x] < image[rows + y + dy, columns + x + dx] for dy, dx in around]
        for y in (0, 1)
        for x in (0, 1)
    ]
    return np.transpose(planes, (2, 0, 3, 1))


def plain_path(costs, greys, step, jumps):
    """Equation 13 along the first axis; `greys` has one more entry, before the first."""
    paths, previous = [], np.zeros_like(costs[0])
    for cost, contrast in zip(costs, np.abs(np.diff(greys, axis=0)), strict=True):
        padded = np.pad(previous, ((0, 0), (1, 1)), constant_values=999)
        moved = np.minimum(padded[:, :-2], padded[:, 2:]) + step
        low = previous.min(1, keepdims=True)
        previous = cost + np.minimum(np.minimum(previous, moved) - low, jumps[contrast][:, None])
        paths.append(previous)
    return np.array(paths)


def plain_match(left, right, step, jumps, uniqueness):
    first, second = plain_census(left), plain_census(right)
    met = np.arange(0, WIDTH, 2)[:, None] + np.arange(LANES)
    costs = (first[:, :, ::2, None] != second[:, :, np.minimum(met, WIDTH - 1)]).sum((1, 4))
    costs[:, met >= WIDTH] = aggregation.UNSEEN_COST
    rows, cells = costs.shape[:2]
    greys = left[2::2, ::2].astype(int)
    across = costs.swapaxes(0, 1)
    forth = plain_path(across, greys[:rows, : cells + 1].T, step, jumps)
    back = plain_path(across[::-1], greys[:rows, cells + 1 : 0 : -1].T, step, jumps)[::-1]
    up = plain_path(costs[::-1], greys[rows::-1, 1 : cells + 1], step, jumps)[::-1]
    totals = np.minimum((forth + back).swapaxes(0, 1) + up - costs, 255)

    out = np.zeros((rows, cells))
    window = np.pad(costs, ((0, 0), (1, 1), (0, 0)), "edge")
    for row, cell in np.ndindex(rows, cells):
        total = totals[row, cell]
        level = total.argmin()
        rivals = total[np.abs(np.arange(LANES) - level) > 1]
        if not 0 < level < LANES - 1 or met[cell, level] >= WIDTH - 1:
            continue
        if rivals.min() <= total[level] * (100 + uniqueness) // 100:
            continue
        same = np.nonzero(met == met[cell, level])
        if abs(same[1][totals[row][same].argmin()] - level) <= 2:
            below, at, above = window[row, cell : cell + 3, level - 1 : level + 2].sum(0)
            slope = max(below - at, above - at, aggregation.FLAT_SLOPE)
            out[row, cell] = level + np.clip((below - above) / (2 * slope), -0.75, 0.75)
    return out


def test_census_matches_numpy(pair):
    planes = np.zeros((census.PLANES, WIDTH + census.SLACK), np.uint8)
    for row, bits in enumerate(plain_census(pair[0])):
        census.census_row(pair[0], row, planes)
        assert np.array_equal(planes[:, :WIDTH], np.packbits(bits, -1)[..., 0])


@pytest.mark.parametrize(("step", "jump", "uniqueness"), [(10, 80, 5), (3, 200, 30)])
def test_matching_matches_numpy(pair, step, jump, uniqueness):
    jumps = np.maximum(jump - np.arange(256), step).astype(np.uint8)
    out = np.zeros((11, 86), np.int16)
    aggregation.match_band(*pair, WIDTH, 0, 11, step, jumps, uniqueness, out)
    expected = plain_match(*pair, step, jumps, uniqueness)
    assert 0.5 < np.mean(expected > 0) < 0.98
    assert np.abs(out / aggregation.SUBPIXELS - expected).max() <= 0.51 / aggregation.SUBPIXELS


def test_vector_operations_compile_for_arm():
    @njit("i8(u1[::1])", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
    def everything(data):
        a, b = lanes.load(data, 0), lanes.splat(data[0])
        c = lanes.where_less(a, b, lanes.add(a, lanes.shift(a, 1)), lanes.subtract(a, b))
        lanes.store(data, 1, lanes.minimum(lanes.hamming(a, b), c))
        return lanes.lowest(c) + lanes.first_at_most(c, b) + lanes.lane(c, 1)

    code = everything.inspect_llvm(everything.signatures[0])
    assert "llvm.x86" not in code
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    try:
        machine = binding.Target.from_triple("aarch64-linux-gnu").create_target_machine()
    except RuntimeError:
        pytest.skip("this llvmlite has no ARM back end")
    module = binding.parse_assembly(code)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    assert "uqadd" in machine.emit_assembly(module)

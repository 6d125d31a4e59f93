"""The two Potts terms on 8-neighbours, and the graph cut.

Links are stored as (4, ROWS + 2, COLUMNS + 2): from each cell of the padded grid to its neighbours
right, below, below right and below left. Links that touch the padding are 0.
"""

import maxflow
import numpy as np

from pedseg_ros.refinement.grid import CELLS, COLUMNS, ROWS, kernel

WIDTH = COLUMNS + 2
PADDED = (ROWS + 2) * WIDTH
STEPS = (1, WIDTH, WIDTH + 1, WIDTH - 1)
COLOUR_SCALE = 12.0
"""The Lab difference at which the colour term halves."""
CONTOUR_SCALE = 6.0
"""The gradient at which the contour term halves."""
DEPTH_GAIN = 4.0
"""How much stronger a contour counts where it steps out of the person's depth."""
SURE = 0.3
"""A cell is settled without a cut once its odds outweigh this share of its open links. At 1 the
result is always the exact minimum."""


@kernel
def potts_links(
    lab: np.ndarray, gradient: np.ndarray, close: np.ndarray, colour: float, contour: float
) -> np.ndarray:
    """The cost of parting neighbours, with weights `colour` and `contour` for the two terms.

    `close` is 1 at the person's disparity, 0 far from it, and negative where that is unknown.
    """
    links = np.zeros((4, ROWS + 2, WIDTH), np.float32)
    one, zero = np.float32(1), np.float32(0)
    for way in range(4):
        dx, dy = (1, 0, 1, -1)[way], min(way, 1)
        length = 1.0 if way < 2 else 2**0.5
        by_colour, by_contour = np.float32(colour / length), np.float32(contour / length)
        for y in range(ROWS - dy):
            for column in range(COLUMNS - abs(dx)):
                x, beside = np.uint64(column + (dx < 0)), np.uint64(column + (dx > 0))
                dl = lab[0, y, x] - lab[0, y + dy, beside]
                da = lab[1, y, x] - lab[1, y + dy, beside]
                db = lab[2, y, x] - lab[2, y + dy, beside]
                difference = (dl * dl + da * da + db * db) * np.float32(COLOUR_SCALE**-2)
                here, there = close[y, x], close[y + dy, beside]
                step = abs(here - there) if min(here, there) >= zero else zero
                edge = min(gradient[2, y, x], gradient[2, y + dy, beside])
                edge *= np.float32(1 / CONTOUR_SCALE) * (one + np.float32(DEPTH_GAIN) * step)
                cost = by_colour / (one + difference) + by_contour / (one + edge * edge)
                links[way, y + 1, x + np.uint64(1)] = cost
    return links.reshape(4, PADDED)


@kernel
def open_graph(odds: np.ndarray, links: np.ndarray, sure: float) -> tuple:
    """Settle the cells that need no cut, and fold their links into their neighbours' odds.

    Returns the padded labels (1 person, -1 background, 0 open); the open cells; their capacities
    (2, n) from source and to sink; the pairs (2, m) of open cells that are linked; those links.
    """
    labels = np.zeros(PADDED, np.float32)
    pull = np.zeros(PADDED, np.float32)
    slack = np.zeros(PADDED, np.float32)
    for y in range(ROWS):
        for x in range(COLUMNS):
            pull[(y + 1) * WIDTH + x + 1] = odds[y, x]
    for i in range(PADDED - 2 * WIDTH - 2):
        cell, total = i + WIDTH + 1, np.float32(0)
        for way in range(4):
            total += links[way, cell] + links[way, np.uint64(cell - STEPS[way])]
        slack[cell] = total
    for cell in range(PADDED):
        settled = np.float32(1 if pull[cell] > 0 else -1)
        labels[cell] = (
            settled if abs(pull[cell]) >= np.float32(sure) * slack[cell] else np.float32(0)
        )
    cells = np.empty(CELLS + 1, np.uint32)
    count = 0
    for cell in range(PADDED):
        cells[count] = cell
        count += labels[cell] == 0
    node = np.empty(PADDED, np.int32)
    terminals = np.empty((2, count), np.float64)
    for sweep in range(3):  # after the first, only what is certain is settled
        kept = 0
        for i in range(count):
            at = cells[i]
            total, free = pull[at], np.float32(0)
            for way in range(4):
                ahead, behind = np.uint64(at + STEPS[way]), np.uint64(at - STEPS[way])
                total += links[way, at] * labels[ahead] + links[way, behind] * labels[behind]
                free += links[way, at] * (labels[ahead] == 0)
                free += links[way, behind] * (labels[behind] == 0)
            if sweep < 2 and abs(total) >= free:
                labels[at] = 1 if total > 0 else -1
            else:
                cells[kept], node[at] = at, kept
                terminals[0, kept], terminals[1, kept] = max(total, 0), max(-total, 0)
                kept += 1
        count = kept
    pairs = np.empty((2, 4 * count + 1), np.int32)
    costs = np.empty(4 * count + 1, np.float64)
    edges = 0
    for i in range(count):
        for way in range(4):
            ahead = np.uint64(cells[i] + STEPS[way])
            pairs[0, edges], pairs[1, edges], costs[edges] = i, node[ahead], links[way, cells[i]]
            edges += labels[ahead] == 0
    return labels, cells[:count], terminals[:, :count], pairs[:, :edges], costs[:edges]


def graph_cut(reduced: tuple) -> np.ndarray:
    """Finish an `open_graph`: the mask with the most odds inside, less the links that it cuts."""
    labels, cells, terminals, pairs, costs = reduced
    if len(cells):
        graph = maxflow.GraphFloat(len(cells), len(costs))
        nodes = graph.add_nodes(len(cells))
        graph.add_grid_tedges(nodes, terminals[0], terminals[1])
        if len(costs):
            graph.add_edges(pairs[0], pairs[1], costs, costs)
        graph.maxflow()
        labels[cells] = ~graph.get_grid_segments(nodes)
    return labels.reshape(-1, WIDTH)[1:-1, 1:-1] > 0

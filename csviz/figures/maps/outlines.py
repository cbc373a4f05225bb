"""This module joins the points at which a decision changes into the lines of the decision boundary.

contourpy traces an outline round each action's nodes, with a vertex on every lattice edge that leaves them. Each
vertex is then moved to its edge's crossing. Neighbouring actions trace their common boundary twice, so the duplicate
segments are dropped.
"""

import numpy as np
from contourpy import FillType, LineType, SerialContourGenerator, ZInterp

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import cached

_THIN_STRIP = -1  # stands for an action that lies between two nodes and is the decision at neither


def boundary_lines(decisions: Ints, crossings: Floats) -> tuple[Floats, Floats]:
    """Return the lines between the decisions on a grid, as fractional column and row indices with NaN between lines.

    `decisions` has shape (n_rows, n_columns). `Surface` describes `crossings`.
    """
    n_columns = decisions.shape[1]
    node_actions = decisions.ravel()
    counts = np.bincount(node_actions)
    present = np.flatnonzero(counts)
    if len(present) < 2:
        return np.zeros(0), np.zeros(0)

    outlines = _trace_outlines(decisions, rarest_first=present[np.argsort(counts[present], kind="stable")])
    vertices = np.concatenate(list(outlines.values()))
    actions = np.repeat(list(outlines), [len(outline) for outline in outlines.values()])
    is_break = np.isnan(vertices[:, 0])
    vertices[is_break] = 0

    # Find the edge on which each vertex lies. It leads from a node to the right, or upwards.
    columns, rows = (vertices + 0.25).astype(np.intp).T
    is_vertical = (vertices[:, 1] > rows + 0.25).astype(np.intp)
    nodes = rows * n_columns + columns
    start_actions = node_actions[nodes]
    end_actions = node_actions[nodes + 1 + is_vertical * (n_columns - 1)]

    # Find how far along that edge the outlined action ends, and which action lies beyond.
    first_crossings, second_crossings = crossings[:, is_vertical, nodes]
    is_start_outlined = start_actions == actions
    fractions = np.where(is_start_outlined, first_crossings, second_crossings)
    neighbours = np.where(first_crossings != second_crossings, _THIN_STRIP, start_actions + end_actions - actions)

    # A segment is identified by the index of its first vertex.
    segments = np.flatnonzero(~is_break[:-1] & ~is_break[1:])
    segments = _drop_shortcuts(segments, vertices, actions, neighbours, n_columns)
    # A crossing has the same number in the outlines on both sides of it. An edge with a thin strip has two crossings.
    crossing_ids = (2 * nodes + is_vertical) * 2 + ((neighbours == _THIN_STRIP) & is_start_outlined)
    segments = _drop_duplicates(segments, crossing_ids, n_ids=4 * len(node_actions))

    order = _drawing_order(segments)
    fractions[-1] = np.nan  # the index -1 in `order` breaks the line
    x = columns + fractions * (1 - is_vertical)
    y = rows + fractions * is_vertical
    return x[order], y[order]


def contour_vertices(heights: Floats, level: float) -> Floats:
    """Return the contour of a grid of heights at a level that it crosses.

    The result has shape (n_vertices, 2) and holds fractional (column, row) indices, with NaN between the lines.
    """
    y, x = _grid_indices(heights.shape)
    # `contour_generator` would spend most of its time on a masked array.
    generator = SerialContourGenerator(
        x,
        y,
        heights,
        None,  # type: ignore[arg-type]
        corner_mask=False,
        line_type=LineType.ChunkCombinedNan,
        fill_type=FillType.OuterOffset,
        quad_as_tri=False,
        z_interp=ZInterp.Linear,
    )
    return np.asarray(generator.lines(level)[0][0])


@cached(maxsize=3, hashable=True)
def _grid_indices(shape: tuple[int, ...]) -> Floats:
    """Return the row and the column of each node of a grid, shape (2, n_rows, n_columns)."""
    return np.indices(shape, dtype=float)


def _trace_outlines(decisions: Ints, rarest_first: Ints) -> dict[int, Floats]:
    """Return each action's outline, which passes through the middle of every edge that leaves the action's nodes.

    An outline has shape (n_vertices, 2) and holds (column, row). A vertex of NaN ends each of its lines.
    """
    # Where two actions hold opposite corners of a cell, these heights let the rarer one pass through.
    heights = np.full(rarest_first.max() + 1, 0.01)
    outlines = {}
    for action in rarest_first.tolist():
        heights[action] = 1
        vertices = contour_vertices(heights[decisions], 0.5)
        outlines[action] = np.concatenate([vertices, [[np.nan, np.nan]]])
        heights[action] = -0.01
    return outlines


def _drop_shortcuts(segments: Ints, vertices: Floats, actions: Ints, neighbours: Ints, n_columns: int) -> Ints:
    """Drop the segments that lead from one neighbouring action to another, except those that close a junction.

    Where three actions meet in a cell, such a segment joins their boundaries. Elsewhere it would cut across a strip
    that is too thin for the lattice, and whose sides the neighbours draw.
    """
    first_neighbours = neighbours[segments]
    second_neighbours = neighbours[segments + 1]
    touches_strip = (first_neighbours == _THIN_STRIP) | (second_neighbours == _THIN_STRIP)
    is_shortcut = (first_neighbours != second_neighbours) & ~touches_strip
    midpoints = (vertices[segments] + vertices[segments + 1]) / 2
    cell_columns, cell_rows = midpoints.astype(np.intp).T
    cells = cell_rows * n_columns + cell_columns
    is_junction = np.bincount(cells, is_shortcut)[cells] >= 3
    # Two of a junction's three segments suffice, so that of the highest action goes.
    closes_junction = is_junction & (actions[segments] < np.maximum(first_neighbours, second_neighbours))
    return segments[~is_shortcut | closes_junction]


def _drop_duplicates(segments: Ints, crossing_ids: Ints, n_ids: int) -> Ints:
    """Keep only the first of the segments that join the same two crossings, in either direction."""
    first_ids = crossing_ids[segments]
    second_ids = crossing_ids[segments + 1]
    segment_ids = np.minimum(first_ids, second_ids) * n_ids + np.maximum(first_ids, second_ids)
    _, first_occurrences = np.unique(segment_ids, return_index=True)
    return np.sort(segments[first_occurrences])


def _drawing_order(segments: Ints) -> Ints:
    """Return the indices of the vertices to draw, with -1 after each run of consecutive segments."""
    ends_run = np.diff(segments, append=-1) != 1
    indices = np.column_stack([segments, segments + 1, np.full(len(segments), -1)])
    is_drawn = np.column_stack([np.ones_like(ends_run), ends_run, ends_run])
    return indices[is_drawn]

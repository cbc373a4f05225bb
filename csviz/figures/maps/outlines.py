"""Stringing the places where a decision changes into lines."""

import numpy as np
from contourpy import FillType, LineType, SerialContourGenerator, ZInterp

from csviz.common.arrays import Floats, Ints

_THIN = -1  # stands for an action that lies between two nodes and holds neither


def boundary_lines(decisions: Ints, crossings: Floats) -> tuple[Floats, Floats]:
    """The lines between a grid's decisions, each once, as (columns, rows) with NaN between them.

    For `crossings`, see `Surface`.
    """
    counts, columns, flat = np.bincount(decisions.ravel()), decisions.shape[1], decisions.ravel()
    present = np.flatnonzero(counts)
    if len(present) < 2:
        return np.zeros(0), np.zeros(0)
    # contourpy only strings each action's edges together: each vertex is then moved to its edge's crossing.
    outlines = _outlines(decisions, present[np.argsort(counts[present], kind="stable")])
    outline, action = (
        np.concatenate(list(outlines.values())),
        np.repeat(list(outlines), list(map(len, outlines.values()))),
    )
    lifted = np.isnan(outline[:, 0])
    outline[lifted] = 0
    column, row = (outline + 0.25).astype(np.intp).T
    upright = (outline[:, 1] > row + 0.25).astype(np.intp)
    node = row * columns + column
    here, there = flat[node], flat[node + 1 + upright * (columns - 1)]
    ends, begins = crossings[:, upright, node]
    along = np.where(here == action, ends, begins)
    beyond = np.where(ends != begins, _THIN, here + there - action)

    first = np.flatnonzero(~lifted[:-1] & ~lifted[1:])  # of each piece's two vertices
    own, one, other = action[first], beyond[first], beyond[first + 1]
    # A piece from one neighbour to another joins them where three actions meet. Elsewhere it would cut across a
    # strip too thin for the lattice, whose sides the neighbours draw.
    is_across = (one != other) & (one != _THIN) & (other != _THIN)
    cell = ((outline[first] + outline[first + 1]) / 2).astype(np.intp) @ [1, columns]
    is_junction = np.bincount(cell, is_across)[cell] >= 3
    first = first[~is_across | (is_junction & (own < np.maximum(one, other)))]

    name = (2 * node + upright) * 2 + ((beyond == _THIN) & (here == action))  # the same from either side of a line
    piece = np.minimum(name[first], name[first + 1]) * (4 * len(flat)) + np.maximum(name[first], name[first + 1])
    first = np.sort(first[np.unique(piece, return_index=True)[1]])
    is_last = np.diff(first, append=-1) != 1
    order = np.column_stack([first, first + 1, np.full(len(first), -1)])[
        np.column_stack([first >= 0, is_last, is_last])
    ]
    along[-1] = np.nan
    return (column + along * (1 - upright))[order], (row + along * upright)[order]


def _outlines(decisions: Ints, rarest_first: Ints) -> dict[int, Floats]:
    """The middles of the edges that leave each action's nodes, in order, as (column, row). NaN ends each line."""
    y, x = np.indices(decisions.shape, dtype=float)
    # Where two actions hold opposite corners of a cell, these heights let the rarer one pass through.
    heights, outlines = np.full(rarest_first.max() + 1, 0.01), {}
    for action in rarest_first.tolist():
        heights[action] = 1
        # `contour_generator` would spend most of its time on a masked array.
        generator = SerialContourGenerator(
            x,
            y,
            heights[decisions],
            None,  # type: ignore[arg-type]
            corner_mask=False,
            line_type=LineType.ChunkCombinedNan,
            fill_type=FillType.OuterOffset,
            quad_as_tri=False,
            z_interp=ZInterp.Linear,
        )
        outlines[action] = np.concatenate([np.asarray(generator.lines(0.5)[0][0]), [[np.nan, np.nan]]])
        heights[action] = -0.01
    return outlines

"""The rows inside an outline that was drawn on a map, and what the decisions on them cost."""

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.text import counted, format_count
from csviz.costs.outcome import Outcome
from csviz.experiment.result import Part, Result


def rows_inside(points: Floats, outline: Floats) -> Ints:
    """Return the indices of the points, shape (n_points, 2), that lie inside a polygon, shape (n_vertices, 2).

    A point is inside if a ray from it to the right crosses an odd number of edges. The points are sorted by height, so
    that each edge is tested only against those that are level with it.
    """
    finite = np.flatnonzero(np.isfinite(points).all(axis=1))
    order = finite[np.argsort(points[finite, 1])]
    x, y = points[order].T
    is_inside = np.zeros(len(order), bool)
    for (x_start, y_start), (x_end, y_end) in zip(outline, np.roll(outline, -1, axis=0), strict=True):
        level = slice(*np.searchsorted(y, sorted((y_start, y_end))))
        if level.start < level.stop:
            crossings = x_start + (y[level] - y_start) / (y_end - y_start) * (x_end - x_start)
            is_inside[level] ^= x[level] < crossings
    return np.sort(order[is_inside])


def describe_selection(result: Result, part: Part, outcome: Outcome, rows: Ints) -> str:
    """Return two sentences on those of an outcome's rows that are among `rows`, which are indices into the data.

    Their cost is their share of the outcome's total, so the selections of all the rows add up to it.
    """
    is_selected = np.isin(outcome.rows, rows)
    n_selected = int(is_selected.sum())
    if n_selected == 0:
        return f"None of the {result.rows_phrase(part)} is selected."
    wording = result.experiment.costs.wording
    weights = outcome.weights[is_selected]
    weighted_cost = float(outcome.paid[is_selected] @ weights)
    total = weighted_cost * outcome.n_cases / len(outcome)
    mean = weighted_cost / weights.sum() if weights.any() else 0.0
    selected = counted(n_selected, result.row_noun(part))
    if outcome.cases is not None:
        selected += f" ({format_count(outcome.cases[is_selected].sum())} cases)"
    return (
        f"Selected: {selected}. Their {wording.noun} is {wording.amount(total)} in total, and "
        f"{wording.amount(mean)} a {outcome.counted_unit} against {wording.amount(outcome.mean_cost)} over all."
    )

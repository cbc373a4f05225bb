"""The lasso's geometry, against matplotlib's."""

import numpy as np
import pytest
from matplotlib.path import Path

from csviz.explain.selection import rows_inside


@pytest.mark.parametrize("seed", range(5))
def test_the_rows_inside_any_outline_are_those_that_matplotlib_finds(seed):
    random = np.random.default_rng(seed)
    points = random.normal(size=(500, 2))
    outline = random.normal(size=(3 + 4 * seed, 2))  # it crosses itself
    outline[1, 1] = outline[0, 1]  # and has a level edge
    expected = np.flatnonzero(Path(outline).contains_points(points))
    points[expected[0]] = np.nan
    assert rows_inside(points, outline).tolist() == expected[1:].tolist()

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from csviz.solvers import transport


@pytest.mark.parametrize("sweeps", [0, 1, 30])
def test_it_matches_an_assignment_of_rows_to_seats(monkeypatch, sweeps):
    monkeypatch.setattr(transport, "_SWEEPS", sweeps)
    rng = np.random.default_rng(0)
    for trial in range(150):
        rows, columns = rng.integers(1, 60), rng.integers(2, 6)
        costs = rng.integers(0, 4, (rows, columns)) * 1.0 if trial % 2 else rng.normal(size=(rows, columns))
        if trial % 3 == 0:
            costs[:, 1] = costs[:, 0] + 1e-4 * rng.random(rows)  # two columns that bid against each other for long
        room = rng.multinomial(rows + trial % 5, rng.dirichlet(np.ones(columns)))
        chosen = transport.assign(costs, room)
        seats = np.repeat(costs, room, axis=1)
        assert (np.bincount(chosen, minlength=columns) <= room).all()
        assert costs[np.arange(rows), chosen].sum() == pytest.approx(
            seats[linear_sum_assignment(seats)].sum(), abs=1e-9
        )


def test_of_rows_that_tie_the_earlier_keep_their_place():
    assert transport.assign(np.tile([0.0, 1.0], (5, 1)), np.array([2, 5])).tolist() == [0, 0, 1, 1, 1]

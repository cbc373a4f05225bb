from dataclasses import replace

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from csviz.costs.sheet import Cell
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.maps.plane import plane_of
from csviz.figures.scene import Viewpoint
from tests.figures.examples import table_of


@pytest.fixture(scope="module")
def wide():
    rng, y = np.random.default_rng(1), np.arange(240) % 3
    first = rng.normal(3 * (y == 1))
    data = table_of(
        y,
        noise=rng.normal(size=240) * 100,
        first=first,
        copy=first + rng.normal(size=240),
        kind=(rng.integers(3, size=240), ("red", "green", "blue")),
        second=rng.normal(2.5 * (y == 2)),
        amount=rng.uniform(1, 9, 240),
    )
    experiment = Experiment.start(data, model="gmm-baseline")
    return run(experiment.with_costs(experiment.costs.with_cell(0, 1, Cell(2, "amount"))))


def test_the_default_axes_separate_the_classes_and_the_caption_owns_up(wide):
    plane = plane_of(wide, Viewpoint(axes=("gone", "first"), held={"amount": 7, "kind": 99, "gone": 1}))
    assert plane.axes == ("first", "second")
    assert set(plane.held) == {"noise", "copy", "kind", "amount"}
    assert plane.held["kind"] == 2
    assert all(words in plane.caption for words in ("projected", "slice", "amount = 7"))


@pytest.mark.parametrize("viewpoint", [Viewpoint(), Viewpoint(principal=True), Viewpoint(axes=("kind", "noise"))])
def test_a_slice_through_a_row_gives_that_row_and_its_decision(wide, viewpoint):
    for row, decision in zip(wide.test.rows[:25], wide.test.decisions, strict=False):
        plane = plane_of(wide, replace(viewpoint, held=plane_of(wide, viewpoint).through(row)))
        assert plane.lift(plane.points[row])[0] == pytest.approx(wide.data.X[row])
        assert plane.respond(wide.model, plane.points[row]).decisions[0] == decision


def test_the_principal_plane_is_scikit_learns_on_the_training_rows(wide):
    rows, plane = wide.train.rows, plane_of(wide, Viewpoint(principal=True))
    expected = PCA(2).fit_transform(StandardScaler().fit_transform(wide.data.X[rows][:, [0, 1, 2, 4, 5]]))
    assert np.abs(plane.points[rows] - plane.points[rows].mean(axis=0)) == pytest.approx(np.abs(expected))
    assert plane.axes is None


def test_wide_data_starts_on_the_principal_plane_until_axes_are_chosen():
    columns = {f"f{at}": values for at, values in enumerate(np.random.default_rng(0).normal(size=(12, 40)))}
    result = run(Experiment.start(table_of(np.arange(40) % 2, **columns), model="gmm-baseline"))
    assert plane_of(result, Viewpoint()).axes is None
    assert plane_of(result, Viewpoint(axes=("f3", "f1"))).axes == ("f3", "f1")


def test_categories_are_ticked_by_name(wide):
    plane = plane_of(wide, Viewpoint(axes=("kind", "first")))
    assert plane.plot_axes(plane.home)[0].ticks == ((0, "red"), (1, "green"), (2, "blue"))


def test_home_shuns_a_far_outlier_and_a_missing_cell_is_placed_and_told_of():
    u = np.linspace(0, 1, 40)
    u[3], u[4] = 1e7, np.nan
    plane = plane_of(run(Experiment.start(table_of(np.arange(40) % 2, u=u, v=np.arange(40)))), Viewpoint())
    assert -0.1 < plane.home[0] < 0 < 1 < plane.home[1] < 1.1
    assert 0.3 < plane.points[4, 0] < 0.7
    assert "Blank numbers" in plane.caption


def test_a_lone_feature_is_plotted_against_the_class():
    y = np.arange(20) % 2
    plane = plane_of(run(Experiment.start(table_of(y, u=np.arange(20)))), Viewpoint())
    assert plane.points.round().tolist() == np.column_stack([np.arange(20), y]).tolist()
    assert plane.lift([[3, 0], [3, 1]]).tolist() == [[3], [3]]


@pytest.mark.parametrize("axes", [("u", "v"), ("u", "employer")])
def test_a_slice_through_a_row_with_blanks_decides_as_the_model_does_for_that_row(axes):
    rng = np.random.default_rng(0)
    u, v, income = rng.normal(size=(3, 300))
    employer = 1.0 * rng.integers(2, size=300)
    employer[::4] = np.nan
    income[1::5] = np.nan
    y = 1 * (np.isnan(employer) | np.isnan(income))
    data = table_of(y, u=u, v=v, income=income, employer=(employer, ("state", "firm")))
    result = run(Experiment.start(data, model="logistic"))
    plane = plane_of(result, Viewpoint(axes=axes))
    assert result.test.decisions[:20].any()
    for row, decision in zip(result.test.rows[:20], result.test.decisions, strict=False):
        sliced = plane_of(result, Viewpoint(axes=axes, held=plane.through(row)))
        assert sliced.respond(result.model, plane.points[[row]]).decisions == decision

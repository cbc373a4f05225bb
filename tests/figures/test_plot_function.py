"""`csviz.plot`: any view of a fitted model, on a caller's rows and axes."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import confusion_matrix
from sklearn.naive_bayes import GaussianNB

import csviz
from csviz import AdversarialClassifier, CostMatrix, CostSensitiveGMM, LeastCostClassifier
from csviz.figures.views.catalog import VIEWS
from csviz.scripting.given_rows import result_on
from tests.cli.calling import SAMPLES

RANDOM = np.random.default_rng(0)
Y = RANDOM.choice([2, 10], 160)  # as text they would sort the other way
X = pd.DataFrame(RANDOM.normal(size=(160, 2)) + (Y == 10)[:, None], columns=["$a$", "b"])
COSTS = CostMatrix([[0, 1], [4, 0]], rows="actual", classes=[10, 2])


def words(figure):
    return [text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))]


@pytest.mark.parametrize(
    "model",
    [
        AdversarialClassifier(COSTS),
        CostSensitiveGMM(COSTS, n_components=1),
        LeastCostClassifier(GaussianNB(), COSTS),
        csviz.CostSearch(CostSensitiveGMM(COSTS, n_components=1), limits=[csviz.Limit(0.1, actual=10)]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_the_confusion_drawn_is_that_of_the_models_own_decisions(model):
    model.fit(X[:100], Y[:100])
    expected = confusion_matrix(model.predict(X[100:]), Y[100:])
    result = result_on(model, X[100:], Y[100:])
    order = np.argsort([int(name) for name in result.data.classes])
    assert result.train.confusion[np.ix_(order, order)].tolist() == expected.tolist()
    said = words(csviz.plot(model, X[100:], Y[100:], view="confusion"))
    assert set(map(str, expected.ravel())) <= set(said) and "Confusion, 60 given rows" in said
    assert "actual" in " ".join(said).lower() and "predicted" in " ".join(said).lower()


def test_every_view_that_applies_is_drawn_on_the_callers_axes():
    model = AdversarialClassifier(COSTS).fit(X, Y)
    result = result_on(model, X, Y)
    names = [name for name, kind in VIEWS.items() if kind.applies(result)]
    page = Figure(figsize=(20, 16), dpi=30)
    for name, axes in zip(names, page.subplots(6, 6).flat, strict=False):
        assert csviz.plot(model, X, Y, view=name, ax=axes) is page
        assert axes.get_title() and (axes.has_data() or axes.texts), name
    page.draw_without_rendering()
    assert (page.axes[0].get_xlabel(), page.axes[0].xaxis.label.get_parse_math()) == ("$a$", False)


def test_a_trained_experiment_reads_categories_and_cost_columns_from_the_table():
    loans = csviz.read_data(SAMPLES / "loans.csv")
    model = csviz.run_experiment(SAMPLES / "loans.csv", costs=SAMPLES / "loans_costs.csv", model="logistic").model
    result = result_on(model, loans.table(), loans.labels)
    assert [model.costs.actions[at] for at in result.train.decisions] == model.predict(loans.table()).tolist()


def test_row_costs_are_asked_for_and_used():
    by_row = RANDOM.uniform(1, 9, (160, 2, 2)) * (1 - np.eye(2))
    model = AdversarialClassifier().fit(X, Y, row_costs=by_row)
    assert result_on(model, X, Y, by_row).train.mean_cost == pytest.approx(-model.score(X, Y, row_costs=by_row))
    with pytest.raises(ValueError, match="row_costs"):
        csviz.plot(model, X, Y)


@pytest.mark.parametrize(
    ("model", "labels", "view", "cause"),
    [
        (AdversarialClassifier(), Y, "predictor", "not fitted"),
        (GaussianNB().fit(X, Y), Y, "predictor", "LeastCostClassifier"),
        (AdversarialClassifier().fit(X, Y), Y + 1, "predictor", "3"),
        (AdversarialClassifier().fit(X, Y), Y[:9], "predictor", "one label for each row"),
        (AdversarialClassifier().fit(X, Y), Y, "nope", "predictor"),
        (AdversarialClassifier().fit(X, Y), Y, "true", "no meaning"),
    ],
)
def test_slips_are_named(model, labels, view, cause):
    with pytest.raises(ValueError, match=cause):
        csviz.plot(model, X, labels, view=view)


def test_it_loads_no_qt():
    script = (
        "import sys, csviz; X, y = [[0], [1], [4], [5]], [0, 0, 1, 1];"
        "assert csviz.plot(csviz.AdversarialClassifier().fit(X, y), X, y)._repr_png_();"
        "sys.exit('PySide6' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

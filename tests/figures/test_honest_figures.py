"""A figure says the same as every other, and claims no more than the model knows."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from csviz.analysis.explain.account import account_of
from csviz.analysis.explain.wording import threshold_sentence
from csviz.costs.sheet import CostSheet
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.figure import Text
from csviz.figures.maps.probe import probe_at
from csviz.figures.print.panels import complete_scene
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import VIEWS, draw
from csviz.readers.costs.cells import parse_cell
from csviz.readers.loading import dataset_from_text


def loans(n_rows=240):
    """Return an experiment in which the loans that fail tend to be the large ones."""
    random = np.random.default_rng(0)
    u, v, w = random.normal(size=(3, n_rows))
    is_bad = u + v + random.normal(size=n_rows) > 1
    amounts = np.exp(w + is_bad)
    labels = np.where(is_bad, "bad", "good")
    lines = [",".join(cells) for cells in np.column_stack([u, v, w, amounts, labels])]
    data = dataset_from_text("\n".join(["u,v,w,amount,outcome", *lines])).with_classes(["good", "bad"])
    return Experiment(data, replace(CostSheet.of(np.array([[0.0, 4], [1, 0]]), data.classes), unit="EUR"))


LOANS = loans()


def words_of(figure):
    texts = [layer.text for layer in figure.layers if isinstance(layer, Text)]
    keys = [key.label for key in (*figure.legend, figure.colour_bar) if key]
    return " ".join([figure.title, figure.x.label, figure.y.label, figure.note, *texts, *keys])


@pytest.mark.parametrize("model", ["logistic", "adversarial"])
def test_with_costs_by_row_the_roc_is_of_the_probabilities_and_all_captions_give_one_cut_off(model):
    costs = LOANS.costs.with_cell(0, 1, parse_cell("3 * amount + 2", ["amount"]))
    costs = costs.with_cell(1, 0, parse_cell("amount", ["amount"]))
    result = run(LOANS.with_new_costs(costs).with_model(model))
    area = roc_auc_score(result.test.actual, result.test.probabilities[:, 1])
    assert f"area {area:.3f}" in draw("roc", Scene(result)).title

    amount = result.data.column("amount").values[result.train.rows].mean()
    cut_off = f"{amount / (4 * amount + 2):.0%}"
    for part in ("test", "train"):
        scene = complete_scene(Scene(result, Viewpoint(rows=part)), ["reliability"])
        captions = [words_of(draw("roc", scene)), words_of(draw("reliability", scene))]
        captions.append(threshold_sentence(replace(scene.reliability, agreement=1)))
        assert [re.search(r"(?:tops|above) (\S+%)", caption)[1] for caption in captions] == [cut_off] * 3


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("forest", {"n_estimators": 10}),
        ("gmm-baseline", {}),
        ("gmm", {}),
        ("reweighted", {}),
        ("adversarial", {"features": "linear", "alpha": 0.01}),
    ],
)
def test_uncalibrated_numbers_are_never_probabilities_or_money(model, settings):
    result = run(replace(LOANS, model=model, settings={model: settings}))
    assert result.test.probabilities is None
    views = [
        name for name in ("predictor", "adversary", "strategies", "payoff", "objective") if VIEWS[name].applies(result)
    ]
    about_the_model = []
    for surface in ("decisions", "alone", "cost"):
        scene = Scene(result, Viewpoint(surface=surface))
        about_the_model += [words_of(draw(name, scene)) for name in views]
    account = account_of(result, "test", int(result.test.rows[0]))
    about_the_model += [probe_at(scene).sentence, probe_at(scene).plain_sentence, account.chances]
    assert "EUR" not in " ".join(about_the_model)

    scene = complete_scene(scene, ["reliability"])
    about_real_rows = [account.costs, words_of(draw("roc", scene)), words_of(draw("reliability", scene))]
    everything = " ".join([*about_the_model, *about_real_rows, threshold_sentence(scene.reliability)]).lower()
    denials = r"no (probabilities|posteriors|expected cost)|chance could explain"
    assert not re.search(r"probabilit|posterior|chance|likel|expected cost", re.sub(denials, "", everything))

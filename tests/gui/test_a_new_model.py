"""A model written in two small files and registered in one line turns up everywhere."""

import csv
import runpy

import pytest
from PySide6.QtWidgets import QComboBox

from csviz import load_model, read_data
from csviz.models.catalog import MODELS, register
from tests.cli.calling import SAMPLES, facts, succeeds
from tests.gui.test_compare_tab import cells, finish, prepared
from tests.gui.toy_model import NEAREST_MEAN, NearestMeanRule

IRIS = SAMPLES / "iris.csv"


@pytest.fixture(autouse=True)
def registered():
    register(NEAREST_MEAN)
    yield
    del MODELS[NEAREST_MEAN.name]


def test_it_is_in_the_picker_and_in_compare(app):
    app.choose(app.window.findChild(QComboBox, "modelPicker"), "nearest-mean")
    assert isinstance(app.trainer.result.model.estimator.rule_, NearestMeanRule)
    assert (app.counts == app.trainer.result.test.confusion).all()
    tab = prepared(app, {"nearest-mean", "cost-blind"}, 1)
    app.click(tab.run_button)
    finish(app, tab)
    shown = {name: float(cost) for name, cost, *_ in cells(tab)}
    assert shown["Nearest mean"] == pytest.approx(app.trainer.result.test.mean_cost, abs=6e-4)


def test_it_trains_saves_reopens_scores_and_exports(launch, tmp_path):
    saved, scored, exported = (tmp_path / name for name in ("toy.csvizmodel", "scored.csv", "toy.py"))
    trained = facts("train", IRIS, "--model", "nearest-mean", "--set", "sharpness=2", "--out", saved)
    assert trained["test"]["mean_cost"] < 0.25
    model, table = load_model(saved), read_data(IRIS).table()
    decisions = model.predict(table).tolist()
    assert model.estimator.rule_.sharpness == 2 and len(set(decisions)) == 3
    assert launch(saved).trainer.result.model.name == "nearest-mean"

    succeeds("predict", saved, IRIS, "--out", scored)
    with scored.open(encoding="utf-8") as rows:
        assert [row["decision"] for row in csv.DictReader(rows)] == decisions
    succeeds("export", saved, "--out", exported)
    assert runpy.run_path(str(exported))["predict"](table).tolist() == decisions
    assert "from csviz" not in exported.read_text("utf-8")

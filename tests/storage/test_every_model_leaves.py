"""Each model in the table saves, reopens, scores and exports with the decisions that it made in training."""

import csv
import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from csviz import load_model, save_model
from csviz.experiment.run import run
from csviz.export.python.module import export_python
from csviz.models.catalog import MODELS
from csviz.storage.model_preview import preview
from tests.cli.calling import succeeds
from tests.storage.fuzz import fuzz
from tests.storage.samples import raw_columns, rich_experiment, shop, write_csv

QUICK = {"n_estimators": 20, "min_samples_leaf": 1, "gamma1": 5.0, "gamma0": 10.0, "C": 10.0, "ridge": 0.1}
NUMPY_ALONE = """
import json, runpy, sys
sys.modules.update(dict.fromkeys(["csviz", "scipy", "sklearn", "pandas"]))
print(json.dumps(runpy.run_path(sys.argv[1])["predict"](json.load(sys.stdin)).tolist()))
"""
CASES = [*((name, {}) for name in MODELS), ("svm", {"kernel": "laplacian"}), ("adversarial", {"features": "quadratic"})]


@pytest.mark.parametrize(("name", "settings"), CASES, ids=str)
def test_a_model_leaves_with_the_same_decisions(name, settings, tmp_path):
    kind, experiment, later = MODELS[name], rich_experiment(), shop(400)
    costs = experiment.costs if kind.takes_extra_actions else experiment.costs.without_action("ask")
    costs = costs if kind.takes_row_costs else costs.with_cell(0, 1, costs.cells[0][2])
    quick = {key: value for key, value in QUICK.items() if key in kind.parameter_names}
    model = run(replace(experiment, costs=costs, model=name, settings={name: quick | settings})).model
    columns = {column: list(cells) for column, cells in raw_columns(later).items()}
    decisions = model.predict(columns).tolist()
    assert len(set(decisions)) > 1

    save_model(model, saved := tmp_path / "model", with_training_rows=kind.keeps_support_vectors)
    reopened = load_model(saved)
    assert reopened.predict(columns).tolist() == decisions
    assert np.isfinite(preview(reopened).train.preference).all()
    assert fuzz(saved, tmp_path / "damaged", range(25))["refused"]

    succeeds("predict", saved, write_csv(later, tmp_path / "later.csv"), "--out", tmp_path / "scored.csv")
    with (tmp_path / "scored.csv").open(encoding="utf-8") as rows:
        assert [row["decision"] for row in csv.DictReader(rows)] == decisions

    export_python(reopened, tmp_path / "exported.py", with_training_rows=kind.keeps_support_vectors)
    command = [sys.executable, "-c", NUMPY_ALONE, tmp_path / "exported.py"]
    child = subprocess.run(command, input=json.dumps(columns), capture_output=True, text=True)
    assert (child.stderr, json.loads(child.stdout or "null")) == ("", decisions)
